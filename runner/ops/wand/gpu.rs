//! `wand` on the GPU: a workgroup for each partition of each query, and then a merge of their lists.

use anyhow::Result;

use super::needs_all;
use crate::data::Dtype;
use crate::gpu::Kernel;
use crate::kernels::neighbours::gpu::{MERGE, capacity};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};

const SEARCH: Kernel = Kernel::builtin(include_str!("../../../shaders/wand/search.wgsl"), "search");

/// Enough workgroups to fill the largest GPU twice over.
const FULL_GRID: usize = 2048;

/// The documents of a partition. Fewer would not repay its start, and more could overrun lavapipe's
/// loop limit.
const LEAST_DOCUMENTS: usize = 1 << 11;
const MOST_DOCUMENTS: usize = 1 << 16;

/// Documents times queries that a small GPU does well within the time that macOS allows a submit.
const WORK_PER_SUBMIT: usize = 1 << 29;

pub fn register(op: &mut Operator) {
    let thresholds = [
        ("local", "each keeps its own threshold"),
        ("read", "each starts from the best threshold of those that have ended"),
        ("shared", "all read and raise one threshold as they go"),
    ];
    for (by_length, prefix, partitions) in [
        (false, "ranges", "ranges of documents"),
        (true, "lengths", "equal length, which may miss documents"),
    ] {
        for (sharing, (name, about)) in (0..).zip(thresholds) {
            op.gpu(
                &format!("{prefix}_{name}"),
                &format!("Partitions of {partitions}; {about}"),
                Search { by_length, sharing },
            );
        }
    }
}

struct Search {
    by_length: bool,
    /// `SHARING` of the shader.
    sharing: u32,
}

fn partitions(case: &Case, full_grid: usize) -> Result<usize> {
    let (size, queries) = (case.count("size")?, case.count("queries")?);
    Ok(full_grid
        .div_ceil(queries)
        .min(size / LEAST_DOCUMENTS)
        .max(size.div_ceil(MOST_DOCUMENTS))
        .max(1))
}

impl GpuVariant for Search {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        Skip::unless_binds("the postings", cost.stored_bytes as usize / 2, limits)?;
        let lists = cost.result_bytes as usize * partitions(case, FULL_GRID)?;
        Skip::unless_binds(
            "the partitions' lists",
            (lists / 2).max(cost.per_call_bytes as usize),
            limits,
        )?;
        Ok(Needs::memory(2 * lists))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (size, k, terms) = (cx.case.count("size")?, cx.case.count("k")?, cx.input("queries")?);
        let (queries, partitions) =
            (terms.rows(), partitions(cx.case, cx.stream().full_grid(FULL_GRID))?);
        let (rows, distances) =
            (cx.scratch("rows", queries * k)?, cx.scratch("distances", queries * k)?);
        let (own_rows, own_distances) = (
            cx.scratch("own rows", queries * partitions * k)?,
            cx.scratch("own distances", queries * partitions * k)?,
        );
        let thresholds = cx.scratch("thresholds", queries)?;
        let mut bindings = vec![
            ("thresholds", &thresholds),
            ("best_rows", &own_rows),
            ("best_distances", &own_distances),
        ];
        for name in ["offsets", "documents", "scores", "bounds", "queries"] {
            bindings.push((name, cx.input(name)?.whole()?));
        }
        if self.sharing > 0 {
            cx.fill(&thresholds, 0)?;
        }
        let sized = |kernel: Kernel| kernel.constant("CAPACITY", capacity(k) as u32);
        let kernel = sized(SEARCH)
            .constant("SHARING", self.sharing)
            .constant("BY_LENGTH", self.by_length.into());
        let (needs_all, step) =
            (needs_all(cx.case)?.into(), (WORK_PER_SUBMIT / size.max(1)).max(1));
        for first in (0..queries).step_by(step) {
            if first > 0 {
                cx.stream().flush()?;
            }
            let params = [size, terms.width(), k, needs_all, first].map(|param| param as u32);
            cx.dispatch(&kernel, &bindings, &params, [step.min(queries - first), partitions])?;
        }
        let bindings = [
            ("rows", &own_rows),
            ("distances", &own_distances),
            ("best_rows", &rows),
            ("best_distances", &distances),
        ];
        cx.dispatch(
            &sized(MERGE),
            &bindings,
            &[partitions * k, partitions * k, k].map(|param| param as u32),
            queries,
        )?;
        cx.out.set_scalar("approximate", u32::from(self.by_length));
        cx.output("rows", Dtype::U32, [rows]);
        cx.output("distances", Dtype::F32, [distances]);
        Ok(())
    }
}
