//! `wand` on the CPU. Threads take whole queries, or ranges of documents if queries are few.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use super::block_max::{self, BlockBounds};
use super::{Index, SLACK, max_score, needs_all, queries};
use crate::data::Dtype;
use crate::kernels::neighbours::NO_ROW;
use crate::kernels::neighbours::best::{Best, Entry};
use crate::model::{Case, Cost};
use crate::op::{CpuCx, CpuVariant, Needs, Operator, Skip};

/// The fewest documents that repay a task.
const TASK_DOCUMENTS: usize = 1 << 15;

/// A cursor's document once its list has ended.
pub const END: u32 = u32::MAX;

pub fn register(op: &mut Operator) {
    op.cpu("block_max", "WAND, with a bound for each block of postings", Search::BlockMax);
    op.cpu(
        "max_score",
        "Adds up the essential lists in windows, then probes the rest",
        Search::MaxScore,
    );
}

/// A place in a term's postings.
pub struct Cursor<'a> {
    index: &'a Index<'a>,
    pub at: usize,
    pub end: usize,
    pub document: u32,
    pub bound: f32,
}

impl<'a> Cursor<'a> {
    fn new(index: &'a Index<'a>, term: u32, range: &Range<u32>) -> Self {
        let postings = index.postings(term);
        let [at, end] = [range.start, range.end].map(|bound| match bound {
            0 => postings.start,
            END => postings.end,
            _ => {
                postings.start + index.documents[postings.clone()].partition_point(|&it| it < bound)
            }
        });
        let mut cursor = Self { index, at, end, document: END, bound: index.bounds[term as usize] };
        cursor.move_to(at);
        cursor
    }

    #[inline(always)]
    pub fn score(&self) -> f32 {
        self.index.scores[self.at]
    }

    /// The documents and scores from here on.
    #[inline(always)]
    pub fn rest(&self) -> (&'a [u32], &'a [f32]) {
        (&self.index.documents[self.at..self.end], &self.index.scores[self.at..self.end])
    }

    #[inline(always)]
    pub fn move_to(&mut self, at: usize) {
        (self.at, self.document) = (at, if at < self.end { self.index.documents[at] } else { END });
    }

    /// To the first document from `target` on.
    #[inline(always)]
    pub fn seek(&mut self, target: u32) {
        const NEAR: usize = 16;
        let (rest, mut reach) = (self.rest().0, NEAR);
        if let Some(near) = rest.first_chunk::<NEAR>().filter(|near| near[NEAR - 1] >= target) {
            return self
                .move_to(self.at + near.iter().map(|&it| usize::from(it < target)).sum::<usize>());
        }
        while rest.get(reach).is_some_and(|&document| document < target) {
            reach *= 4;
        }
        self.move_to(self.at + rest[..rest.len().min(reach)].partition_point(|&it| it < target));
    }
}

/// The best documents so far.
pub struct Top {
    best: Best,
    k: usize,
    /// No bound up to this can reach them.
    pub bar: f32,
}

impl Top {
    #[inline(always)]
    pub fn offer(&mut self, document: u32, score: f32) {
        if score > self.bar {
            // The bar decides how much is skipped, so it is raised sooner than a full list would.
            self.best.entries.push(Entry::new(-score, document));
            if self.best.entries.len() > self.k + self.k / 4 {
                self.best.cut(self.k);
                self.bar = -self.best.bar / SLACK;
            }
        }
    }
}

enum Search {
    BlockMax,
    MaxScore,
}

impl CpuVariant for Search {
    type Prepared = BlockBounds;
    type Scratch = ();

    fn needs(&self, _: &Case, cost: &Cost) -> Result<Needs, Skip> {
        Ok(Needs {
            prepares: matches!(self, Self::BlockMax),
            ..Needs::memory(cost.stored_bytes as usize / 64)
        })
    }

    fn prepare(&self, cx: &mut CpuCx, blocks: &mut BlockBounds) -> Result<()> {
        Index::of(cx.inputs).map(|index| blocks.build(&index))
    }

    fn call(&self, cx: &mut CpuCx, blocks: &BlockBounds, (): &mut ()) -> Result<()> {
        let (index, queries, needs_all) =
            (Index::of(cx.inputs)?, queries(cx.inputs)?, needs_all(cx.case)?);
        let (size, k) = (cx.case.count("size")?, cx.case.count("k")?);
        let ranges =
            (rayon::current_num_threads() / queries.len()).min(size / TASK_DOCUMENTS).max(1);
        let bound =
            |range: usize| if range == ranges { END } else { (range * size / ranges) as u32 };
        let search = |terms: &[u32], range: usize| {
            let range = bound(range)..bound(range + 1);
            let mut cursors: Vec<_> =
                terms.iter().map(|&term| Cursor::new(&index, term, &range)).collect();
            let mut top = Top { best: Best::default(), k, bar: 0.0 };
            match self {
                _ if cursors.is_empty() => {}
                Self::BlockMax => block_max::search(&mut cursors, blocks, needs_all, &mut top),
                Self::MaxScore => max_score::search(&mut cursors, needs_all, &mut top),
            }
            top.best.entries
        };
        let [rows, distances] = cx.out.rooms([
            ("rows", Dtype::U32, k * queries.len()),
            ("distances", Dtype::F32, k * queries.len()),
        ]);
        let lists = rows
            .cast_mut::<u32>()
            .par_chunks_mut(k)
            .zip(distances.cast_mut::<f32>().par_chunks_mut(k));
        lists.zip(queries).with_max_len(1).for_each(|((rows, distances), terms)| {
            let mut entries: Vec<_> =
                (0..ranges).into_par_iter().flat_map_iter(|range| search(terms, range)).collect();
            entries.sort_unstable();
            entries.resize(k, Entry::new(f32::MAX, NO_ROW));
            for (at, entry) in entries.into_iter().enumerate() {
                (rows[at], distances[at]) = (entry.row(), entry.distance());
            }
        });
        Ok(())
    }
}
