//! What a case asks of a value, as numbers and as a range of integer keys.

use anyhow::Result;

use crate::data::Dtype;
use crate::model::{Case, Param};
use crate::ops::numbers;

pub const DEFAULT_SELECTIVITY: f64 = 0.5;

/// Strict bounds. An `f64` holds every `f32` and `i32`, so comparing with them is exact.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub dtype: Dtype,
    above: Option<f64>,
    below: Option<f64>,
}

impl Bounds {
    pub fn of(case: &Case) -> Result<Self> {
        let dtype = numbers::dtype(case)?;
        let (above, mut below) = (bound(case, "above", -1)?, bound(case, "below", 1)?);
        if above.is_none() && below.is_none() {
            let (start, width) = generated_span(dtype);
            below = Some(start + width * selectivity(case)?);
        }
        Ok(Self { dtype, above, below })
    }

    /// The oracle's test, which knows nothing of keys.
    pub fn admit(&self, bits: i32) -> bool {
        let value = number(self.dtype, bits);
        self.above.is_none_or(|above| value > above) && self.below.is_none_or(|below| value < below)
    }

    /// The share of generated values that are expected to pass.
    pub fn generated_share(&self) -> f64 {
        let (start, width) = generated_span(self.dtype);
        let share = |bound: f64| ((bound - start) / width).clamp(0.0, 1.0);
        (self.below.map_or(1.0, share) - self.above.map_or(0.0, share)).max(0.0)
    }

    /// The bits of a value that does not pass, if there is one. As an `f32` the last is a NaN.
    pub fn outsider(&self) -> Option<i32> {
        [i32::MIN, i32::MAX].into_iter().find(|&bits| !self.admit(bits))
    }

    pub fn keys(&self) -> KeyRange {
        if self.dtype == Dtype::F32 { self.float_keys() } else { self.integer_keys() }
    }

    /// The least and the greatest value that pass.
    pub fn inclusive(&self) -> [f64; 2] {
        let keys = self.keys();
        // Flipping a key's bits again gives the value's.
        [keys.low, keys.high].map(|end| number(self.dtype, key(end, keys.flip)))
    }

    fn integer_keys(&self) -> KeyRange {
        let low = self.above.map_or(f64::MIN, |above| above.floor() + 1.0);
        let high = self.below.map_or(f64::MAX, |below| below.ceil() - 1.0);
        if low > f64::from(i32::MAX) || high < f64::from(i32::MIN) {
            return KeyRange { low: 1, high: 0, flip: 0 };
        }
        // The casts saturate.
        KeyRange { low: low as i32, high: high as i32, flip: 0 }
    }

    fn float_keys(&self) -> KeyRange {
        let low = self.above.map_or(f32::NEG_INFINITY, least_float_above);
        let high = self.below.map_or(f32::INFINITY, |below| -least_float_above(-below));
        let key = |value: f32| key(value.to_bits().cast_signed(), i32::MAX);
        KeyRange { low: key(low), high: key(high), flip: i32::MAX }
    }
}

/// The bounds as variants test them. Keys are signed integers that sort as the values do, with
/// NaNs beyond both infinities.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct KeyRange {
    /// Inclusive, like `high`.
    pub low: i32,
    pub high: i32,
    /// The bits that are flipped in a negative value to make its key.
    pub flip: i32,
}

impl KeyRange {
    #[inline(always)]
    pub fn holds(&self, bits: i32) -> bool {
        let key = key(bits, self.flip);
        (self.low <= key) & (key <= self.high)
    }
}

#[inline(always)]
fn key(bits: i32, flip: i32) -> i32 {
    bits ^ (bits >> 31 & flip)
}

/// The value that `bits` stand for.
pub fn number(dtype: Dtype, bits: i32) -> f64 {
    if dtype == Dtype::F32 { f32::from_bits(bits.cast_unsigned()).into() } else { bits.into() }
}

pub fn selectivity(case: &Case) -> Result<f64> {
    if case.has("selectivity") { case.number("selectivity") } else { Ok(DEFAULT_SELECTIVITY) }
}

/// The `below` that passes as nearly `wanted` of `values` as their ties allow.
pub fn quantile(mut values: Vec<f64>, wanted: usize) -> f64 {
    values.retain(|value| !value.is_nan());
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let pivot = *values.select_nth_unstable_by(wanted.min(last), f64::total_cmp).1;
    let miss = |below: f64| values.iter().filter(|&&value| value < below).count().abs_diff(wanted);
    let next = values.iter().copied().filter(|&value| value > pivot).reduce(f64::min);
    let next = next.unwrap_or(pivot + pivot.abs().max(1.0));
    (if miss(pivot) <= miss(next) { pivot } else { next }).clamp(f64::MIN, f64::MAX)
}

/// Where generated values start, and the width over which they are uniform.
fn generated_span(dtype: Dtype) -> (f64, f64) {
    if dtype == Dtype::F32 { (0.0, 1.0) } else { (i32::MIN.into(), 2f64.powi(32)) }
}

/// A whole number that no `f64` holds is rounded `outward`, which passes the same values.
fn bound(case: &Case, name: &str, outward: i128) -> Result<Option<f64>> {
    Ok(match case.params.get(name) {
        None => None,
        Some(&Param::Int(whole)) => {
            let nearest = whole as f64;
            let inward = (nearest as i128 - i128::from(whole)).signum() == -outward;
            let further = if outward < 0 { nearest.next_down() } else { nearest.next_up() };
            Some(if inward { further } else { nearest })
        }
        Some(_) => Some(case.number(name)?),
    })
}

fn least_float_above(bound: f64) -> f32 {
    let nearest = bound as f32;
    if f64::from(nearest) > bound { nearest } else { nearest.next_up() }
}
