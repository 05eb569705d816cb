//! Distances from dot products, with a lane for each query: a matrix product.
//!
//! A squared distance is `|x|² + |q|² - 2 x·q`, in half the arithmetic of differences. Both sides
//! are first centered on the mean query, which keeps the norms small wherever the data lies. The
//! distances that cancellation may still have spoilt are computed again directly.

use std::iter::zip;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::{Metric, direct, doubtful_share, first_rows, has_32_registers, inverse_length, load};
use crate::data::{Array, prefetch};

/// A tile is this many rows by a panel of queries: 24 sums in 32 registers, or 12 in 16.
const TILE_ROWS: usize = 6;

/// Rows that are centered together, and meet each panel while it is in the cache.
pub const BLOCK_ROWS: usize = 4 * TILE_ROWS;

/// Lanes in the widest register.
const MOST_LANES: usize = 16;

/// Queries, packed for tiles.
#[derive(Default)]
pub struct Panels {
    metric: Metric,
    center: Array,
    panels: Array,
}

/// A call's queries, as tiles read them.
struct Queries<'a> {
    metric: Metric,
    dim: usize,
    count: usize,
    doubtful_share: f32,
    original: &'a [f32],
    center: &'a [f32],
    /// Each panel has a line for each centered component, times -2, and then a line of norms.
    /// Other metrics than `l2` have the origin as their center, and -1 as their factor.
    panels: &'a [f32],
}

/// A tile's rows, and maybe more after them.
struct Rows<'a> {
    original: &'a [f32],
    centered: &'a [f32],
    norms: &'a [f32],
}

impl Panels {
    /// The `f32`s that packed queries take.
    pub fn len(dim: usize, queries: usize) -> usize {
        queries.next_multiple_of(MOST_LANES) * (dim + 1)
    }

    /// The room that [`distances`](Self::distances) needs: whole cache lines, so that tasks share none.
    pub fn room_len(dim: usize) -> usize {
        (BLOCK_ROWS * dim).next_multiple_of(32)
    }

    /// For the cosine, the queries must have unit length.
    pub fn pack(&mut self, metric: Metric, dim: usize, queries: &[f32]) {
        self.metric = metric;
        let center = self.center.reuse_as(dim);
        let panels = self.panels.reuse_as(Self::len(dim, queries.len() / dim));
        dispatch!(Level::new(), simd => pack_queries(simd, metric, queries, center, panels));
    }

    /// Fills `out` with the distance from each of `vectors` to each of the packed queries, which
    /// were `original`.
    pub fn distances(&self, vectors: &[f32], original: &[f32], room: &mut [f32], out: &mut [f32]) {
        let (center, panels, metric) = (self.center.cast(), self.panels.cast(), self.metric);
        let (dim, count) = (center.len(), original.len() / center.len());
        let doubtful_share = doubtful_share(dim);
        let queries = Queries { metric, dim, count, doubtful_share, original, center, panels };
        dispatch!(Level::new(), simd => measure(simd, vectors, &queries, room, out));
    }
}

/// The queries in a panel. The last has as few registers as will hold what is left.
#[inline(always)]
const fn panel_width<S: Simd>() -> usize {
    S::f32s::LEN * if has_32_registers::<S>() { 4 } else { 2 }
}

#[simd]
fn pack_queries<S: Simd>(
    _: S,
    metric: Metric,
    queries: &[f32],
    center: &mut [f32],
    panels: &mut [f32],
) {
    let (dim, full, weight) =
        (center.len(), panel_width::<S>(), center.len() as f32 / queries.len() as f32);
    let (weight, factor) = if metric == Metric::L2 { (weight, -2.0) } else { (0.0, -1.0) };
    center.fill(0.0);
    for query in queries.chunks_exact(dim) {
        zip(&mut *center, query).for_each(|(mean, value)| *mean += value * weight);
    }
    for (queries, panel) in zip(queries.chunks(full * dim), panels.chunks_mut(full * (dim + 1))) {
        let width = (queries.len() / dim).next_multiple_of(S::f32s::LEN);
        panel.fill(0.0);
        let (lines, norms) = panel.split_at_mut(width * dim);
        for (k, line) in lines.chunks_exact_mut(width).enumerate() {
            for (slot, query) in zip(&mut *line, queries.chunks_exact(dim)) {
                *slot = factor * (query[k] - center[k]);
            }
            zip(&mut *norms, line).for_each(|(norm, value)| *norm += 0.25 * *value * *value);
        }
    }
}

