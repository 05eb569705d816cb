//! `l2` on the CPU: the shared distance kernels, over a task for each run of rows.

use anyhow::Result;
use rayon::prelude::*;

use crate::data::Array;
use crate::kernels::distance::tiled::Panels;
use crate::kernels::distance::{Metric, Shape, direct, transposed};
use crate::model::{Case, Cost};
use crate::op::{CpuCx, CpuVariant, Needs, Operator, Skip};

pub fn register(op: &mut Operator) {
    op.cpu("simd", "Differences along the rows as they are stored", differences);
    op.cpu("simd_transposed", "Differences across transposed rows", Transposed);
    op.cpu("simd_tiled", "Dot products in register tiles; close pairs redone", Tiled);
}

/// Each task's vectors, and the room for their distances.
fn tasks<'a>(
    cx: &'a mut CpuCx,
    shape: Shape,
    vectors: &'a [f32],
) -> impl IndexedParallelIterator<Item = (&'a [f32], &'a mut [f32])> {
    let (out, rows) = (cx.out.room("distances", shape.rows * shape.queries), shape.task_rows());
    vectors.par_chunks(rows * shape.dim).zip(out.par_chunks_mut(rows * shape.queries))
}

fn differences(cx: &mut CpuCx) -> Result<()> {
    let shape = Shape::of(cx.case)?;
    let (vectors, queries) = (cx.inputs.slice("vectors")?, cx.inputs.slice("queries")?);
    tasks(cx, shape, vectors).for_each(|(vectors, out)| {
        direct::distances(Metric::L2, vectors, queries, shape.dim, out);
    });
    Ok(())
}

struct Transposed;

impl CpuVariant for Transposed {
    type Prepared = Array;
    type Scratch = ();

    fn needs(&self, case: &Case, cost: &Cost) -> Result<Needs, Skip> {
        if Shape::of(case)?.queries > transposed::MOST_QUERIES {
            return Err(Skip::Irrelevant);
        }
        Ok(Needs { prepares: true, ..Needs::memory(cost.stored_bytes as usize) })
    }

    fn prepare(&self, cx: &mut CpuCx, panels: &mut Array) -> Result<()> {
        let shape = Shape::of(cx.case)?;
        let task = shape.task_rows() * shape.dim;
        let panels = panels.reuse_as(shape.rows.next_multiple_of(transposed::TALLEST) * shape.dim);
        let tasks = cx.inputs.slice("vectors")?.par_chunks(task).zip(panels.par_chunks_mut(task));
        tasks.for_each(|(vectors, panels)| transposed::transpose(vectors, shape.dim, panels));
        Ok(())
    }

    fn call(&self, cx: &mut CpuCx, panels: &Array, (): &mut ()) -> Result<()> {
        let (shape, queries) = (Shape::of(cx.case)?, cx.inputs.slice("queries")?);
        tasks(cx, shape, panels.cast())
            .for_each(|(panels, out)| transposed::distances(shape, panels, queries, out));
        Ok(())
    }
}

struct Tiled;

impl CpuVariant for Tiled {
    type Prepared = ();
    /// The queries, and each task's room for centered rows.
    type Scratch = (Panels, Array);

    fn needs(&self, case: &Case, _: &Cost) -> Result<Needs, Skip> {
        let shape = Shape::of(case)?;
        if !shape.products_pay(Metric::L2) {
            return Err(Skip::Irrelevant);
        }
        Ok(Needs::memory(4 * (Panels::len(shape.dim, shape.queries) + rooms_len(shape))))
    }

    fn call(&self, cx: &mut CpuCx, (): &(), (panels, rooms): &mut Self::Scratch) -> Result<()> {
        let shape = Shape::of(cx.case)?;
        let (vectors, queries) = (cx.inputs.slice("vectors")?, cx.inputs.slice("queries")?);
        panels.pack(Metric::L2, shape.dim, queries);
        let rooms = rooms.reuse_as(rooms_len(shape)).par_chunks_mut(Panels::room_len(shape.dim));
        tasks(cx, shape, vectors)
            .zip(rooms)
            .for_each(|((vectors, out), room)| panels.distances(vectors, queries, room, out));
        Ok(())
    }
}

fn rooms_len(shape: Shape) -> usize {
    shape.rows.div_ceil(shape.task_rows()) * Panels::room_len(shape.dim)
}
