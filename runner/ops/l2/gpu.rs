//! `l2` on the GPU: three ways to read the vectors for a few queries, and a tiled one for many.

use anyhow::Result;

use super::Shape;
use crate::data::Dtype;
use crate::gpu::{Kernel, Slice, THREADS};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};

macro_rules! kernel {
    ($name:literal) => {
        Kernel::builtin(include_str!(concat!("../../../shaders/l2/", $name, ".wgsl")), $name)
    };
}
const PER_THREAD: Kernel = kernel!("per_thread");
const PER_SUBGROUP: Kernel = kernel!("per_subgroup");
const TILED: Kernel = kernel!("tiled");
const TRANSPOSE: Kernel = kernel!("transpose");
const PACK_QUERIES: Kernel = kernel!("pack_queries");

/// Queries that a thread takes at once, outside `tiled`.
const BATCH: usize = 4;

/// The rows of a tile, and the components that it takes in one step.
const TILE_ROWS: usize = 128;
const TILE_DEPTH: usize = 16;

/// Many times what fills the largest GPU, so that little of it idles at the end.
const MOST_GROUPS: usize = 1 << 14;

/// Fewer, since Metal is slow to start a workgroup that has much memory.
const MOST_TILED_GROUPS: usize = 1 << 12;

pub fn register(op: &mut Operator) {
    op.gpu("row_major", "A thread per vector; uncoalesced loads", Method::RowMajor);
    op.gpu("transposed", "A thread per vector; coalesced by transposing", Method::Transposed);
    op.gpu("subgroup", "A subgroup per vector; coalesced as stored", Method::Subgroup);
    op.gpu("tiled", "Dot products in register tiles; close pairs redone", Method::Tiled);
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    RowMajor,
    Transposed,
    Subgroup,
    Tiled,
}

impl GpuVariant for Method {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let shape = Shape::of(case)?;
        let mut bytes = cost.result_bytes as usize;
        match self {
            Self::RowMajor => {}
            Self::Transposed => bytes += cost.stored_bytes as usize,
            Self::Subgroup => Skip::unless_subgroups(limits)?,
            Self::Tiled => {
                shape.unless_products_pay()?;
                Skip::unless_binds("the padded queries", packed_words(shape) * 4, limits)?;
                bytes += packed_words(shape) * 4;
            }
        }
        Skip::unless_binds("the queries", cost.per_call_bytes as usize, limits)?;
        Ok(Needs::memory(bytes))
    }

    fn prepare(&self, cx: &mut GpuCx) -> Result<()> {
        if *self != Self::Transposed {
            return Ok(());
        }
        let (kernel, columns) = match Shape::of(cx.case)?.dim {
            dim if dim.is_multiple_of(4) => (TRANSPOSE.define(&["quads"]), dim / 4),
            dim => (TRANSPOSE, dim),
        };
        for (index, part) in cx.input("vectors")?.parts().iter().enumerate() {
            let transposed = cx.keep(("transposed", index), part.slice.len())?;
            let bindings = [("vectors", &part.slice), ("transposed", &transposed)];
            let groups = part.rows.div_ceil(THREADS / 4).min(MOST_GROUPS);
            cx.dispatch(&kernel, &bindings, &[part.rows as u32, columns as u32], groups)?;
        }
        Ok(())
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let shape = Shape::of(cx.case)?;
        let (kernel, queries) = (self.kernel(shape), cx.input("queries")?.whole()?);
        let packed = if *self == Self::Tiled { pack_queries(cx, shape)? } else { Vec::new() };
        let submit_rows = self.submit_rows(shape);
        let piece_rows = submit_rows.min(cx.limits().binding_bytes as usize / 4 / shape.queries);
        let (mut pieces, mut recorded_rows) = (Vec::new(), 0);
        for (index, part) in cx.input("vectors")?.parts().iter().enumerate() {
            let vectors = match self {
                Self::Transposed => cx.kept(("transposed", index))?,
                _ => part.slice.clone(),
            };
            for first_row in (0..part.rows).step_by(piece_rows) {
                let rows = piece_rows.min(part.rows - first_row);
                if recorded_rows + rows > submit_rows {
                    cx.stream().flush()?;
                    recorded_rows = 0;
                }
                recorded_rows += rows;
                let distances = cx.scratch(("distances", pieces.len()), rows * shape.queries)?;
                let mut bindings =
                    vec![("vectors", &vectors), ("queries", queries), ("distances", &distances)];
                bindings.extend(packed.iter().map(|(name, slice)| (*name, slice)));
                let counts = [first_row, rows, part.rows, shape.queries].map(|count| count as u32);
                cx.dispatch(&kernel, &bindings, &counts, self.groups(Shape { rows, ..shape }))?;
                pieces.push(distances);
            }
        }
        cx.output("distances", Dtype::F32, pieces);
        Ok(())
    }
}

