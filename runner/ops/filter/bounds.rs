//! What a case asks of a value, as numbers and as a range of integer keys.

use std::cmp::Ordering;

use anyhow::{Result, ensure};

use super::word::{KeyRange, Word, key};
use crate::data::{Dtype, decimal};
use crate::model::{Case, Param};
use crate::ops::numbers::{self, is_float};

pub const DEFAULT_SELECTIVITY: f64 = 0.5;

/// Strict bounds, with which comparing is exact. Values come as their bits, sign-extended.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub dtype: Dtype,
    scale: u32,
    /// Above and below, for floats.
    real: [Option<f64>; 2],
    /// The same for integers, in units of their last place.
    whole: [i128; 2],
}

impl Bounds {
    pub fn of(case: &Case) -> Result<Self> {
        let (dtype, scale) = (numbers::dtype(case)?, numbers::scale(case)?);
        let mut bounds = Self { dtype, scale, real: [None; 2], whole: [i128::MIN, i128::MAX] };
        if !case.has("above") && !case.has("below") {
            let (start, width) = generated_span(dtype);
            let below = start + width * selectivity(case)?;
            (bounds.real[1], bounds.whole[1]) = (Some(below), below.ceil() as i128);
        } else if is_float(dtype) {
            bounds.real = [bound(case, "above", -1)?, bound(case, "below", 1)?];
        } else {
            for (end, name) in ["above", "below"].into_iter().enumerate() {
                bounds.whole[end] = match case.params.get(name) {
                    None => continue,
                    Some(&Param::Int(whole)) => i128::from(whole).saturating_mul(10i128.pow(scale)),
                    Some(_) => decimal::floor_and_ceiling(case.number(name)?, scale)[end],
                };
            }
        }
        Ok(bounds)
    }

    /// The oracle's test, which knows nothing of keys.
    pub fn admit(&self, bits: impl Word) -> bool {
        let (bits, [above, below]) = (bits.into(), self.real);
        if !is_float(self.dtype) {
            return self.whole[0] < bits.into() && i128::from(bits) < self.whole[1];
        }
        let value = self.number(bits);
        above.is_none_or(|above| value > above) && below.is_none_or(|below| value < below)
    }

    /// The share of generated values that are expected to pass.
    pub fn generated_share(&self) -> f64 {
        let (start, width) = generated_span(self.dtype);
        let share = |bound: f64| ((bound - start) / width).clamp(0.0, 1.0);
        let [above, below] =
            if is_float(self.dtype) { self.real } else { self.whole.map(|end| Some(end as f64)) };
        (below.map_or(1.0, share) - above.map_or(0.0, share)).max(0.0)
    }

    /// The bits of a value that does not pass, if there is one. As a float the last is a NaN.
    pub fn outsider<W: Word>(&self) -> Option<W> {
        [!self.greatest(), self.greatest()].map(W::wrap).into_iter().find(|&bits| !self.admit(bits))
    }

    /// `W` must be at least as wide as the values.
    pub fn keys<W: Word>(&self) -> KeyRange<W> {
        let [low, high] = self.inclusive().map(|bits| W::wrap(key(bits, self.flip())));
        KeyRange { low, high, flip: W::wrap(self.flip()) }
    }

    /// The bits of the least and the greatest value that pass.
    pub fn inclusive(&self) -> [i64; 2] {
        let [above, below] = self.real;
        match self.dtype {
            Dtype::F32 => {
                let low = above.map_or(f32::NEG_INFINITY, least_float_above);
                let high = below.map_or(f32::INFINITY, |below| -least_float_above(-below));
                [low, high].map(|end| end.to_bits().cast_signed().into())
            }
            Dtype::F64 => {
                let low = above.map_or(f64::NEG_INFINITY, f64::next_up);
                let high = below.map_or(f64::INFINITY, f64::next_down);
                [low, high].map(|end| end.to_bits().cast_signed())
            }
            _ => {
                let low = self.whole[0].saturating_add(1).max((!self.greatest()).into());
                let high = self.whole[1].saturating_sub(1).min(self.greatest().into());
                if low > high { [1, 0] } else { [low as i64, high as i64] }
            }
        }
    }

