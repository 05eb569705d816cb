//! Sums of squared differences, with a lane for each row, so that none are added across lanes.

use std::iter::zip;

use anyhow::Result;
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{Shape, batch_len, first_rows, load, task_rows};
use crate::data::Array;
use crate::model::{Case, Cost};
use crate::op::{CpuCx, CpuVariant, Needs, Skip};

/// A panel holds the first components of as many rows as fill this many registers, then their
/// second components, and so on.
const REGISTERS: usize = 4;

/// The rows of a panel with the widest registers. Every task's rows are a multiple of it.
const TALLEST: usize = 64;

/// Beyond this, scattering the sums to their rows costs more than the layout saves.
const MOST_QUERIES: usize = 8;

pub struct Transposed;

impl CpuVariant for Transposed {
    type Prepared = Array;
    type Scratch = ();

    fn needs(&self, case: &Case, cost: &Cost) -> Result<Needs, Skip> {
        if Shape::of(case)?.queries > MOST_QUERIES {
            return Err(Skip::Irrelevant);
        }
        Ok(Needs { prepares: true, ..Needs::memory(cost.stored_bytes as usize) })
    }

    fn prepare(&self, cx: &mut CpuCx, panels: &mut Array) -> Result<()> {
        let shape = Shape::of(cx.case)?;
        let (level, task) = (Level::new(), task_rows(shape) * shape.dim);
        let panels = panels.reuse_as(shape.rows.next_multiple_of(TALLEST) * shape.dim);
        let tasks = cx.inputs.slice("vectors")?.par_chunks(task).zip(panels.par_chunks_mut(task));
        tasks.for_each(|(vectors, panels)| {
            dispatch!(level, simd => transpose(simd, vectors, shape.dim, panels));
        });
        Ok(())
    }

    fn call(&self, cx: &mut CpuCx, panels: &Array, (): &mut ()) -> Result<()> {
        let (shape, queries) = (Shape::of(cx.case)?, cx.inputs.slice("queries")?);
        let (level, rows) = (Level::new(), task_rows(shape));
        let out = cx.out.room("distances", shape.rows * shape.queries);
        let panels = panels.cast().par_chunks(rows * shape.dim);
        panels.zip(out.par_chunks_mut(rows * shape.queries)).for_each(|(panels, out)| {
            dispatch!(level, simd => distances(simd, shape, panels, queries, out));
        });
        Ok(())
    }
}

#[simd]
fn transpose<S: Simd>(_: S, vectors: &[f32], dim: usize, panels: &mut [f32]) {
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
fn distances<S: Simd>(simd: S, shape: Shape, panels: &[f32], queries: &[f32], out: &mut [f32]) {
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