impl Method {
    fn kernel(self, shape: Shape) -> Kernel {
        let kernel = match self {
            Self::RowMajor => PER_THREAD,
            Self::Transposed => PER_THREAD.constant("TRANSPOSED", 1),
            Self::Subgroup => PER_SUBGROUP,
            Self::Tiled => TILED
                .constant("TILE_QUERIES", tile_queries(shape) as u32)
                .constant("DOUBTFUL_SHARE_BITS", shape.doubtful_share().to_bits()),
        };
        let whole_batches = shape.queries.is_multiple_of(BATCH);
        kernel
            .define(if whole_batches { &["whole_batches"] } else { &[] })
            .constant("DIM", shape.dim as u32)
            .constant("BATCH", shape.queries.min(BATCH) as u32)
    }

    /// Kernels stride over their work, so any number of workgroups gives the right answer.
    fn groups(self, shape: Shape) -> usize {
        let (rows, queries, most) = match self {
            Self::RowMajor | Self::Transposed => (THREADS, BATCH, MOST_GROUPS),
            Self::Subgroup => {
                let team = shape.dim.div_ceil(4).next_power_of_two().clamp(4, 32);
                (4 * THREADS / team, BATCH, MOST_GROUPS)
            }
            Self::Tiled => (TILE_ROWS, tile_queries(shape), MOST_TILED_GROUPS),
        };
        (shape.rows.div_ceil(rows) * shape.queries.div_ceil(queries)).min(most)
    }

    /// The rows that a small GPU gets through in some tens of milliseconds.
    fn submit_rows(self, shape: Shape) -> usize {
        let (products, least_queries) = match self {
            Self::Tiled => (1usize << 34, 64),
            _ => (1 << 31, BATCH),
        };
        let per_row = shape.dim.max(TILE_DEPTH) * shape.queries.next_multiple_of(least_queries);
        (products / per_row).max(1)
    }
}

fn tile_queries(shape: Shape) -> usize {
    shape.queries.next_power_of_two().clamp(16, 64)
}

/// The queries and their components, padded to whole tiles and steps.
fn padded(shape: Shape) -> [usize; 2] {
    [shape.queries.next_multiple_of(tile_queries(shape)), shape.dim.next_multiple_of(TILE_DEPTH)]
}

fn packed_words(shape: Shape) -> usize {
    let [queries, dim] = padded(shape);
    queries * (dim + 1)
}

/// Returns the further bindings that `tiled` reads.
fn pack_queries(cx: &mut GpuCx, shape: Shape) -> Result<Vec<(&'static str, Slice)>> {
    let ([padded_queries, padded_dim], queries) = (padded(shape), cx.input("queries")?.whole()?);
    let center = cx.scratch("center", padded_dim)?;
    let packed = cx.scratch("packed", packed_words(shape))?;
    let bindings = [("queries", queries), ("center", &center), ("packed", &packed)];
    let counts = [shape.queries, shape.dim, padded_queries, padded_dim].map(|count| count as u32);
    cx.dispatch(&PACK_QUERIES, &bindings, &counts, padded_queries.min(MOST_GROUPS))?;
    Ok(vec![("center", center), ("packed", packed)])
}
