//! Each pair measured directly, with lanes along a row. It needs no preparation.

use std::ops::Mul;

use fearless_simd::{Level, dispatch, f32x4, prelude::*};
use fearless_simd_macros::simd;

use super::{Metric, batch_len, first_rows, inverse_length};
use crate::data::prefetch;

/// Rows that share each load of a query.
const ROWS: usize = 4;

/// Components in a cache line, and how many lie between a block's end and what it prefetches.
const LINE: usize = 16;
const AHEAD: usize = 1024;

// An enum cannot be a const parameter.
const L2: u8 = Metric::L2 as u8;
const DOT: u8 = Metric::Dot as u8;
const COSINE: u8 = Metric::Cosine as u8;

/// Fills `out` with the distance from each of `vectors` to each of `queries`. For the cosine, the
/// queries must have unit length.
pub fn distances(metric: Metric, vectors: &[f32], queries: &[f32], dim: usize, out: &mut [f32]) {
    dispatch!(Level::new(), simd => match metric {
        Metric::L2 => measure::<_, L2>(simd, vectors, queries, dim, out),
        Metric::Dot => measure::<_, DOT>(simd, vectors, queries, dim, out),
        Metric::Cosine => measure::<_, COSINE>(simd, vectors, queries, dim, out),
    });
}

#[simd]
fn measure<S: Simd, const M: u8>(
    simd: S,
    vectors: &[f32],
    queries: &[f32],
    dim: usize,
    out: &mut [f32],
) {
    match dim {
        1 => short_rows::<M, 1>(vectors, queries, out),
        2 => short_rows::<M, 2>(vectors, queries, out),
        3 => short_rows::<M, 3>(vectors, queries, out),
        _ if dim < S::f32s::LEN => long_rows::<S, f32x4<S>, M>(simd, vectors, queries, dim, out),
        _ => long_rows::<S, S::f32s, M>(simd, vectors, queries, dim, out),
    }
}

/// A distance from its sum of squares or products. Only the cosine needs the row's squared norm.
#[inline(always)]
fn finish<const M: u8>(sum: f32, norm: f32) -> f32 {
    match M {
        L2 => sum,
        DOT => -sum,
        _ => 1.0 - sum * inverse_length(norm),
    }
}

/// Rows that fill no register. Given their length, the compiler vectorizes across them.
#[inline(always)]
fn short_rows<const M: u8, const DIM: usize>(vectors: &[f32], queries: &[f32], out: &mut [f32]) {
    let (vectors, queries) = (vectors.as_chunks::<DIM>().0, queries.as_chunks::<DIM>().0);
    if let [query] = queries {
        let out = &mut out[..vectors.len()];
        for row in 0..vectors.len() {
            out[row] = short_distance::<M, DIM>(&vectors[row], query);
        }
        return;
    }
    for row in 0..vectors.len() {
        let out = &mut out[row * queries.len()..][..queries.len()];
        for query in 0..queries.len() {
            out[query] = short_distance::<M, DIM>(&vectors[row], &queries[query]);
        }
    }
}

#[inline(always)]
fn short_distance<const M: u8, const DIM: usize>(a: &[f32; DIM], b: &[f32; DIM]) -> f32 {
    let (mut sum, mut norm) = (0.0, 0.0);
    for k in 0..DIM {
        sum += if M == L2 { (a[k] - b[k]) * (a[k] - b[k]) } else { a[k] * b[k] };
        norm += a[k] * a[k];
    }
    finish::<M>(sum, norm)
}

/// Rows of at least one `V`.
#[simd]
fn long_rows<S: Simd, V: SimdFloat<S, Element = f32>, const M: u8>(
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
            let out = (&mut out[row * count + query..], count);
            let batch = if height == ROWS { batch_len::<S>(count - query) } else { 1 };
            match (height, batch) {
                (ROWS, 4) => block::<S, V, M, ROWS, 4>(simd, vectors, queries, dim, fresh, out),
                (ROWS, 2) => block::<S, V, M, ROWS, 2>(simd, vectors, queries, dim, fresh, out),
                (ROWS, _) => block::<S, V, M, ROWS, 1>(simd, vectors, queries, dim, fresh, out),
                _ => block::<S, V, M, 1, 1>(simd, vectors, queries, dim, fresh, out),
            }
            query += batch;
        }
        row += height;
    }
}

/// The first `R` vectors against the first `Q` queries, into rows of `out` that are `stride` apart.
#[inline(always)]
fn block<S: Simd, V: SimdFloat<S, Element = f32>, const M: u8, const R: usize, const Q: usize>(
    simd: S,
    vectors: &[f32],
    queries: &[f32],
    dim: usize,
    fresh: V,
    (out, stride): (&mut [f32], usize),
) {
    let (rows, queries) = (first_rows::<R>(vectors, dim), first_rows::<Q>(queries, dim));
    let mut sums = ([[V::splat(simd, 0.0); Q]; R], [V::splat(simd, 0.0); R]);
    for step in 0..dim / V::LEN {
        // Hardware prefetchers lose track of short rows that are read side by side.
        for line in 0..R * V::LEN / LINE {
            prefetch(vectors, R * (dim + step * V::LEN) + AHEAD + line * LINE);
        }
        add_step::<S, V, M, R, Q>(simd, &mut sums, rows, queries, step * V::LEN, None);
    }
    if !dim.is_multiple_of(V::LEN) {
        add_step::<S, V, M, R, Q>(simd, &mut sums, rows, queries, dim - V::LEN, Some(fresh));
    }
    let (sums, norms) = sums;
    for row in 0..R {
        let out = &mut out[row * stride..][..Q];
        for query in 0..Q {
            out[query] = finish::<M>(sums[row][query].reduce_sum(), norms[row].reduce_sum());
        }
    }
}

#[inline(always)]
fn add_step<
    S: Simd,
    V: SimdFloat<S, Element = f32>,
    const M: u8,
    const R: usize,
    const Q: usize,
>(
    simd: S,
    (sums, norms): &mut ([[V; Q]; R], [V; R]),
    vectors: [&[f32]; R],
    queries: [&[f32]; Q],
    at: usize,
    weights: Option<V>,
) {
    for row in 0..R {
        let components = V::from_slice(simd, &vectors[row][at..at + V::LEN]);
        let weighted = weigh(components, weights);
        if M == COSINE {
            norms[row] = weighted.mul_add(components, norms[row]);
        }
        for query in 0..Q {
            let other = V::from_slice(simd, &queries[query][at..at + V::LEN]);
            sums[row][query] = if M == L2 {
                let difference = weigh(components - other, weights);
                difference.mul_add(difference, sums[row][query])
            } else {
                weighted.mul_add(other, sums[row][query])
            };
        }
    }
}

#[inline(always)]
fn weigh<V: Mul<Output = V>>(values: V, weights: Option<V>) -> V {
    match weights {
        Some(weights) => values * weights,
        None => values,
    }
}
