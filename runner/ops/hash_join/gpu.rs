//! `hash_join` on the GPU. The result is written in windows, each a buffer of its own.
//!
//! With no first window, the first pass only counts. With a guess at one, it
//! writes as it goes, and only the tiles that did not fit are probed again.

use anyhow::{Result, ensure};

use super::matcher::{Matcher, Method};
use super::nested::Nested;
use super::{MOST_PAIRS, build_rows};
use crate::data::Dtype;
use crate::gpu::{Kernel, Slice, THREADS};
use crate::kernels::hash_table::gpu::{FULL_GRID, MOST_ROWS, State};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};

const PROBE: &str = include_str!("../../../shaders/hash_join/probe.wgsl");
const RESERVE: Kernel = Kernel::builtin(PROBE, "reserve");
const REVISIT: Kernel = Kernel::builtin(PROBE, "revisit");
const EXPAND: Kernel = Kernel::builtin(PROBE, "expand");

/// These two are as in the shaders.
const TILE: usize = 4 * THREADS;
const LONGEST_SHORT_RUN: usize = 128;

/// The most tiles that a workgroup probes. They share its start, which is slow on Metal.
const TURNS: usize = 4;

/// What a small GPU does well within the time that macOS allows a submit.
const PAIRS_PER_WINDOW: usize = 1 << 28;

pub fn register(op: &mut Operator) {
    let join = |method| Join { method, guesses: true };
    let counting = Join { method: Method::Hash, guesses: false };
    op.gpu("count_fill", "Counts the pairs, then probes again to fill exact room", counting);
    op.gpu("cursor", "One pass into guessed room; tiles that miss it go again", join(Method::Hash));
    op.gpu(
        "partitioned",
        "Deals the probes by hash, so that buckets stay in the cache",
        join(Method::Radix),
    )
    .by_request();
    op.gpu("sort_merge", "Sorts both sides, and merges them", join(Method::SortMerge)).by_request();
    op.gpu("indexed", "Sorts the build side into a tree, and searches that", join(Method::Indexed))
        .by_request();
    op.gpu("nested", "Compares every pair of rows, a block at a time", Nested).by_request();
}

struct Join {
    method: Method,
    guesses: bool,
}

impl Join {
    /// The guess is a pair for each probe row, which is enough wherever build keys are unique.
    fn first_room(&self, probe_rows: usize, limits: &Limits) -> usize {
        if self.guesses { probe_rows.min(most_room(limits)) } else { 0 }
    }
}

impl GpuVariant for Join {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let (rows, probes) = (build_rows(case)?, case.count("size")?);
        let (largest, working) = self.method.bytes(rows, probes);
        Skip::unless_binds(
            if self.method == Method::Hash { "the table" } else { "a side" },
            largest,
            limits,
        )?;
        Skip::unless(rows <= MOST_ROWS, "the table holds 2^28 build rows at most")?;
        let result = (8 * self.first_room(probes, limits)).max(cost.result_bytes as _);
        Ok(Needs::memory(working + result + result / 64))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let matcher = self.method.prepare(cx)?;
        let room = self.first_room(cx.input("probe")?.rows(), &cx.limits());
        let mut window = Window::new(cx, 0, 0, room)?;
        matcher.probe(cx, RESERVE, &window)?;
        let state = cx.read_ahead_of(&matcher.table.state, &[&window.pairs])?;
        let state: State = *bytemuck::from_bytes(bytemuck::cast_slice(state));
        ensure!(state.crowded == 0, "hundreds of distinct build keys hash to one place");
        ensure!(state.too_many_pairs == 0, "the result has more than {MOST_PAIRS} pairs");
        let (total, mut filled) = (state.pairs as usize, Vec::new());
        loop {
            if state.has_long_runs != 0 {
                matcher.expand(cx, &window)?;
            }
            let end = total.min(window.start + window.room);
            filled.push(window.pairs.words(0..2 * (end - window.start)));
            if end == total {
                cx.output("pairs", Dtype::U32, filled);
                return Ok(());
            }
            if filled.len() > 1 {
                cx.stream().flush()?;
            }
            let room = (total - end).min(most_room(&cx.limits()));
            window = Window::new(cx, filled.len(), end, room)?;
            matcher.probe(cx, REVISIT, &window)?;
        }
    }
}

fn most_room(limits: &Limits) -> usize {
    (limits.binding_bytes as usize / 16 * 2).min(PAIRS_PER_WINDOW)
}

/// Room for consecutive pairs of the result.
struct Window {
    start: usize,
    room: usize,
    pairs: Slice,
    tasks: Slice,
}

impl Window {
    fn new(cx: &mut GpuCx, number: usize, start: usize, room: usize) -> Result<Self> {
        let pairs = cx.scratch(("pairs", number), 2 * room)?;
        // The window's two ends may each cut a long run short.
        let tasks = cx.scratch("tasks", 4 * (room / LONGEST_SHORT_RUN + 2))?;
        Ok(Self { start, room, pairs, tasks })
    }
}

impl Matcher {
    fn probe(&self, cx: &mut GpuCx, kernel: Kernel, window: &Window) -> Result<()> {
        for (index, chunk) in self.probes.iter().enumerate() {
            if index > 0 {
                cx.stream().flush()?;
            }
            let tiles = chunk.rows.div_ceil(TILE);
            let spans = cx.scratch(("spans", index), 2 * tiles)?;
            let bindings = [
                ("keys", &chunk.slice),
                ("spans", &spans),
                ("buckets", &self.table.buckets),
                ("sorted_payloads", &self.table.buckets),
                ("probe_rows", self.probe_rows.as_ref().unwrap_or(&chunk.slice)),
                ("runs", &self.table.runs),
                ("state", &self.table.state),
                ("pairs", &window.pairs),
                ("tasks", &window.tasks),
            ];
            let params =
                [chunk.first_row, chunk.rows, self.table.bits as _, window.start, window.room];
            let groups = tiles.min(cx.stream().full_grid(tiles.div_ceil(TURNS).max(FULL_GRID)));
            cx.dispatch(
                &kernel.define(self.defines),
                &bindings,
                &params.map(|param| param as u32),
                groups,
            )?;
        }
        Ok(())
    }

    /// Writes the long runs that probing left as tasks, and empties their list.
    fn expand(&self, cx: &mut GpuCx, window: &Window) -> Result<()> {
        let bindings = [
            ("runs", &self.table.runs),
            ("state", &self.table.state),
            ("pairs", &window.pairs),
            ("tasks", &window.tasks),
        ];
        let groups = window.room.div_ceil(TILE).min(FULL_GRID);
        cx.dispatch(&EXPAND, &bindings, &[0u32; 0], groups)?;
        let tasks = std::mem::offset_of!(State, tasks) / 4;
        cx.fill(&self.table.state.words(tasks..tasks + 1), 0)
    }
}
