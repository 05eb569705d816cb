//! Sums of squared differences, with a lane for each row, so that none are added across lanes.

use std::iter::zip;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::{Shape, batch_len, first_rows, load};

/// A panel holds the first components of as many rows as fill this many registers, then their
/// second components, and so on.
const REGISTERS: usize = 4;

/// The rows of a panel with the widest registers. Every task's rows are a multiple of it.
pub const TALLEST: usize = 64;

/// Beyond this, scattering the sums to their rows costs more than the layout saves.
pub const MOST_QUERIES: usize = 8;

/// Fills `panels`, which has room for the rows rounded up to [`TALLEST`].
pub fn transpose(vectors: &[f32], dim: usize, panels: &mut [f32]) {
    dispatch!(Level::new(), simd => transpose_rows(simd, vectors, dim, panels));
}

/// Fills `out` with the squared distance from each of its rows to each of `queries`.
pub fn distances(shape: Shape, panels: &[f32], queries: &[f32], out: &mut [f32]) {
    dispatch!(Level::new(), simd => measure(simd, shape, panels, queries, out));
}

#[simd]
fn transpose_rows<S: Simd>(_: S, vectors: &[f32], dim: usize, panels: &mut [f32]) {
    let height = REGISTERS * S::f32s::LEN;
    for (vectors, panel) in zip(vectors.chunks(height * dim), panels.chunks_mut(height * dim)) {
        for (row, vector) in vectors.chunks_exact(dim).enumerate() {
            for k in 0..dim {
                panel[k * height + row] = vector[k];
            }
        }
    }
}

#[simd]
fn measure<S: Simd>(simd: S, shape: Shape, panels: &[f32], queries: &[f32], out: &mut [f32]) {
    let (height, count) = (REGISTERS * S::f32s::LEN, shape.queries);
    for (panel, out) in zip(panels.chunks(height * shape.dim), out.chunks_mut(height * count)) {
        let mut query = 0;
        while query < count {
            let batch = batch_len::<S>(count - query);
            match batch {
                4 => block::<S, 4>(simd, shape, panel, queries, query, out),
                2 => block::<S, 2>(simd, shape, panel, queries, query, out),
                _ => block::<S, 1>(simd, shape, panel, queries, query, out),
            }
            query += batch;
        }
    }
}

/// A panel against `Q` queries from `first`. `out` is short where the panel ends in padding.
#[inline(always)]
fn block<S: Simd, const Q: usize>(
    simd: S,
    shape: Shape,
    panel: &[f32],
    queries: &[f32],
    first: usize,
    out: &mut [f32],
) {
    let (lanes, height) = (S::f32s::LEN, REGISTERS * S::f32s::LEN);
    let queries = first_rows::<Q>(&queries[first * shape.dim..], shape.dim);
    let mut sums = [[S::f32s::splat(simd, 0.0); REGISTERS]; Q];
    for k in 0..shape.dim {
        let components = load::<S, REGISTERS>(simd, &panel[k * height..]);
        for query in 0..Q {
            for register in 0..REGISTERS {
                let difference = components[register] - queries[query][k];
                sums[query][register] = difference.mul_add(difference, sums[query][register]);
            }
        }
    }
    let mut columns = [[0.0; TALLEST]; Q];
    for query in 0..Q {
        for register in 0..REGISTERS {
            sums[query][register].store_slice(&mut columns[query][register * lanes..][..lanes]);
        }
    }
    if out.len() == height && shape.queries == 1 {
        return out.copy_from_slice(&columns[0][..height]);
    }
    for row in 0..height.min(out.len() / shape.queries) {
        let out = &mut out[row * shape.queries + first..][..Q];
        for query in 0..Q {
            out[query] = columns[query][row];
        }
    }
}
