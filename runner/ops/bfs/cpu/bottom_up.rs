//! The step in which each unreached vertex looks for a reached neighbour.
//!
//! Any such neighbour is in the frontier, so one bitmap serves as both. Nearly every row is a
//! cache miss, so rows are listed and prefetched a block at a time, and then probed in rounds
//! that keep the misses without a branch.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::{Search, bit_of};
use crate::data::prefetch;
use crate::kernels::parallel::chunk_len;

/// Rows that are probed together, and stay in the first-level cache meanwhile.
const BLOCK: usize = 256;

/// After these, the rows that are left are read to their first hit or their end.
const ROUNDS: usize = 4;

/// The least bitmap words that repay a task.
const TASK_WORDS: usize = 64;

/// What is left to probe of an unreached vertex's row.
#[derive(Clone, Copy, Default)]
struct Row {
    vertex: u32,
    next: u32,
    end: u32,
}

impl Search<'_> {
    /// Returns how many edges leave the next frontier.
    pub(super) fn bottom_up(&mut self) -> usize {
        std::mem::swap(&mut self.reached, &mut self.spare);
        self.word_ranges(TASK_WORDS).map(|words| self.pull(words)).sum()
    }

    /// Queues the vertices that the last bottom-up step found.
    pub(super) fn queue_frontier(&self) {
        let found = |word: usize| self.reached[word].load(Relaxed) ^ self.spare[word].load(Relaxed);
        self.word_ranges(64 * TASK_WORDS).for_each(|words| {
            let count = words.clone().map(|word| found(word).count_ones() as usize).sum();
            let vertices = words.flat_map(|word| vertices_in(word, found(word)));
            for (place, vertex) in self.reserve(count).iter().zip(vertices) {
                place.store(vertex as u32, Relaxed);
            }
        });
    }

    fn word_ranges(&self, least: usize) -> impl ParallelIterator<Item = Range<usize>> {
        let (words, chunk) = (self.reached.len(), chunk_len(self.reached.len(), least));
        (0..words).into_par_iter().step_by(chunk).map(move |first| first..words.min(first + chunk))
    }

    /// Writes these words of `reached`, which no other thread touches.
    fn pull(&self, words: Range<usize>) -> usize {
        let (incoming, outgoing) = (self.incoming, self.outgoing);
        let (mut rows, mut len, mut edges) = ([Row::default(); BLOCK], 0, 0);
        for word in words {
            let mut settled = self.spare[word].load(Relaxed);
            for vertex in vertices_in(word, !settled) {
                let (next, end) = (incoming.offsets[vertex], incoming.offsets[vertex + 1]);
                prefetch(incoming.targets, next as usize);
                rows[len % BLOCK] = Row { vertex: vertex as u32, next, end };
                len += usize::from(next < end);
                // With no edges either way, it can pass for reached and be skipped from now on.
                settled |=
                    u64::from((next == end) & (outgoing.degree(vertex) == 0)) << (vertex % 64);
            }
            self.reached[word].store(settled, Relaxed);
            if len > BLOCK - 64 {
                edges += self.probe(&mut rows, std::mem::take(&mut len));
            }
        }
        edges + self.probe(&mut rows, len)
    }

    /// Reaches those of the first `len` rows that have a reached neighbour.
    fn probe(&self, rows: &mut [Row; BLOCK], mut len: usize) -> usize {
        let (targets, before) = (self.incoming.targets, self.spare);
        let (mut found, mut hits) = ([0; BLOCK], 0);
        for _ in 0..ROUNDS {
            for index in 0..std::mem::take(&mut len) {
                let Row { vertex, next, end } = rows[index % BLOCK];
                let second = (next + 1).min(end - 1);
                let hit = bit_of(before, targets[next as usize])
                    | bit_of(before, targets[second as usize]);
                found[hits % BLOCK] = vertex;
                hits += hit as usize;
                rows[len % BLOCK] = Row { vertex, next: second + 1, end };
                len += usize::from((hit == 0) & (second + 1 < end));
            }
        }
        for row in &rows[..len] {
            let rest = &targets[row.next as usize..row.end as usize];
            found[hits % BLOCK] = row.vertex;
            hits += usize::from(rest.iter().any(|&neighbour| bit_of(before, neighbour) == 1));
        }
        let reach = |&vertex: &u32| {
            let word = &self.reached[vertex as usize / 64];
            word.store(word.load(Relaxed) | 1 << (vertex % 64), Relaxed);
            self.record(vertex as usize)
        };
        found[..hits].iter().map(reach).sum()
    }
}

/// The vertices that `bits` name, as a bitmap's word number `word`.
fn vertices_in(word: usize, mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let vertex = (bits != 0).then(|| word * 64 + bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        vertex
    })
}
