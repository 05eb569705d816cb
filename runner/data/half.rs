//! Half-precision floats, which are only stored: arithmetic is in `f32`.

use std::fmt;

/// The bits of an IEEE binary16.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Half(pub u16);

impl Half {
    pub const MAX: f32 = 65_504.0;

    /// Rounds to the nearest.
    pub fn from_f32(value: f32) -> Self {
        Self(half::f16::from_f32(value).to_bits())
    }

    pub fn to_f32(self) -> f32 {
        half::f16::from_bits(self.0).to_f32()
    }

    pub fn is_finite(self) -> bool {
        half::f16::from_bits(self.0).is_finite()
    }

    /// [`to_f32`](Self::to_f32) for a finite value, with no branch, so that loops vectorize.
    #[inline(always)]
    pub fn finite_to_f32(self) -> f32 {
        const LEAST_NORMAL: f32 = 1.0 / (1 << 14) as f32;
        let bits = u32::from(self.0);
        let normal = f32::from_bits(((bits & 0x7fff) << 13) + (112 << 23));
        // A subnormal has no leading one. For any other value this is the greater.
        let subnormal = normal + normal - LEAST_NORMAL;
        f32::from_bits(normal.to_bits().min(subnormal.to_bits()) | (bits & 0x8000) << 16)
    }
}

impl PartialEq for Half {
    fn eq(&self, other: &Self) -> bool {
        self.to_f32() == other.to_f32()
    }
}

impl PartialOrd for Half {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        self.to_f32().partial_cmp(&other.to_f32())
    }
}

impl fmt::Display for Half {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_f32().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_finite_value_widens_exactly() {
        for half in (0..=u16::MAX).map(Half).filter(|half| half.is_finite()) {
            assert_eq!(half.finite_to_f32().to_bits(), half.to_f32().to_bits(), "{half:?}");
        }
    }
}
