//! Sums of squared differences, with lanes along a row. It needs no preparation.

use anyhow::Result;
use fearless_simd::{Level, dispatch, f32x4, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{Shape, batch_len, first_rows, task_rows};
use crate::kernels::prefetch::prefetch;
use crate::op::CpuCx;

/// Rows that share each load of a query.
const ROWS: usize = 4;

/// Components in a cache line, and how many lie between a block's end and what it prefetches.
const LINE: usize = 16;
const AHEAD: usize = 1024;

pub fn call(cx: &mut CpuCx) -> Result<()> {
    let shape = Shape::of(cx.case)?;
    let (vectors, queries) = (cx.inputs.slice("vectors")?, cx.inputs.slice("queries")?);
    let (level, rows) = (Level::new(), task_rows(shape));
    let out = cx.out.room("distances", shape.rows * shape.queries);
    let tasks = vectors.par_chunks(rows * shape.dim).zip(out.par_chunks_mut(rows * shape.queries));
    tasks.for_each(|(vectors, out)| {
        dispatch!(level, simd => distances(simd, vectors, queries, shape.dim, out));
    });
    Ok(())
}

/// Fills `out` with the distance from each of `vectors` to each of `queries`.
#[simd]
pub fn distances<S: Simd>(simd: S, vectors: &[f32], queries: &[f32], dim: usize, out: &mut [f32]) {
    match dim {
        1 => short_rows::<1>(vectors, queries, out),
        2 => short_rows::<2>(vectors, queries, out),
        3 => short_rows::<3>(vectors, queries, out),
        _ if dim < S::f32s::LEN => long_rows::<S, f32x4<S>>(simd, vectors, queries, dim, out),
        _ => long_rows::<S, S::f32s>(simd, vectors, queries, dim, out),
    }
}

/// Rows that fill no register. Given their length, the compiler vectorizes across them.
#[inline(always)]
fn short_rows<const DIM: usize>(vectors: &[f32], queries: &[f32], out: &mut [f32]) {
    let (vectors, queries) = (vectors.as_chunks::<DIM>().0, queries.as_chunks::<DIM>().0);
    if let [query] = queries {
        let out = &mut out[..vectors.len()];
        for row in 0..vectors.len() {
            out[row] = short_distance(&vectors[row], query);
        }
        return;
    }
    for row in 0..vectors.len() {
        let out = &mut out[row * queries.len()..][..queries.len()];
        for query in 0..queries.len() {
            out[query] = short_distance(&vectors[row], &queries[query]);
        }
    }
}

#[inline(always)]
fn short_distance<const DIM: usize>(a: &[f32; DIM], b: &[f32; DIM]) -> f32 {
    let mut sum = 0.0;
    for k in 0..DIM {
        sum += (a[k] - b[k]) * (a[k] - b[k]);
    }
    sum
}

/// Rows of at least one `V`.
#[simd]
fn long_rows<S: Simd, V: SimdFloat<S, Element = f32>>(
    simd: S,
    vectors: &[f32],
    queries: &[f32],
    dim: usize,
    out: &mut [f32],
) {
    let (rows, count) = (vectors.len() / dim, queries.len() / dim);
    // The last load of a row overlaps the one before it, and this zeroes the lanes they share.
    let fresh = V::from_fn(simd, |lane| f32::from(lane + dim % V::LEN >= V::LEN));
    let mut row = 0;
    while row < rows {
        let height = if rows - row >= ROWS { ROWS } else { 1 };
        let mut query = 0;
        while query < count {
            let (vectors, queries) = (&vectors[row * dim..], &queries[query * dim..]);
            let out = &mut out[row * count + query..];
            let batch = if height == ROWS { batch_len::<S>(count - query) } else { 1 };
            match (height, batch) {
                (ROWS, 4) => block::<S, V, ROWS, 4>(simd, vectors, queries, dim, fresh, out, count),
                (ROWS, 2) => block::<S, V, ROWS, 2>(simd, vectors, queries, dim, fresh, out, count),
                (ROWS, _) => block::<S, V, ROWS, 1>(simd, vectors, queries, dim, fresh, out, count),
                _ => block::<S, V, 1, 1>(simd, vectors, queries, dim, fresh, out, count),
            }
            query += batch;
        }
        row += height;
    }
}

/// The first `R` vectors against the first `Q` queries, into rows of `out` that are `stride` apart.
#[inline(always)]
fn block<S: Simd, V: SimdFloat<S, Element = f32>, const R: usize, const Q: usize>(
    simd: S,
    vectors: &[f32],
    queries: &[f32],
    dim: usize,
    fresh: V,
    out: &mut [f32],
    stride: usize,
) {
    let (rows, queries) = (first_rows::<R>(vectors, dim), first_rows::<Q>(queries, dim));
    let mut sums = [[V::splat(simd, 0.0); Q]; R];
    for step in 0..dim / V::LEN {
        // Hardware prefetchers lose track of short rows that are read side by side.
        for line in 0..R * V::LEN / LINE {
            prefetch(vectors, R * (dim + step * V::LEN) + AHEAD + line * LINE);
        }
        add_squares(simd, &mut sums, rows, queries, step * V::LEN, None);
    }
    if !dim.is_multiple_of(V::LEN) {
        add_squares(simd, &mut sums, rows, queries, dim - V::LEN, Some(fresh));
    }
    for row in 0..R {
        let out = &mut out[row * stride..][..Q];
        for query in 0..Q {
            out[query] = sums[row][query].reduce_sum();
        }
    }
}

#[inline(always)]
fn add_squares<S: Simd, V: SimdFloat<S, Element = f32>, const R: usize, const Q: usize>(
    simd: S,
    sums: &mut [[V; Q]; R],
    vectors: [&[f32]; R],
    queries: [&[f32]; Q],
    at: usize,
    weights: Option<V>,
) {
    for row in 0..R {
        let components = V::from_slice(simd, &vectors[row][at..at + V::LEN]);
        for query in 0..Q {
            let mut difference = components - V::from_slice(simd, &queries[query][at..at + V::LEN]);
            if let Some(weights) = weights {
                difference *= weights;
            }
            sums[row][query] = difference.mul_add(difference, sums[row][query]);
        }
    }
}
