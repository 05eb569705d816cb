//! `l2` on the GPU: three ways to read the vectors for a few queries, and a tiled one for many.

use anyhow::Result;

use crate::data::Dtype;
use crate::gpu::{Kernel, THREADS};
use crate::kernels::distance::gpu::{Tiling, direct_submit_rows};
use crate::kernels::distance::{Metric, Shape};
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

/// Queries that a thread takes at once, outside `tiled`.
const BATCH: usize = 4;

/// Many times what fills the largest GPU, so that little of it idles at the end.
const MOST_GROUPS: usize = 1 << 14;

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
            Self::Tiled if !shape.products_pay(Metric::L2) => return Err(Skip::Irrelevant),
            Self::Tiled => {
                let packed = Tiling(shape).packed_words() * 4;
                Skip::unless_binds("the padded queries", packed, limits)?;
                bytes += packed;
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
        let packed = (*self == Self::Tiled).then(|| Tiling(shape).pack(cx, Metric::L2, queries));
        let packed = packed.transpose()?;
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
                bindings.extend(packed.iter().flatten().map(|(name, slice)| (*name, slice)));
                let counts = [first_row, rows, part.rows, shape.queries].map(|count| count as u32);
                let groups = cx.stream().full_grid(self.groups(Shape { rows, ..shape }));
                cx.dispatch(&kernel, &bindings, &counts, groups)?;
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
            Self::Tiled => Tiling(shape).kernel(TILED),
        };
        let whole_batches = shape.queries.is_multiple_of(BATCH);
        kernel
            .define(if whole_batches { &["whole_batches"] } else { &[] })
            .constant("DIM", shape.dim as u32)
            .constant("BATCH", shape.queries.min(BATCH) as u32)
    }

    /// Kernels stride over their work, so any number of workgroups gives the right answer.
    fn groups(self, shape: Shape) -> usize {
        let rows = match self {
            Self::RowMajor | Self::Transposed => THREADS,
            Self::Subgroup => 4 * THREADS / shape.dim.div_ceil(4).next_power_of_two().clamp(4, 32),
            Self::Tiled => return Tiling(shape).groups(),
        };
        (shape.rows.div_ceil(rows) * shape.queries.div_ceil(BATCH)).min(MOST_GROUPS)
    }

    fn submit_rows(self, shape: Shape) -> usize {
        match self {
            Self::Tiled => Tiling(shape).submit_rows(),
            _ => direct_submit_rows(shape.dim, shape.queries.next_multiple_of(BATCH)),
        }
    }
}
