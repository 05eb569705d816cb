//! Nearest neighbours on the GPU, in one submit unless the work is long.
//!
//! `scan` leaves the `k` best of each span of rows, and `merge` reduces those lists to one. For
//! many queries, `tiled` and `merge` first narrow the rows to each query's `k` best blocks.

use anyhow::{Context, Result, ensure};

use super::{Method, Search};
use crate::data::Dtype;
use crate::gpu::{DeviceArray, Kernel, MAX_GROUPS, Recorder, Slice, THREADS};
use crate::kernels::distance::Shape;
use crate::kernels::distance::gpu::{TILE_ROWS, Tiling, direct_submit_rows};
use crate::model::{Limits, units};

macro_rules! kernel {
    ($name:literal) => {
        Kernel::builtin(include_str!(concat!("../../../shaders/knn/", $name, ".wgsl")), $name)
    };
}
const SCAN: Kernel = kernel!("scan");
pub const MERGE: Kernel = kernel!("merge");
const TILED: Kernel = kernel!("tiled");

/// Enough to fill the largest GPU. Each more is another list to sort and merge.
const SCAN_GROUPS: usize = 512;

/// The fewest components that repay a workgroup of `scan`.
const LEAST_SCANNED: usize = 1 << 15;

/// The most entries for a workgroup of `merge`. Fewer would take more dispatches.
const MERGE_SPAN: usize = 1 << 14;

/// Selecting among minima costs as much for each as scanning this many components.
const MINIMUM_COST: usize = 16;

/// The loop iterations that an invocation may have: lavapipe stops at 65,535.
const MOST_ITERATIONS: usize = 50_000;

/// One call's inputs, which `search` describes.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub search: Search,
    pub method: Method,
    pub vectors: &'a DeviceArray,
    pub queries: &'a Slice,
    pub candidates: Option<&'a Slice>,
    /// The vectors are copies of the candidates' rows, in the order of the lists.
    pub gathered: bool,
}

/// `k` entries for each query and list.
pub struct Lists {
    pub distances: Slice,
    pub rows: Slice,
}

/// As `scan.wgsl` numbers them.
#[derive(Clone, Copy, PartialEq)]
enum Picks {
    All,
    Listed,
    Gathered,
    Blocks,
}

/// The scratch memory that a search takes, roughly; or why the adapter cannot do it.
pub fn scratch_bytes(search: &Search, method: Method, limits: &Limits) -> Result<usize> {
    let Search { shape, k, candidates, .. } = *search;
    ensure!(shape.queries <= MAX_GROUPS, "a call takes {MAX_GROUPS} queries at most");
    let selects = 8 * capacity(k) < limits.workgroup_bytes as usize;
    ensure!(selects, "the adapter's workgroups have too little memory to select {k}");
    let part_rows = DeviceArray::part_rows(limits, shape.rows, search.row_bytes());
    let part_rows = part_rows.context("a vector exceeds the largest binding")?;
    let parts = shape.rows.div_ceil(part_rows).max(1);
    let (mut minima, mut packed, mut positions) = (0, 0, search.scored_rows());
    if method == Method::Tiled {
        ensure!(parts == 1 || part_rows >= 4, "four vectors exceed the largest binding");
        let block_rows = block_rows(search, part_rows);
        (minima, positions) = (shape.rows.div_ceil(block_rows), k * block_rows);
        packed = Tiling(shape).packed_words();
    }
    let spans = positions.div_ceil(scan_span(search, positions, SCAN_GROUPS));
    let lists = if candidates.is_some() || minima > 0 { spans * parts } else { spans + parts - 1 };
    let buffers = [
        ("the queries", packed.max(shape.queries * shape.dim)),
        ("the candidates", shape.queries * candidates.unwrap_or(0)),
        ("the blocks' least distances", shape.queries * minima),
        ("the lists to merge", shape.queries * k * lists.max(minima.div_ceil(MERGE_SPAN)).max(1)),
    ];
    for (what, words) in buffers {
        ensure!(
            words as u64 * 4 <= limits.binding_bytes,
            "{what} would take {}; the largest binding is {}",
            units::bytes(words as u64 * 4),
            units::bytes(limits.binding_bytes)
        );
    }
    Ok(4 * (packed + buffers[2].1 + 3 * buffers[3].1))
}

