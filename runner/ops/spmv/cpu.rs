//! `spmv` on the CPU, in tasks of equal numbers of entries.

use anyhow::Result;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::matrix::Csr;
use crate::kernels::parallel::chunk_len;
use crate::kernels::prefetch::prefetch;
use crate::op::{CpuCx, Operator};

const LANES: usize = 16;

/// Products that stay in the nearest cache. Longer rows add these up in `f64`.
const STRETCH: usize = 2048;

/// How many entries ahead `x` is fetched.
const AHEAD: usize = 64;

pub fn register(op: &mut Operator) {
    op.cpu("rows", "A row at a time, fetching `x` ahead", |cx: &mut CpuCx| multiply(cx, false));
    op.cpu("stretches", "Products in long stretches, then added up by row", |cx: &mut CpuCx| {
        multiply(cx, true)
    });
}

fn multiply(cx: &mut CpuCx, in_stretches: bool) -> Result<()> {
    let (matrix, x, level) = (Csr::of(cx.inputs)?, cx.inputs.slice::<f32>("x")?, Level::new());
    let (mut rest, mut tasks) = (cx.out.room::<f32>("y", matrix.rows()), Vec::new());
    let share = chunk_len(matrix.values.len(), 1 << 14);
    while !rest.is_empty() {
        let offsets = &matrix.offsets[matrix.rows() - rest.len()..];
        let rows =
            offsets.partition_point(|&end| ((end - offsets[0]) as usize) < share).min(rest.len());
        tasks.extend(rest.split_off_mut(..rows).map(|y| (&offsets[..=rows], y)));
    }
    tasks.into_par_iter().for_each(|(offsets, y)| {
        let matrix = &Csr { offsets, ..matrix };
        if in_stretches {
            dispatch!(level, simd => multiply_stretches(simd, matrix, x, y))
        } else {
            multiply_rows(matrix, x, y)
        }
    });
    Ok(())
}

fn multiply_rows(matrix: &Csr, x: &[f32], y: &mut [f32]) {
    let last = matrix.columns.len().saturating_sub(1);
    for (row, y) in y.iter_mut().enumerate() {
        let (entries, mut sum) = (matrix.entries(row), 0.0);
        let own = matrix.values[entries.clone()].iter().zip(&matrix.columns[entries.clone()]);
        for ((&value, &column), at) in own.zip(entries) {
            prefetch(x, matrix.columns[last.min(at + AHEAD)] as usize);
            sum += f64::from(value * x[column as usize]);
        }
        *y = sum as f32;
    }
}

/// No mispredicted end of a row cuts off the loads of `x`.
#[simd]
fn multiply_stretches<S: Simd>(simd: S, matrix: &Csr, x: &[f32], y: &mut [f32]) {
    let (mut products, mut row, mut unfinished) = ([0.0; STRETCH + LANES], 0, 0.0);
    let (mut start, last) = (matrix.offsets[0] as usize, matrix.offsets[y.len()] as usize);
    while row < y.len() {
        let end = last.min(start + STRETCH);
        let entries = matrix.values[start..end].iter().zip(&matrix.columns[start..end]);
        for (product, (value, &column)) in products.iter_mut().zip(entries) {
            *product = value * x[column as usize];
        }
        let mut at = 0;
        while let Some(&row_end) = matrix.offsets.get(row + 1).filter(|&&it| it as usize <= end) {
            let row_end = row_end as usize - start;
            y[row] = (unfinished + f64::from(sum(simd, &products[at..], row_end - at))) as f32;
            (row, at, unfinished) = (row + 1, row_end, 0.0);
        }
        unfinished += f64::from(sum(simd, &products[at..], end - start - at));
        start = end;
    }
}

/// Of the first `len`. A whole vector follows those, so a short row takes no branch.
#[inline(always)]
fn sum<S: Simd>(simd: S, products: &[f32], len: usize) -> f32 {
    let (zeros, whole) = (f32x16::splat(simd, 0.0), len.saturating_sub(1) / LANES * LANES);
    let lanes = f32x16::from_slice(simd, &std::array::from_fn::<_, LANES, _>(|lane| lane as f32));
    let tail = f32x16::from_slice(simd, &products[whole..whole + LANES]);
    let mut sums = lanes.simd_lt((len - whole) as i32 as f32).select(tail, zeros);
    for vector in products[..whole].as_chunks::<LANES>().0 {
        sums += f32x16::from_slice(simd, vector);
    }
    sums.reduce_sum()
}
