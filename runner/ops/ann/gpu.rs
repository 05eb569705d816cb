//! `ann` on the GPU. The vectors and the graph must each fit one binding.

use anyhow::Result;

use super::{DEGREE, Width};
use crate::data::Dtype;
use crate::gpu::Kernel;
use crate::kernels::distance::Shape;
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Skip};

const SEARCH: Kernel = Kernel::builtin(include_str!("../../../shaders/ann/search.wgsl"), "search");

/// Queries times kept vectors times dimensions that a small GPU does well within the time that
/// macOS allows a submit.
const WORK_PER_SUBMIT: usize = 1 << 24;

impl GpuVariant for Width {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        self.holds_k(case)?;
        let Shape { rows, dim, queries } = Shape::of(case)?;
        Skip::unless_binds("the vectors", 4 * (rows.max(queries) + 1) * dim.max(DEGREE), limits)?;
        Skip::unless_binds("the result", cost.result_bytes as usize / 2, limits)?;
        Ok(Needs::memory(cost.result_bytes as usize))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (Shape { rows, dim, queries }, k) = (Shape::of(cx.case)?, cx.case.count("k")?);
        let (found, distances) =
            (cx.scratch("rows", queries * k)?, cx.scratch("distances", queries * k)?);
        let mut bindings = vec![("best_rows", &found), ("best_distances", &distances)];
        for name in ["vectors", "queries", "graph"] {
            bindings.push((name, cx.input(name)?.whole()?));
        }
        let kernel = SEARCH.constant("DIM", dim as u32).constant("WIDTH", self.0 as u32);
        let is_small = cx.stream().gpu().adapter().unified_memory;
        let step = if is_small { WORK_PER_SUBMIT.div_ceil(self.0 * dim) } else { queries };
        for first in (0..queries).step_by(step) {
            if first > 0 {
                cx.stream().flush()?;
            }
            let params = [0, rows, rows, queries, first, k].map(|param| param as u32);
            cx.dispatch(&kernel, &bindings, &params, step.min(queries - first))?;
        }
        cx.output("rows", Dtype::U32, [found]);
        cx.output("distances", Dtype::F32, [distances]);
        Ok(())
    }
}
