//! Unsigned keys that sort as values of any 32-bit type do. `common/order.wgsl` is the same.

use crate::data::Dtype;

/// Floats are in IEEE's total order.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Order {
    flip: u32,
    /// More bits to flip in a value whose top bit is set. That is not among them.
    flip_negative: u32,
}

impl Order {
    pub const UNSIGNED: Self = Self { flip: 0, flip_negative: 0 };

    pub fn ascending(dtype: Dtype) -> Self {
        match dtype {
            Dtype::F32 => Self { flip: 1 << 31, flip_negative: u32::MAX >> 1 },
            Dtype::I32 => Self { flip: 1 << 31, flip_negative: 0 },
            _ => Self::UNSIGNED,
        }
    }

    pub fn reversed(self) -> Self {
        Self { flip: !self.flip, ..self }
    }

    #[inline(always)]
    pub fn key(self, bits: u32) -> u32 {
        self.unfold(bits) ^ self.flip
    }

    #[inline(always)]
    pub fn bits(self, key: u32) -> u32 {
        self.unfold(key ^ self.flip)
    }

    #[inline(always)]
    fn unfold(self, bits: u32) -> u32 {
        bits ^ ((bits as i32 >> 31) as u32 & self.flip_negative)
    }
}
