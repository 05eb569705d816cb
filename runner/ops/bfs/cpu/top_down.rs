//! The step from a queued frontier to its unreached neighbours.
//!
//! Whether a neighbour is new can seldom be predicted, so neighbours are filtered into a batch
//! with no branch, and the batch is then claimed and recorded, with its misses overlapping.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::{Search, bit_of};
use crate::data::prefetch;
use crate::kernels::parallel::chunk_len;

/// Below this many edges, waking other threads costs more than it saves.
const PARALLEL_EDGES: usize = 1 << 14;

/// The least edges that repay a task.
const TASK_EDGES: usize = 1 << 11;

/// How far along the frontier rows are prefetched.
const AHEAD: usize = 8;

/// Up to this mean degree, one thread does better to branch on each neighbour.
const SPARSE_DEGREE: usize = 4;

const BATCH: usize = 512;

/// Neighbours that were unreached when they were seen.
pub struct Batch {
    vertices: [u32; BATCH],
    len: usize,
    /// Those that leave the vertices claimed so far.
    edges: usize,
}

impl Batch {
    pub fn new() -> Self {
        Self { vertices: [0; BATCH], len: 0, edges: 0 }
    }
}

impl Search<'_> {
    /// Reaches the source, and returns how many edges leave it.
    pub(super) fn begin(&self, source: u32, batch: &mut Batch) -> usize {
        self.filter::<false>(&[source], batch);
        self.finish::<false>(batch)
    }

    /// Follows the frontier's `edges`, and returns how many leave the next frontier.
    pub(super) fn top_down(
        &self,
        frontier: &[AtomicU32],
        edges: usize,
        batch: &mut Batch,
    ) -> usize {
        if edges < PARALLEL_EDGES || rayon::current_num_threads() == 1 {
            return if edges <= SPARSE_DEGREE * frontier.len() {
                self.expand_sparse(frontier)
            } else {
                self.expand::<false>(frontier, batch)
            };
        }
        let tasks = edges.div_ceil(chunk_len(edges, TASK_EDGES));
        let parts = frontier.par_chunks(frontier.len().div_ceil(tasks));
        parts.map(|part| self.expand::<true>(part, &mut Batch::new())).sum()
    }

    #[inline(always)]
    fn rows_of(&self, frontier: &[AtomicU32]) -> impl Iterator<Item = &[u32]> {
        let graph = self.outgoing;
        frontier.iter().enumerate().map(move |(index, vertex)| {
            if let Some(ahead) = frontier.get(index + AHEAD) {
                let first = graph.offsets[ahead.load(Relaxed) as usize] as usize;
                prefetch(graph.targets, first);
                prefetch(graph.targets, first + 16);
            }
            graph.neighbours(vertex.load(Relaxed) as usize)
        })
    }

    /// On one thread. Rows as short as those of roads and meshes do not repay a batch.
    fn expand_sparse(&self, frontier: &[AtomicU32]) -> usize {
        let (reached, queue, mut tail, mut edges) =
            (self.reached, self.queue, self.tail.load(Relaxed), 0);
        for neighbours in self.rows_of(frontier) {
            for &vertex in neighbours {
                let (word, bit) = (&reached[vertex as usize / 64], 1 << (vertex % 64));
                let before = word.load(Relaxed);
                if before & bit == 0 {
                    word.store(before | bit, Relaxed);
                    queue[tail].store(vertex, Relaxed);
                    tail += 1;
                    edges += self.record(vertex as usize);
                }
            }
        }
        self.tail.store(tail, Relaxed);
        edges
    }

    /// `SHARED` says that other threads are at work too.
    fn expand<const SHARED: bool>(&self, frontier: &[AtomicU32], batch: &mut Batch) -> usize {
        for neighbours in self.rows_of(frontier) {
            if SHARED && neighbours.len() >= PARALLEL_EDGES {
                batch.edges += self.expand_hub(neighbours);
            } else {
                self.filter::<SHARED>(neighbours, batch);
            }
        }
        self.finish::<SHARED>(batch)
    }

    fn expand_hub(&self, neighbours: &[u32]) -> usize {
        let expand_part = |part| {
            let batch = &mut Batch::new();
            self.filter::<true>(part, batch);
            self.finish::<true>(batch)
        };
        neighbours.par_chunks(chunk_len(neighbours.len(), TASK_EDGES)).map(expand_part).sum()
    }

    #[inline(always)]
    fn filter<const SHARED: bool>(&self, neighbours: &[u32], batch: &mut Batch) {
        let reached = self.reached;
        for run in neighbours.chunks(BATCH / 2) {
            if batch.len > BATCH / 2 {
                self.claim::<SHARED>(batch);
            }
            let mut len = batch.len;
            for &neighbour in run {
                batch.vertices[len % BATCH] = neighbour;
                len += 1 - bit_of(reached, neighbour) as usize;
            }
            batch.len = len;
        }
    }

    /// Empties the batch, and queues those of its vertices that nothing has reached since.
    fn claim<const SHARED: bool>(&self, batch: &mut Batch) {
        let (reached, mut claimed) = (self.reached, 0);
        for index in 0..std::mem::take(&mut batch.len) {
            let vertex = batch.vertices[index];
            let (word, bit) = (&reached[vertex as usize / 64], 1 << (vertex % 64));
            let before = word.load(Relaxed);
            let fresh = if SHARED {
                before & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0
            } else {
                word.store(before | bit, Relaxed);
                before & bit == 0
            };
            batch.vertices[claimed % BATCH] = vertex;
            claimed += usize::from(fresh);
        }
        let mut edges = 0;
        for (place, &vertex) in self.reserve(claimed).iter().zip(&batch.vertices) {
            place.store(vertex, Relaxed);
            edges += self.record(vertex as usize);
        }
        batch.edges += edges;
    }

    fn finish<const SHARED: bool>(&self, batch: &mut Batch) -> usize {
        self.claim::<SHARED>(batch);
        std::mem::take(&mut batch.edges)
    }
}
