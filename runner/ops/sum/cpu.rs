//! `sum` on the CPU. Beyond the cache, memory bandwidth is the limit.

use anyhow::Result;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::data::Dtype;
use crate::kernels::parallel::chunk_len;
use crate::op::CpuCx;

/// Values after which the `f32` accumulators empty into an `f64`, which bounds their rounding.
const RUN: usize = 1 << 12;

pub fn sum(cx: &mut CpuCx) -> Result<()> {
    let values = cx.inputs.array("values")?;
    let (level, chunk) = (Level::new(), chunk_len(values.len(), 1 << 15));
    if values.dtype() == Dtype::F32 {
        let parts = values.cast().par_chunks(chunk);
        let sum: f64 = parts.map(|part| dispatch!(level, simd => sum_f32(simd, part))).sum();
        cx.out.set_scalar("sum", sum);
        return Ok(());
    }
    let parts = values.bytes().par_chunks(chunk * values.dtype().bytes());
    let sums = parts.map(|part| match values.dtype() {
        Dtype::I32 => dispatch!(level, simd => sum_i32(simd, bytemuck::cast_slice(part))),
        _ => dispatch!(level, simd => sum_i64(simd, bytemuck::cast_slice(part))),
    });
    cx.out.set_scalar("sum", sums.reduce(|| 0, i64::wrapping_add));
    Ok(())
}

#[simd]
fn sum_f32<S: Simd>(simd: S, values: &[f32]) -> f64 {
    let mut total = 0.0;
    for run in values.chunks(RUN) {
        // Independent accumulators hide the latency of an add.
        let mut sums = [f32x16::splat(simd, 0.0); 4];
        let (blocks, tail) = run.as_chunks::<64>();
        for block in blocks {
            for (sum, lanes) in sums.iter_mut().zip(block.as_chunks::<16>().0) {
                *sum += f32x16::from_slice(simd, lanes);
            }
        }
        total += f64::from(((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum());
        total += tail.iter().map(|&value| f64::from(value)).sum::<f64>();
    }
    total
}

/// Stays in 32-bit lanes, which is twice as fast as widening. Within a run the sum of the high
/// halves is exact, and the wrapped sum then gives away the sum of the low halves.
#[simd]
fn sum_i32<S: Simd>(_: S, values: &[i32]) -> i64 {
    let mut total = 0;
    for run in values.chunks(1 << 15) {
        let (mut wrapped, mut highs) = (0i32, 0i32);
        for &value in run {
            wrapped = wrapped.wrapping_add(value);
            highs += value >> 16;
        }
        let lows = wrapped.wrapping_sub(highs << 16) as u32;
        total += (i64::from(highs) << 16) + i64::from(lows);
    }
    total
}

#[simd]
fn sum_i64<S: Simd>(_: S, values: &[i64]) -> i64 {
    let mut total = 0i64;
    for &value in values {
        total = total.wrapping_add(value);
    }
    total
}