    /// The value that `bits` stand for, without its decimal point.
    pub fn number(&self, bits: i64) -> f64 {
        match self.dtype {
            Dtype::F32 => f32::from_bits(bits as u32).into(),
            Dtype::F64 => f64::from_bits(bits.cast_unsigned()),
            _ => bits as f64,
        }
    }

    /// The value that `bits` stand for, as a suite would give it.
    pub fn param(&self, bits: i64) -> Param {
        match (self.dtype, self.scale) {
            (Dtype::F32 | Dtype::F64, _) => self.number(bits).into(),
            (Dtype::I64, 0) => bits.into(),
            (_, scale) => decimal::to_f64(bits, scale).into(),
        }
    }

    /// The `below` that passes as nearly `wanted` of `values` as their ties allow.
    pub fn quantile<W: Word>(&self, mut values: Vec<W>, wanted: usize) -> Param {
        let flip = W::wrap(self.flip());
        values.iter_mut().for_each(|value| *value = key(*value, flip));
        let Some(last) = values.len().checked_sub(1) else { return 0.0.into() };
        let pivot = *values.select_nth_unstable(wanted.min(last)).1;
        let miss = |limit| {
            values.iter().filter(|&value| value.cmp(&pivot) < limit).count().abs_diff(wanted)
        };
        let param = |chosen| self.param(key(chosen, flip).into());
        if miss(Ordering::Equal) <= miss(Ordering::Greater) {
            return param(pivot);
        }
        let next = values.iter().copied().filter(|&value| value > pivot).min();
        next.map(param).unwrap_or_else(|| {
            let greatest = param(pivot).as_number().unwrap_or_default();
            (greatest + greatest.abs().max(1.0)).min(f64::MAX).into()
        })
    }

    /// The greatest signed integer of the values' width.
    fn greatest(&self) -> i64 {
        i64::MAX >> (64 - 8 * self.dtype.bytes())
    }

    fn flip(&self) -> i64 {
        if is_float(self.dtype) { self.greatest() } else { 0 }
    }
}

/// A suite's fraction is read as an `f64`, which keeps 15 digits. More must not decide what passes.
pub fn ensure_exact(case: &Case) -> Result<()> {
    // Defaults are not filled in yet, and the default type is a float.
    if !case.has("type") || is_float(numbers::dtype(case)?) {
        return Ok(());
    }
    let scale = numbers::scale(case)?;
    for name in ["above", "below"] {
        if matches!(case.params.get(name), None | Some(Param::Int(_))) {
            continue;
        }
        let size = case.number(name)?.abs();
        let digits = size.to_string().replace('.', "");
        let digits =
            if scale == 0 { digits.trim_matches('0') } else { digits.trim_start_matches('0') };
        // Beyond this range, no value of 64 bits is near.
        let is_fine_grained = (1e15..1e19).contains(&(size * 10f64.powi(scale as i32)));
        ensure!(
            digits.len() <= 15 || !is_fine_grained,
            "`{name}` has more than 15 digits, so it would be rounded and pass other values; \
             shorten it, or write a whole number without a point"
        );
    }
    Ok(())
}

pub fn selectivity(case: &Case) -> Result<f64> {
    if case.has("selectivity") { case.number("selectivity") } else { Ok(DEFAULT_SELECTIVITY) }
}

/// Where generated values start, and the width over which they are uniform.
fn generated_span(dtype: Dtype) -> (f64, f64) {
    match dtype {
        Dtype::I32 => (i32::MIN.into(), 2f64.powi(32)),
        Dtype::I64 => (i64::MIN as f64, 2f64.powi(64)),
        _ => (0.0, 1.0),
    }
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
