//! `hash_join` by blocked nested loops on the GPU, which needs no table.

use anyhow::Result;

use super::build_rows;
use crate::data::Dtype;
use crate::gpu::{Kernel, THREADS};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Skip};

const JOIN: Kernel =
    Kernel::builtin(include_str!("../../../shaders/hash_join/nested.wgsl"), "join");

/// Every thread walks the build side twice, and lavapipe stops a longer loop.
const MOST_BUILD_ROWS: usize = 1 << 14;

/// What a small GPU does well within the time that macOS allows a submit. Pairs are then counted
/// in 32 bits, too.
const MOST_COMPARISONS: usize = 1 << 31;

const ROWS_PER_DISPATCH: usize = 1 << 23;

pub struct Nested;

impl GpuVariant for Nested {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let (size, build) = (case.count("size")?, build_rows(case)?);
        let is_small = build <= MOST_BUILD_ROWS && build * size <= MOST_COMPARISONS;
        Skip::unless(is_small, "it compares every pair of rows, and these are too many")?;
        Skip::unless_binds("a side", (4 * size).max(8 * build), limits)?;
        Ok(Needs::memory(8 * size + cost.result_bytes as usize))
    }

    /// Guesses a pair for each row. A stretch of rows whose pairs exceed a binding is halved.
    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (build, probe, cursor) =
            (cx.input("build")?.whole()?, cx.input("probe")?.whole()?, cx.scratch("cursor", 1)?);
        let most_room = cx.limits().binding_bytes as usize / 16 * 2;
        let (mut stretches, mut filled) =
            (vec![(0..probe.len(), probe.len().min(most_room))], Vec::new());
        while let Some((rows, room)) = stretches.pop() {
            let pairs = cx.scratch(("pairs", filled.len()), 2 * room)?;
            let bindings =
                [("build", build), ("probe", probe), ("cursor", &cursor), ("pairs", &pairs)];
            cx.fill(&cursor, 0)?;
            for first in rows.clone().step_by(ROWS_PER_DISPATCH) {
                let len = ROWS_PER_DISPATCH.min(rows.end - first);
                let params = [build.len(), first, len, room].map(|param| param as u32);
                cx.dispatch(&JOIN, &bindings, &params, len.div_ceil(THREADS))?;
            }
            let (count, middle) =
                (cx.read_ahead_of(&cursor, &[&pairs])?[0] as usize, rows.start.midpoint(rows.end));
            if count <= room {
                filled.push(pairs.words(0..2 * count));
            } else if count <= most_room {
                stretches.push((rows, count));
            } else {
                stretches.extend([(middle..rows.end, 0), (rows.start..middle, 0)]);
            }
        }
        cx.output("pairs", Dtype::U32, filled);
        Ok(())
    }
}
