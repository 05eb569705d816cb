//! Prefix sums on the GPU, and the grid of any kernel that uses `common/look_back.wgsl`.

use anyhow::Result;
use bytemuck::NoUninit;

use crate::gpu::{Bindings, Kernel, Part, Recorder, Slice, Stream, THREADS};

const SOURCE: &str = include_str!("../../shaders/scan/scan.wgsl");
const REDUCE: Kernel = Kernel::builtin(SOURCE, "reduce");
const SWEEP: Kernel = Kernel::builtin(SOURCE, "sweep");
const LOOK_BACK: Kernel = Kernel::builtin(SOURCE, "look_back");

/// Six `vec4` loads a thread.
const TILE: usize = THREADS * 24;

/// The most tiles that a workgroup takes as it looks back. It keeps within lavapipe's loop limit.
const MOST_TURNS: usize = 128;

/// The words of `Progress` for so many tiles.
pub fn progress_words(tiles: usize) -> usize {
    32 + 2 * tiles
}

/// Enough workgroups to fill the GPU, each of which takes many tiles.
pub fn resident_groups(stream: &mut Stream) -> usize {
    // Integrated GPUs run few workgroups at once, and Metal is slow to clear a tile for each.
    let largest = if stream.gpu().adapter().unified_memory { 160 } else { 1024 };
    stream.full_grid(largest)
}

/// Runs a kernel that walks `tiles`, with its `progress` added to `bindings`.
pub fn look_back(
    cx: &mut impl Recorder,
    kernel: &Kernel,
    bindings: &Bindings,
    params: &impl NoUninit,
    tiles: usize,
) -> Result<()> {
    let progress = cx.scratch("progress", progress_words(tiles))?;
    let groups = tiles.min(resident_groups(cx.stream())).max(tiles.div_ceil(MOST_TURNS));
    cx.stream().fill(&progress, 0)?;
    cx.stream().dispatch(kernel, &[bindings, &[("progress", &progress)]].concat(), params, groups)
}

#[derive(Clone, Copy)]
pub enum Scan {
    ReduceFirst,
    LookBack,
}

impl Scan {
    /// Writes the inclusive sums of each part of a column to its slice of `sums`. They start again
    /// at each row whose bit is set in `heads`.
    pub fn record(
        self,
        cx: &mut impl Recorder,
        parts: &[Part],
        heads: Option<&Slice>,
        sums: &[Slice],
    ) -> Result<()> {
        let defines: &[&str] = if heads.is_some() { &["segments"] } else { &[] };
        let (carried, most_groups) =
            (cx.scratch("carried", parts.len() + 1)?, resident_groups(cx.stream()));
        let totals = cx.scratch("scan totals", 2 * most_groups)?;
        for (index, (part, sums)) in parts.iter().zip(sums).enumerate() {
            if index > 0 {
                cx.stream().flush()?;
            }
            let tiles = part.rows.div_ceil(TILE);
            let turns = tiles.div_ceil(most_groups).max(1);
            let params = [part.rows, part.first_row, index, turns].map(|param| param as u32);
            let bindings = [
                ("values", &part.slice),
                ("heads", heads.unwrap_or(&part.slice)),
                ("sums", sums),
                ("totals", &totals),
                ("carried", &carried),
            ];
            if let Self::LookBack = self {
                look_back(cx, &LOOK_BACK.define(defines), &bindings, &params, tiles)?;
                continue;
            }
            // Nothing needs the last workgroup's total.
            let groups = tiles.div_ceil(turns);
            for (kernel, groups) in [(REDUCE, groups.saturating_sub(1)), (SWEEP, groups)] {
                cx.stream().dispatch(&kernel.define(defines), &bindings, &params, groups)?;
            }
        }
        Ok(())
    }
}
