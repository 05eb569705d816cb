//! Nearest neighbours on the CPU.
//!
//! Threads take tasks, each a span of rows against a group of queries, and keep their own best
//! for every query. A block's distances are tested while they are in the first cache, and then
//! forgotten. At the end the threads' lists are merged.

use std::iter::zip;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::best::{Best, Entry};
use super::{Method, NO_ROW, Search, rows};
use crate::data::{Array, Dtype};
use crate::kernels::distance::tiled::{BLOCK_ROWS, Panels};
use crate::kernels::distance::{Metric, Shape, direct, inverse_length};
use crate::kernels::parallel::{chunk_len, together};

/// Lanes in the widest register.
const MOST_LANES: usize = 16;

/// Vectors of up to this many components in all stay in a cache, for each group to read again.
const CACHED_COMPONENTS: usize = 1 << 21;

/// Up to here, filling the lists costs more than the distances, so threads share out the queries.
const FEW_ROWS: usize = 1 << 12;

/// Entries whose merging repays another thread.
const LEAST_MERGED: usize = 1 << 12;

/// One call's inputs, which `search` describes.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub search: Search,
    pub method: Method,
    pub vectors: &'a Array,
    pub queries: &'a [f32],
    pub candidates: Option<&'a [u32]>,
}

/// Memory that calls reuse.
#[derive(Default)]
pub struct Scratch {
    unit_queries: Vec<f32>,
    workers: Vec<Worker>,
    mergers: Vec<Merger>,
}

/// Aligned, so that threads share no cache line.
#[derive(Default)]
#[repr(align(128))]
struct Worker {
    /// One for each query.
    best: Vec<Best>,
    /// The bars of a group's queries, repeated until a register can be loaded from any of them.
    bars: Vec<f32>,
    panels: Panels,
    rows: Array,
    centered: Array,
    distances: Array,
}

#[derive(Default)]
#[repr(align(128))]
struct Merger {
    best: Best,
    vector: Vec<f32>,
}

impl Scratch {
    /// Roughly the most that it grows to.
    pub fn bytes(search: &Search, threads: usize) -> usize {
        let Shape { dim, queries, .. } = search.shape;
        threads * (queries * (search.k * 32 + 64) + 4 * Panels::len(dim, queries.min(256) + 72))
    }
}

/// Fills `rows` and `distances`, on at most `threads` of the current pool's.
pub fn run(
    call: Call,
    threads: usize,
    scratch: &mut Scratch,
    rows: &mut [u32],
    distances: &mut [f32],
) {
    let Scratch { unit_queries, workers, mergers } = scratch;
    let Search { shape, k, metric, .. } = call.search;
    if metric == Metric::Cosine {
        unit_queries.clear();
        for query in call.queries.chunks_exact(shape.dim) {
            let scale = inverse_length(query.iter().map(|value| value * value).sum());
            unit_queries.extend(query.iter().map(|value| value * scale));
        }
    }
    let call = if metric == Metric::Cosine { Call { queries: unit_queries, ..call } } else { call };

    let (group, scored) = (call.group_queries(threads), call.search.scored_rows());
    let all_rows = scored * shape.queries.div_ceil(group);
    let one_task_each = if shape.rows <= FEW_ROWS { all_rows / threads } else { 0 };
    let least = Shape { queries: group, ..shape }.least_task_rows().max(one_task_each);
    let span = chunk_len(all_rows, least);
    let (spans, next) = (scored.div_ceil(span), AtomicUsize::new(0));
    let workers = first(workers, all_rows.div_ceil(span).clamp(1, threads));
    together(workers.iter_mut(), |worker| {
        first(&mut worker.best, shape.queries).iter_mut().for_each(Best::clear);
        let mut packed = None;
        loop {
            let task = next.fetch_add(1, Ordering::Relaxed);
            if task >= spans * shape.queries.div_ceil(group) {
                break;
            }
            let (query, start) = (task / spans * group, task % spans * span);
            let queries = query..shape.queries.min(query + group);
            if call.method == Method::Tiled && packed.replace(query) != Some(query) {
                worker.panels.pack(metric, shape.dim, call.components(&queries));
            }
            worker.measure(&call, queries, start..scored.min(start + span));
        }
    });

    let entries = shape.queries * k * (workers.len() + 4);
    let share = shape.queries.div_ceil((entries / LEAST_MERGED).clamp(1, threads));
    let outputs = zip(rows.chunks_mut(share * k), distances.chunks_mut(share * k));
    let mergers = first(mergers, outputs.len());
    together(zip(mergers, outputs).enumerate(), |(index, (merger, (rows, distances)))| {
        let outputs = zip(rows.chunks_mut(k), distances.chunks_mut(k));
        for (query, (rows, distances)) in zip(index * share.., outputs) {
            merger.merge(&call, workers, query);
            let entries = merger.best.entries.iter().copied();
            let padded = entries.chain(std::iter::repeat(Entry::new(f32::MAX, NO_ROW)));
            for ((row, distance), entry) in zip(zip(rows, distances), padded) {
                (*row, *distance) = (entry.row(), entry.distance());
            }
        }
    });
}

/// The first `count` items, made if they are new.
fn first<T: Default>(items: &mut Vec<T>, count: usize) -> &mut [T] {
    items.resize_with(count.max(items.len()), T::default);
    &mut items[..count]
}

