//! `bfs` on the GPU. The device picks each step, so the host only records batches of one kernel
//! and asks after each whether the search is over.

use anyhow::Result;

use super::stored_edges;
use crate::data::Dtype;
use crate::gpu::{Kernel, Slice, THREADS};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};

static SEARCH: &str = include_str!("../../../shaders/bfs/search.wgsl");
static REVERSE: &str = include_str!("../../../shaders/bfs/reverse.wgsl");

/// As in the shader.
const SEGMENT: usize = 4 * THREADS;
const STATE_WORDS: usize = 32;

/// About what the largest GPU runs at once. Every workgroup starts on every step, idle or not.
const MOST_GROUPS: usize = 512;

/// Bounds the idle steps after the last level.
const LONGEST_BATCH: usize = 256;

/// These keep a submit short on a small GPU.
const STEPS_PER_SUBMIT: usize = 64;
const PULLED_PER_SUBMIT: usize = 1 << 29;
const REVERSED_PER_SUBMIT: usize = 1 << 24;

pub fn register(op: &mut Operator) {
    op.gpu(
        "frontier",
        "Balanced advance and filter, switching between push and pull",
        Search { only_pulls: false },
    );
    op.gpu("spmv", "A masked SpMV over a bitmap, at every level", Search { only_pulls: true });
}

struct Search {
    only_pulls: bool,
}

/// A vertex is queued once at most. Rows that a pull puts off borrow the room of the unreached.
fn queue_words(vertices: usize, edges: usize) -> usize {
    2 * (vertices + 2 * edges.div_ceil(SEGMENT))
}

impl GpuVariant for Search {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let (vertices, edges) = (case.count("size")?, stored_edges(case, cost)?);
        let queue_bytes = 4 * queue_words(vertices, edges);
        Skip::unless_binds("the edges", 4 * edges, limits)?;
        Skip::unless_binds("the queue", queue_bytes, limits)?;
        let reverse_bytes = if case.flag("directed")? { cost.stored_bytes as usize } else { 0 };
        Ok(Needs::memory(4 * vertices + vertices / 4 + queue_bytes + reverse_bytes))
    }

    fn prepare(&self, cx: &mut GpuCx) -> Result<()> {
        if cx.case.flag("directed")? { reverse(cx) } else { Ok(()) }
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (offsets, targets) = graph(cx)?;
        let (vertices, edges) = (offsets.len() - 1, targets.len());
        let (in_offsets, in_targets) = if cx.case.flag("directed")? {
            (cx.kept("in_offsets")?, cx.kept("in_targets")?)
        } else {
            (offsets.clone(), targets.clone())
        };
        let (depths, states) =
            (cx.scratch("depths", vertices)?, cx.scratch("states", 3 * STATE_WORDS)?);
        let bindings = [
            ("offsets", offsets),
            ("targets", targets),
            ("in_offsets", &in_offsets),
            ("in_targets", &in_targets),
            ("source", cx.input("source")?.whole()?),
            ("depths", &depths),
            ("states", &states),
            ("reached", &cx.scratch("reached", 2 * vertices.div_ceil(32))?),
            ("queue", &cx.scratch("queue", queue_words(vertices, edges))?),
        ];
        let params = |step: usize| [vertices as u32, edges as u32, (step % 3) as u32];
        let groups =
            (vertices + edges / 8).div_ceil(2 * THREADS).min(cx.stream().full_grid(MOST_GROUPS));
        let Schedule { advance, mut batch, steps_per_submit } = self.schedule(vertices, edges);
        cx.dispatch(&Kernel::builtin(SEARCH, "start"), &bindings, &params(0), groups)?;
        let mut steps = 0;
        loop {
            for in_batch in 0..batch {
                if in_batch > 0 && in_batch % steps_per_submit == 0 {
                    cx.stream().flush()?;
                }
                steps += 1;
                cx.dispatch(&advance, &bindings, &params(steps), groups)?;
            }
            let state = (steps + 1) % 3 * STATE_WORDS;
            if cx.read_ahead_of(&states.words(state..state + 2), &[&depths])? == [0, 0] {
                cx.output("depths", Dtype::U32, [depths]);
                return Ok(());
            }
            // A trip costs about ten idle steps, so half as many again wastes little of either.
            batch = (steps / 2).clamp(batch, LONGEST_BATCH);
        }
    }
}

struct Schedule {
    advance: Kernel,
    /// The steps before the first trip: enough where the diameter grows as the size's logarithm.
    batch: usize,
    steps_per_submit: usize,
}

impl Search {
    fn schedule(&self, vertices: usize, edges: usize) -> Schedule {
        let (advance, batch) = (Kernel::builtin(SEARCH, "advance"), vertices.ilog2() as usize / 2);
        if !self.only_pulls {
            return Schedule { advance, batch: batch + 1, steps_per_submit: STEPS_PER_SUBMIT };
        }
        Schedule {
            advance: advance.define(&["spmv"]),
            batch: batch + 4,
            steps_per_submit: (PULLED_PER_SUBMIT / (vertices + edges)).clamp(1, STEPS_PER_SUBMIT),
        }
    }
}

fn graph<'a>(cx: &GpuCx<'a>) -> Result<(&'a Slice, &'a Slice)> {
    Ok((cx.input("offsets")?.whole()?, cx.input("targets")?.whole()?))
}

fn reverse(cx: &mut GpuCx) -> Result<()> {
    let (offsets, targets) = graph(cx)?;
    let (vertices, edges) = (offsets.len() - 1, targets.len());
    let in_offsets = cx.keep("in_offsets", vertices + 1)?;
    let bindings = [
        ("offsets", offsets),
        ("targets", targets),
        ("in_offsets", &in_offsets),
        ("in_targets", &cx.keep("in_targets", edges)?),
        ("tile_sums", &cx.scratch("tile_sums", THREADS)?),
    ];
    let over_edges = |cx: &mut GpuCx, entry| {
        for first in (0..edges).step_by(REVERSED_PER_SUBMIT) {
            let end = edges.min(first + REVERSED_PER_SUBMIT);
            let params = [vertices as u32, first as u32, end as u32];
            let groups = (end - first).div_ceil(4 * THREADS);
            cx.dispatch(&Kernel::builtin(REVERSE, entry), &bindings, &params, groups)?;
            if edges > REVERSED_PER_SUBMIT {
                cx.stream().flush()?;
            }
        }
        anyhow::Ok(())
    };
    cx.fill(&in_offsets, 0)?;
    over_edges(cx, "count")?;
    let tiles = vertices.div_ceil(2 * THREADS).min(THREADS);
    for entry in ["sum_tiles", "scan_tiles"] {
        cx.dispatch(&Kernel::builtin(REVERSE, entry), &bindings, &[vertices as u32, 0, 0], tiles)?;
    }
    over_edges(cx, "scatter")
}