/// Records a search that [`scratch_bytes`] allows. The result has one list for each query.
pub fn record(recorder: &mut impl Recorder, call: Call) -> Result<Lists> {
    let mut passes = Passes { recorder, call, flipped: false };
    let scored = call.search.scored_rows();
    match (call.method, call.candidates) {
        (Method::Tiled, _) => {
            let block_rows = block_rows(&call.search, call.vectors.parts()[0].rows);
            let blocks = passes.best_blocks(block_rows)?;
            passes.scan(Picks::Blocks, &blocks.rows, call.search.k * block_rows)
        }
        (_, Some(candidates)) if call.gathered => passes.scan(Picks::Gathered, candidates, scored),
        (_, Some(candidates)) => passes.scan(Picks::Listed, candidates, scored),
        // The kernel binds picks even where it reads none.
        (_, None) => passes.scan(Picks::All, call.queries, scored),
    }
}

/// The entries of `common/best.wgsl`: `k`, a round, and enough more that sorting is rare.
pub fn capacity(k: usize) -> usize {
    (k + THREADS + THREADS / 2).next_power_of_two()
}

/// Balances selecting among the blocks against scanning the best of them again.
fn block_rows(search: &Search, part_rows: usize) -> usize {
    let Shape { rows, dim, .. } = search.shape;
    let balanced = (rows * MINIMUM_COST / (search.k * dim)).isqrt();
    1 << balanced.min(part_rows).clamp(4, TILE_ROWS).ilog2()
}

/// How many of a query's `positions` one workgroup of `scan` takes.
fn scan_span(search: &Search, positions: usize, groups: usize) -> usize {
    let Shape { dim, queries, .. } = search.shape;
    let even = (positions * queries).div_ceil(groups);
    // At worst a round reads a whole row in one thread, and then sorts.
    let most_rounds = MOST_ITERATIONS / (dim.div_ceil(4) + THREADS);
    even.max(LEAST_SCANNED / dim).max(4 * search.k).next_multiple_of(32).min(most_rounds * THREADS)
}

struct Passes<'a, R> {
    recorder: &'a mut R,
    call: Call<'a>,
    /// Each pass writes the pair of buffers that the one before it did not.
    flipped: bool,
}

