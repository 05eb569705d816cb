//! `hash_join` on the GPU. The result is written in windows, each a buffer of its own.
//!
//! The variants differ in their first window. With none, the first pass only counts. With a guess,
//! it writes as it goes, and only the tiles that did not fit are probed again.

use anyhow::{Result, ensure};

use super::{MOST_PAIRS, build_rows};
use crate::data::Dtype;
use crate::gpu::{Kernel, Slice, THREADS};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};

const BUILD: &str = include_str!("../../../shaders/hash_join/build.wgsl");
const CLEAR: Kernel = Kernel::builtin(BUILD, "clear");
const INSERT: Kernel = Kernel::builtin(BUILD, "insert");
const ALLOT: Kernel = Kernel::builtin(BUILD, "allot");
const GATHER: Kernel = Kernel::builtin(BUILD, "gather");

const PROBE: &str = include_str!("../../../shaders/hash_join/probe.wgsl");
const RESERVE: Kernel = Kernel::builtin(PROBE, "reserve");
const REVISIT: Kernel = Kernel::builtin(PROBE, "revisit");
const EXPAND: Kernel = Kernel::builtin(PROBE, "expand");

/// These two are as in the shaders.
const TILE: usize = 4 * THREADS;
const LONGEST_SHORT_RUN: usize = 128;

/// Enough workgroups to fill the largest GPU.
const FULL_GRID: usize = 1024;

/// The most tiles that a workgroup probes. They share its start, which is slow on Metal.
const TURNS: usize = 4;

/// What a small GPU does well within the time that macOS allows a submit.
const BUILD_ITEMS_PER_SUBMIT: usize = 1 << 23;
const PROBES_PER_SUBMIT: usize = 1 << 25;
const PAIRS_PER_WINDOW: usize = 1 << 28;

/// Payloads keep two bits for flags.
const MOST_BUILD_ROWS: usize = 1 << 28;

pub fn register(op: &mut Operator) {
    op.gpu("count_fill", "Counts the pairs, then probes again to fill exact room", Join::CountFill);
    op.gpu("cursor", "One pass into guessed room; tiles that miss it go again", Join::Cursor);
}

/// `State` of the shaders.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct State {
    pairs: u32,
    padding: [u32; 31],
    tasks: u32,
    run_words: u32,
    has_runs: u32,
    has_long_runs: u32,
    crowded: u32,
    too_many_pairs: u32,
}

enum Join {
    CountFill,
    Cursor,
}

impl Join {
    /// The guess is a pair for each probe row, which is enough wherever build keys are unique.
    fn first_room(&self, probe_rows: usize, limits: &Limits) -> usize {
        match self {
            Self::CountFill => 0,
            Self::Cursor => probe_rows.min(most_room(limits)),
        }
    }
}

impl GpuVariant for Join {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let rows = build_rows(case)?;
        let table_bytes = 16 * Table::buckets_for(rows);
        Skip::unless_binds("the table", table_bytes, limits)?;
        if rows > MOST_BUILD_ROWS {
            return Err(Skip::Because("the table holds 2^28 build rows at most".into()));
        }
        let result = (8 * self.first_room(case.count("size")?, limits)).max(cost.result_bytes as _);
        Ok(Needs::memory(table_bytes + 4 * Table::run_words(rows) + result + result / 64))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let table = Table::build(cx)?;
        let room = self.first_room(cx.input("probe")?.rows(), &cx.limits());
        let mut window = Window::new(cx, 0, 0, room)?;
        table.probe(cx, &RESERVE, &window)?;
        let state = cx.read_ahead_of(&table.state, &[&window.pairs])?;
        let state: State = *bytemuck::from_bytes(bytemuck::cast_slice(state));
        ensure!(state.crowded == 0, "hundreds of distinct build keys hash to one place");
        ensure!(state.too_many_pairs == 0, "the result has more than {MOST_PAIRS} pairs");
        let (total, mut filled) = (state.pairs as usize, Vec::new());
        loop {
            if state.has_long_runs != 0 {
                table.expand(cx, &window)?;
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
            table.probe(cx, &REVISIT, &window)?;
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

struct Table {
    bits: u32,
    buckets: Slice,
    runs: Slice,
    state: Slice,
}

impl Table {
    /// A bucket has two slots, so the table is half full at most.
    fn buckets_for(rows: usize) -> usize {
        rows.next_power_of_two().max(2)
    }

    /// A run has a count and at least two rows.
    fn run_words(rows: usize) -> usize {
        rows + rows / 2
    }

    fn build(cx: &mut GpuCx) -> Result<Self> {
        let keys = cx.input("build")?.whole()?;
        let (rows, buckets) = (keys.len(), Self::buckets_for(keys.len()));
        let table = Self {
            bits: buckets.ilog2(),
            buckets: cx.scratch("buckets", 4 * buckets)?,
            runs: cx.scratch("runs", Self::run_words(rows))?,
            state: cx.scratch("state", size_of::<State>() / 4)?,
        };
        let bindings = [
            ("keys", keys),
            ("buckets", &table.buckets),
            ("cleared_buckets", &table.buckets),
            ("slots", &table.buckets),
            ("runs", &table.runs),
            ("state", &table.state),
        ];
        let steps = [(CLEAR, buckets), (INSERT, rows), (ALLOT, 2 * buckets), (GATHER, rows)];
        for (kernel, items) in steps {
            for start in (0..items).step_by(BUILD_ITEMS_PER_SUBMIT) {
                let end = items.min(start + BUILD_ITEMS_PER_SUBMIT);
                let groups = (end - start).div_ceil(THREADS).min(FULL_GRID);
                cx.dispatch(&kernel, &bindings, &[start as u32, end as u32, table.bits], groups)?;
                if rows > BUILD_ITEMS_PER_SUBMIT / 2 {
                    cx.stream().flush()?;
                }
            }
        }
        Ok(table)
    }

    fn probe(&self, cx: &mut GpuCx, kernel: &Kernel, window: &Window) -> Result<()> {
        for (index, chunk) in cx.input("probe")?.chunks(PROBES_PER_SUBMIT).enumerate() {
            if index > 0 {
                cx.stream().flush()?;
            }
            let tiles = chunk.rows.div_ceil(TILE);
            let spans = cx.scratch(("spans", index), 2 * tiles)?;
            let bindings = [
                ("keys", &chunk.slice),
                ("spans", &spans),
                ("buckets", &self.buckets),
                ("runs", &self.runs),
                ("state", &self.state),
                ("pairs", &window.pairs),
                ("tasks", &window.tasks),
            ];
            let params = [chunk.first_row, chunk.rows, self.bits as _, window.start, window.room];
            let groups = tiles.div_ceil(TURNS).max(tiles.min(FULL_GRID));
            cx.dispatch(kernel, &bindings, &params.map(|param| param as u32), groups)?;
        }
        Ok(())
    }

    /// Writes the long runs that probing left as tasks, and empties their list.
    fn expand(&self, cx: &mut GpuCx, window: &Window) -> Result<()> {
        let bindings = [
            ("runs", &self.runs),
            ("state", &self.state),
            ("pairs", &window.pairs),
            ("tasks", &window.tasks),
        ];
        let groups = window.room.div_ceil(TILE).min(FULL_GRID);
        cx.dispatch(&EXPAND, &bindings, &[0u32; 0], groups)?;
        let tasks = std::mem::offset_of!(State, tasks) / 4;
        cx.fill(&self.state.words(tasks..tasks + 1), 0)
    }
}