#[simd]
fn measure<S: Simd>(
    simd: S,
    vectors: &[f32],
    queries: &Queries,
    centered: &mut [f32],
    out: &mut [f32],
) {
    let Queries { dim, count, .. } = *queries;
    let mut norms = [0.0; BLOCK_ROWS];
    for (block, out) in zip(vectors.chunks(BLOCK_ROWS * dim), out.chunks_mut(BLOCK_ROWS * count)) {
        let rows = zip(block.chunks_exact(dim), centered.chunks_exact_mut(dim));
        for (norm, (vector, centered)) in zip(&mut norms, rows) {
            *norm = center_row(simd, vector, queries.center, centered);
        }
        for first in (0..count).step_by(panel_width::<S>()) {
            let registers = (count - first).min(panel_width::<S>()).div_ceil(S::f32s::LEN);
            for (index, out) in out.chunks_mut(TILE_ROWS * count).enumerate() {
                let row = index * TILE_ROWS;
                let (original, centered) = (&block[row * dim..], &centered[row * dim..]);
                let rows = Rows { original, centered, norms: &norms[row..] };
                match registers {
                    1 => tile::<S, 1>(simd, &rows, queries, first, out),
                    2 => tile::<S, 2>(simd, &rows, queries, first, out),
                    3 => tile::<S, 3>(simd, &rows, queries, first, out),
                    _ => tile::<S, 4>(simd, &rows, queries, first, out),
                }
            }
        }
    }
}

/// Returns the squared norm of the centered row.
#[inline(always)]
fn center_row<S: Simd>(simd: S, vector: &[f32], center: &[f32], centered: &mut [f32]) -> f32 {
    let (lanes, mut sums) = (S::f32s::LEN, S::f32s::splat(simd, 0.0));
    let (center, centered) = (&center[..vector.len()], &mut centered[..vector.len()]);
    for step in 0..vector.len() / lanes {
        let ([values], [center]) =
            (load(simd, &vector[step * lanes..]), load(simd, &center[step * lanes..]));
        let values = values - center;
        values.store_slice(&mut centered[step * lanes..][..lanes]);
        sums = values.mul_add(values, sums);
    }
    let mut norm = sums.reduce_sum();
    for k in vector.len() / lanes * lanes..vector.len() {
        centered[k] = vector[k] - center[k];
        norm += centered[k] * centered[k];
    }
    norm
}

/// Fills as many rows as `out` has, for the panel of `W` registers that starts at query `first`.
#[simd]
fn tile<S: Simd, const W: usize>(
    simd: S,
    rows: &Rows,
    queries: &Queries,
    first: usize,
    out: &mut [f32],
) {
    let (&Queries { metric, dim, count, .. }, lanes) = (queries, S::f32s::LEN);
    let (lines, norms) = queries.panels[first * (dim + 1)..].split_at(W * lanes * dim);
    let query_norms = load::<S, W>(simd, norms);
    let products = products::<S, W>(simd, rows, lines, dim);
    for row in 0..TILE_ROWS {
        let Some(out) = out.get_mut(row * count..(row + 1) * count) else { break };
        let scale = if metric == Metric::Cosine { inverse_length(rows.norms[row]) } else { 1.0 };
        for register in 0..W {
            let (query, norms) =
                (first + register * lanes, query_norms[register] + rows.norms[row]);
            let distances = match metric {
                Metric::L2 => norms + products[row][register],
                Metric::Dot => products[row][register],
                Metric::Cosine => products[row][register] * scale + 1.0,
            };
            match out.get_mut(query..query + lanes) {
                Some(slots) => distances.store_slice(slots),
                None => out[query..].copy_from_slice(&distances.as_slice()[..count - query]),
            }
            let doubtful = distances.simd_lt(norms * queries.doubtful_share);
            if metric == Metric::L2 && doubtful.any_true() {
                let (vector, queries) = (&rows.original[row * dim..][..dim], queries.original);
                redo(vector, &queries[query * dim..], doubtful.to_bitmask(), &mut out[query..]);
            }
        }
    }
}

#[inline(always)]
fn products<S: Simd, const W: usize>(
    simd: S,
    rows: &Rows,
    mut lines: &[f32],
    dim: usize,
) -> [[S::f32s; W]; TILE_ROWS] {
    let centered = first_rows::<TILE_ROWS>(rows.centered, dim);
    let mut sums = [[S::f32s::splat(simd, 0.0); W]; TILE_ROWS];
    for k in 0..dim {
        // The same tile of the next block arrives while this one is multiplied.
        prefetch(rows.original, BLOCK_ROWS * dim + k * TILE_ROWS);
        let queries = load::<S, W>(simd, lines);
        lines = &lines[W * S::f32s::LEN..];
        for row in 0..TILE_ROWS {
            for register in 0..W {
                sums[row][register] =
                    queries[register].mul_add(centered[row][k], sums[row][register]);
            }
        }
    }
    sums
}

/// Computes directly the distances to the queries whose bits are set in `chosen`.
#[cold]
#[inline(never)]
fn redo(vector: &[f32], queries: &[f32], chosen: u64, out: &mut [f32]) {
    let pairs = zip(queries.chunks_exact(vector.len()), out.chunks_mut(1)).take(MOST_LANES);
    for (_, (query, slot)) in pairs.enumerate().filter(|(lane, _)| chosen >> lane & 1 == 1) {
        direct::distances(Metric::L2, vector, query, vector.len(), slot);
    }
}
