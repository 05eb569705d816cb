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
        let room = (8 * size).max(2 * cost.result_bytes as usize);
        Skip::unless_binds("the pairs", room.max(4 * build), limits)?;
        Ok(Needs::memory(room))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (build, probe, cursor) =
            (cx.input("build")?.whole()?, cx.input("probe")?, cx.scratch("cursor", 1)?);
        let mut room = probe.rows();
        // The second time, there is room.
        loop {
            let pairs = cx.scratch("pairs", 2 * room)?;
            cx.fill(&cursor, 0)?;
            for chunk in probe.chunks(ROWS_PER_DISPATCH) {
                let bindings = [
                    ("build", build),
                    ("probe", &chunk.slice),
                    ("cursor", &cursor),
                    ("pairs", &pairs),
                ];
                let params =
                    [build.len(), chunk.first_row, chunk.rows, room].map(|param| param as u32);
                cx.dispatch(&JOIN, &bindings, &params, chunk.rows.div_ceil(THREADS))?;
            }
            let count = cx.read_ahead_of(&cursor, &[&pairs])?[0] as usize;
            if count <= room {
                cx.output("pairs", Dtype::U32, [pairs.words(0..2 * count)]);
                return Ok(());
            }
            room = count;
        }
    }
}
