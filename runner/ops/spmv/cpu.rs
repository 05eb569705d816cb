//! `spmv` on the CPU. Products are made in long stretches, whatever the rows' lengths, and then
//! added up by row: so the loads of `x` overlap, and no mispredicted branch cuts them off.

use anyhow::Result;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::matrix::Csr;
use crate::kernels::parallel::chunk_len;
use crate::op::CpuCx;

const LANES: usize = 16;

/// Products that stay in the nearest cache. Longer rows add these up in `f64`.
const STRETCH: usize = 2048;

pub fn multiply(cx: &mut CpuCx) -> Result<()> {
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
        dispatch!(level, simd => multiply_rows(simd, &Csr { offsets, ..matrix }, x, y));
    });
    Ok(())
}

#[simd]
fn multiply_rows<S: Simd>(simd: S, matrix: &Csr, x: &[f32], y: &mut [f32]) {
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