impl<R: Recorder> Passes<'_, R> {
    fn next_lists(&mut self, lists: usize) -> Result<Lists> {
        self.flipped = !self.flipped;
        let [distances, rows] =
            if self.flipped { ["distances", "rows"] } else { ["other distances", "other rows"] };
        let words = self.call.search.shape.queries * lists * self.call.search.k;
        let distances = self.recorder.scratch(distances, words)?;
        Ok(Lists { distances, rows: self.recorder.scratch(rows, words)? })
    }

    fn measuring(&self, kernel: Kernel) -> Kernel {
        let Search { shape, metric, dtype, .. } = self.call.search;
        kernel
            .define(if dtype == Dtype::F16 { &["half"] } else { &[] })
            .constant("DIM", shape.dim as u32)
            .constant("METRIC", metric as u32)
    }

    fn selecting(&self, kernel: Kernel) -> Kernel {
        kernel.constant("CAPACITY", capacity(self.call.search.k) as u32)
    }

    /// Ends the submit if `rows` more would take it past `most`.
    fn pace(&mut self, recorded: &mut usize, rows: usize, most: usize) -> Result<()> {
        if *recorded > 0 && *recorded + rows > most {
            self.recorder.stream().flush()?;
            *recorded = 0;
        }
        *recorded += rows;
        Ok(())
    }

    /// Each query's `k` blocks of least minimum.
    fn best_blocks(&mut self, block_rows: usize) -> Result<Lists> {
        let Call { search: Search { shape, metric, .. }, vectors, queries, .. } = self.call;
        let (tiling, blocks) = (Tiling(shape), shape.rows.div_ceil(block_rows));
        let packed = tiling.pack(self.recorder, metric, queries)?;
        let minima = self.recorder.scratch("minima", shape.queries * blocks)?;
        let (kernel, mut recorded) = (tiling.kernel(self.measuring(TILED)), 0);
        for part in vectors.parts() {
            let mut bindings =
                vec![("vectors", &part.slice), ("queries", queries), ("minima", &minima)];
            bindings.extend(packed.iter().map(|(name, slice)| (*name, slice)));
            for first_row in (0..part.rows).step_by(tiling.submit_rows()) {
                let rows = tiling.submit_rows().min(part.rows - first_row);
                self.pace(&mut recorded, rows, tiling.submit_rows())?;
                let (first_block, shift) =
                    ((part.first_row + first_row) / block_rows, block_rows.ilog2() as usize);
                let params =
                    [first_row, rows, part.rows, shape.queries, first_block, blocks, shift];
                let groups = Tiling(Shape { rows, ..shape }).groups();
                self.recorder.stream().dispatch(
                    &kernel,
                    &bindings,
                    &params.map(|n| n as u32),
                    groups,
                )?;
            }
        }
        self.merge(&minima, None, blocks)
    }

    /// The nearest of the rows at each query's `positions`.
    fn scan(&mut self, mode: Picks, picks: &Slice, positions: usize) -> Result<Lists> {
        let Call { search, vectors, queries, .. } = self.call;
        let (Search { shape, k, .. }, span) =
            (search, scan_span(&search, positions, self.recorder.stream().full_grid(SCAN_GROUPS)));
        let positions_in = |rows| if mode == Picks::All || rows == 0 { rows } else { positions };
        let spans_in = |rows| positions_in(rows).div_ceil(span).max(1);
        let lists = vectors.parts().iter().map(|part| spans_in(part.rows)).sum();
        let best = self.next_lists(lists)?;
        let kernel = self.selecting(self.measuring(SCAN)).constant("PICKS", mode as u32);
        let submit_spans =
            (direct_submit_rows(shape.dim, shape.queries) / span).clamp(1, MAX_GROUPS);
        let shift = if mode == Picks::Blocks { (positions / k).ilog2() as usize } else { 0 };
        let (mut list, mut recorded) = (0, 0);
        for part in vectors.parts() {
            let bindings = [
                ("vectors", &part.slice),
                ("queries", queries),
                ("picks", picks),
                ("best_distances", &best.distances),
                ("best_rows", &best.rows),
            ];
            for first in (0..spans_in(part.rows)).step_by(submit_spans) {
                let spans = submit_spans.min(spans_in(part.rows) - first);
                self.pace(&mut recorded, spans, submit_spans)?;
                let params = [
                    [0, part.rows, part.rows, shape.queries],
                    [part.first_row, k, positions_in(part.rows), first * span],
                    [span, list, lists, shift],
                ];
                let params = params.map(|counts| counts.map(|count| count as u32));
                self.recorder.stream().dispatch(
                    &kernel,
                    &bindings,
                    &params,
                    [shape.queries, spans],
                )?;
                list += spans;
            }
        }
        if lists == 1 { Ok(best) } else { self.merge(&best.distances, Some(&best.rows), lists * k) }
    }

    /// The `k` least of each query's `entries`. With no `rows`, an entry's row is its place.
    fn merge(&mut self, distances: &Slice, rows: Option<&Slice>, entries: usize) -> Result<Lists> {
        let Search { shape, k, .. } = self.call.search;
        let lists = entries.div_ceil(MERGE_SPAN);
        let best = self.next_lists(lists)?;
        let kernel = self.selecting(MERGE).constant("NUMBERED", rows.is_none().into());
        let bindings = [
            ("distances", distances),
            ("rows", rows.unwrap_or(distances)),
            ("best_distances", &best.distances),
            ("best_rows", &best.rows),
        ];
        let params = [entries, entries.div_ceil(lists), k].map(|count| count as u32);
        self.recorder.stream().dispatch(&kernel, &bindings, &params, [shape.queries, lists])?;
        if lists == 1 { Ok(best) } else { self.merge(&best.distances, Some(&best.rows), lists * k) }
    }
}
