//! `bfs` on the CPU: Beamer's direction-optimizing search. Memory latency is the limit.

mod bottom_up;
mod top_down;

use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use rayon::prelude::*;

use super::csr::{Csr, Graph, Reversed};
use super::oracle::UNREACHED;
use super::stored_edges;
use crate::data::Array;
use crate::kernels::parallel::chunk_len;
use crate::model::{Case, Cost};
use crate::op::{CpuCx, CpuVariant, Needs, Skip};
use top_down::Batch;

pub struct DirectionOptimizing;

#[derive(Default)]
pub struct Reverse {
    graph: Csr,
    staging: Array,
}

#[derive(Default)]
pub struct Scratch {
    queue: Array,
    bitmaps: Array,
}

impl CpuVariant for DirectionOptimizing {
    type Prepared = Reverse;
    type Scratch = Scratch;

    fn needs(&self, case: &Case, cost: &Cost) -> Result<Needs, Skip> {
        let (vertices, prepares) = (case.count("size")?, case.flag("directed")?);
        let reverse = if prepares { 4 * vertices + 12 * stored_edges(case, cost)? } else { 0 };
        Ok(Needs { prepares, ..Needs::memory(4 * vertices + vertices / 4 + reverse) })
    }

    fn prepare(&self, cx: &mut CpuCx, reverse: &mut Reverse) -> Result<()> {
        let graph = Graph::of(cx.inputs)?;
        reverse.graph.build(graph.vertices(), &Reversed(graph), &mut reverse.staging);
        Ok(())
    }

    fn call(&self, cx: &mut CpuCx, reverse: &Reverse, scratch: &mut Scratch) -> Result<()> {
        let outgoing = Graph::of(cx.inputs)?;
        let incoming = if cx.case.flag("directed")? { reverse.graph.graph() } else { outgoing };
        let depths = cx.out.room("depths", outgoing.vertices());
        Search::new(outgoing, incoming, depths, scratch).run(cx.inputs.scalar("source")?);
        Ok(())
    }
}

struct Search<'a> {
    outgoing: Graph<'a>,
    incoming: Graph<'a>,
    depths: &'a [AtomicU32],
    /// The depth of the vertices now being found.
    depth: u32,
    /// Frontiers, one after another up to `tail`. No vertex is in it twice.
    queue: &'a [AtomicU32],
    tail: AtomicUsize,
    reached: &'a [AtomicU64],
    /// After a bottom-up step, `reached` as that step found it.
    spare: &'a [AtomicU64],
}

impl<'a> Search<'a> {
    fn new(
        outgoing: Graph<'a>,
        incoming: Graph<'a>,
        depths: &'a mut [u32],
        scratch: &'a mut Scratch,
    ) -> Self {
        let (vertices, words) = (depths.len(), depths.len().div_ceil(64));
        depths.par_chunks_mut(chunk_len(vertices, 1 << 17)).for_each(|part| part.fill(UNREACHED));
        let bitmaps = scratch.bitmaps.reuse_as::<u64>(2 * words);
        bitmaps[..words].fill(0);
        // Bits beyond the last vertex count as reached, so that no step looks at them.
        bitmaps[words - 1] = u64::MAX << 1 << ((vertices - 1) % 64);
        let (reached, spare) = shared_words(bitmaps).split_at(words);
        let (depths, queue) = (shared(depths), shared(scratch.queue.reuse_as(vertices)));
        Self { outgoing, incoming, depths, depth: 0, queue, tail: 0.into(), reached, spare }
    }

    fn run(mut self, source: u32) {
        let mut batch = Batch::new();
        let mut edges = self.begin(source, &mut batch);
        let (mut unexplored, mut head, mut queued) = (self.outgoing.targets.len(), 0, true);
        while edges > 0 {
            unexplored -= edges;
            let bottom_up = edges > bottom_up_probes(self.depths.len(), edges, unexplored);
            if !bottom_up && !queued {
                self.queue_frontier();
            }
            let frontier = &self.queue[head..*self.tail.get_mut()];
            head += frontier.len();
            self.depth += 1;
            edges = if bottom_up {
                self.bottom_up()
            } else {
                self.top_down(frontier, edges, &mut batch)
            };
            queued = !bottom_up;
        }
    }

    /// Gives a newly reached vertex its depth, and returns how many edges leave it.
    #[inline]
    fn record(&self, vertex: usize) -> usize {
        self.depths[vertex].store(self.depth, Relaxed);
        self.outgoing.degree(vertex)
    }

    /// The next `count` places in the queue.
    #[inline]
    fn reserve(&self, count: usize) -> &[AtomicU32] {
        &self.queue[self.tail.fetch_add(count, Relaxed)..][..count]
    }
}

/// About how many edges a bottom-up step would read. A row has a hit after `unexplored / edges` of
/// them, unless it ends first, and going through the bitmap costs a little too.
fn bottom_up_probes(vertices: usize, edges: usize, unexplored: usize) -> usize {
    let probes = if edges > vertices { unexplored * vertices / edges } else { unexplored };
    probes + vertices / 16
}

/// 1 if the vertex's bit is set, else 0.
#[inline]
fn bit_of(bitmap: &[AtomicU64], vertex: u32) -> u64 {
    bitmap[vertex as usize / 64].load(Relaxed) >> (vertex % 64) & 1
}

fn shared(values: &mut [u32]) -> &[AtomicU32] {
    // SAFETY: the two types have one layout, and the borrow keeps all other access out.
    unsafe { &*(std::ptr::from_mut(values) as *const [AtomicU32]) }
}

fn shared_words(values: &mut [u64]) -> &[AtomicU64] {
    assert!(values.as_ptr().cast::<AtomicU64>().is_aligned());
    // SAFETY: as in `shared`, with the alignment checked above.
    unsafe { &*(std::ptr::from_mut(values) as *const [AtomicU64]) }
}