impl Call<'_> {
    /// The queries of a task. Small groups give threads fewer lists to fill and merge, and large
    /// ones read the vectors fewer times.
    fn group_queries(&self, threads: usize) -> usize {
        let Shape { rows, dim, queries } = self.search.shape;
        queries.min(match self.candidates {
            Some(_) => 1,
            None if rows <= FEW_ROWS => {
                queries.div_ceil(threads).next_multiple_of(MOST_LANES).min(64)
            }
            None if rows * dim <= CACHED_COMPONENTS => 64,
            None => 256,
        })
    }

    /// The rows that are measured together. Copies are small, so that the next arrive meanwhile.
    fn block_rows(&self) -> usize {
        let copies = self.candidates.is_some() || self.search.dtype != Dtype::F32;
        match self.method {
            Method::Tiled => BLOCK_ROWS,
            Method::Scan if copies => {
                (2048 / self.search.shape.dim).clamp(1, 256).next_multiple_of(4)
            }
            Method::Scan => 256,
        }
    }

    fn components(&self, queries: &Range<usize>) -> &[f32] {
        let dim = self.search.shape.dim;
        &self.queries[queries.start * dim..queries.end * dim]
    }
}

impl Worker {
    /// Offers each query the rows at these places, among the vectors or among its candidates.
    fn measure(&mut self, call: &Call, queries: Range<usize>, places: Range<usize>) {
        let (Search { shape: Shape { dim, .. }, metric, k, .. }, count) =
            (call.search, queries.len());
        let (components, block_rows) = (call.components(&queries), call.block_rows());
        let list = call.candidates.map(|all| &all[queries.start * call.search.scored_rows()..]);
        let best = &mut self.best[queries];
        self.bars.clear();
        self.bars.extend(best.iter().map(|best| best.bar));
        (0..MOST_LANES).for_each(|at| self.bars.push(self.bars[at]));
        let room = self.rows.reuse_as(block_rows * dim);
        let centered = self.centered.reuse_as(Panels::room_len(dim));
        let distances = self.distances.reuse_as(block_rows * count + MOST_LANES);

        for start in places.clone().step_by(block_rows) {
            let height = block_rows.min(places.end - start);
            let list = list.map(|list| &list[start..]);
            let vectors = match list {
                Some(list) => rows::listed(call.vectors, list, height, room),
                None => rows::consecutive(call.vectors, start..start + height, room),
            };
            let out = &mut distances[..height * count];
            match call.method {
                Method::Scan => direct::distances(metric, vectors, components, dim, out),
                Method::Tiled => self.panels.distances(vectors, components, centered, out),
            }
            let block = Block { distances, height, start, list };
            dispatch!(Level::new(), simd => select(simd, &block, k, best, &mut self.bars));
        }
    }
}

struct Block<'a> {
    /// A line for each row, and then room for a register.
    distances: &'a [f32],
    height: usize,
    start: usize,
    list: Option<&'a [u32]>,
}

/// Offers the distances that are within their queries' bars.
#[simd]
fn select<S: Simd>(simd: S, block: &Block, k: usize, best: &mut [Best], bars: &mut [f32]) {
    let (lanes, count) = (S::f32s::LEN, best.len());
    let (len, advance, mut offset) = (block.height * count, lanes % count, 0);
    for start in (0..len).step_by(lanes) {
        let distances = S::f32s::from_slice(simd, &block.distances[start..][..lanes]);
        let within = distances.simd_le(S::f32s::from_slice(simd, &bars[offset..][..lanes]));
        let mut passed = if within.any_true() { within.to_bitmask() } else { 0 };
        while passed != 0 {
            let at = start + passed.trailing_zeros() as usize;
            passed &= passed - 1;
            let (place, query) = (at / count, at % count);
            if at >= len {
                break;
            }
            let row = block.list.map_or((block.start + place) as u32, |list| list[place]);
            if row != NO_ROW && best[query].offer(Entry::new(block.distances[at], row), k) {
                bars[query..].iter_mut().step_by(count).for_each(|bar| *bar = best[query].bar);
            }
        }
        offset += advance;
        offset -= if offset >= count { count } else { 0 };
    }
}

impl Merger {
    /// Leaves a query's neighbours in `best`, in order.
    fn merge(&mut self, call: &Call, workers: &[Worker], query: usize) {
        let Search { shape: Shape { dim, .. }, metric, k, .. } = call.search;
        let lists = workers.iter().map(|worker| &worker.best[query]);
        let bar = lists.clone().map(|best| best.bar).fold(f32::MAX, f32::min);
        self.best.clear();
        let entries = lists.flat_map(|best| &best.entries);
        self.best.entries.extend(entries.filter(|entry| entry.distance() <= bar));
        self.best.cut(k);
        if call.method == Method::Tiled && metric == Metric::L2 {
            // Differences keep the digits that products lose, and so the ties.
            let (query, room) =
                (call.components(&(query..query + 1)), first(&mut self.vector, dim));
            for entry in &mut self.best.entries {
                let (row, distance) = (entry.row() as usize, &mut [0.0]);
                let vector = rows::consecutive(call.vectors, row..row + 1, room);
                direct::distances(metric, vector, query, dim, distance);
                *entry = Entry::new(distance[0], entry.row());
            }
        }
        self.best.entries.sort_unstable();
    }
}
