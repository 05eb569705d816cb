//! Graphs in compressed sparse row form, and building them on all threads.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use crate::data::{Array, Data};
use crate::kernels::parallel::chunk_len;

/// Few enough that a thread's write positions stay in its cache.
const MOST_BUCKETS: usize = 256;

/// Vertex `v` has an edge to each of `targets[offsets[v]..offsets[v + 1]]`.
#[derive(Clone, Copy)]
pub struct Graph<'a> {
    pub offsets: &'a [u32],
    pub targets: &'a [u32],
}

impl<'a> Graph<'a> {
    pub fn of(inputs: &'a Data) -> Result<Self> {
        Ok(Self { offsets: inputs.slice("offsets")?, targets: inputs.slice("targets")? })
    }

    pub fn vertices(self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn row(self, vertex: usize) -> Range<usize> {
        self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize
    }

    #[inline]
    pub fn degree(self, vertex: usize) -> usize {
        (self.offsets[vertex + 1] - self.offsets[vertex]) as usize
    }

    #[inline]
    pub fn neighbours(self, vertex: usize) -> &'a [u32] {
        &self.targets[self.row(vertex)]
    }
}

/// Edges that can be gone through in pieces.
pub trait Edges: Sync {
    fn count(&self) -> usize;

    /// Calls `visit` with the ends of each edge in `range`.
    fn each(&self, range: Range<usize>, visit: impl FnMut(u32, u32));
}

/// A graph's edges, turned round.
pub struct Reversed<'a>(pub Graph<'a>);

impl Edges for Reversed<'_> {
    fn count(&self) -> usize {
        self.0.targets.len()
    }

    fn each(&self, range: Range<usize>, mut visit: impl FnMut(u32, u32)) {
        let Graph { offsets, targets } = self.0;
        let first = offsets.partition_point(|&offset| offset as usize <= range.start) - 1;
        for vertex in (first..).take_while(|&vertex| (offsets[vertex] as usize) < range.end) {
            let row = self.0.row(vertex);
            for &target in &targets[row.start.max(range.start)..row.end.min(range.end)] {
                visit(target, vertex as u32);
            }
        }
    }
}

/// A graph that owns its memory.
#[derive(Default)]
pub struct Csr {
    pub offsets: Array,
    pub targets: Array,
}

impl Csr {
    pub fn graph(&self) -> Graph<'_> {
        Graph { offsets: self.offsets.cast(), targets: self.targets.cast() }
    }

    /// Becomes the graph of `edges`, whose order each row keeps. They go first to buckets of
    /// neighbouring vertices in `staging`, so that the counting sort stays within the cache.
    pub fn build(&mut self, vertices: usize, edges: &impl Edges, staging: &mut Array) {
        let width = vertices.div_ceil(MOST_BUCKETS).next_power_of_two().max(1 << 10);
        let (staged, sizes) = stage(edges, vertices.div_ceil(width), width.ilog2(), staging);
        let offsets = self.offsets.reuse_as::<u32>(vertices + 1);
        offsets[0] = 0;
        let (mut rest, mut start) = (self.targets.reuse_as::<u32>(staged.len()), 0);
        let mut buckets = Vec::with_capacity(sizes.len());
        for size in sizes {
            buckets.push((start, rest.split_off_mut(..size).expect("the buckets hold every edge")));
            start += size;
        }
        offsets[1..].par_chunks_mut(width).zip(buckets).for_each(|(ends, (start, targets))| {
            sort_bucket(&staged[start..][..targets.len()], width - 1, start, ends, targets);
        });
    }

    /// Drops self-loops, and repeats within rows, which must be sorted.
    pub fn simplify(&mut self) {
        let targets = self.targets.cast_mut::<u32>();
        let (mut start, mut kept) = (0, 0);
        for (vertex, end) in (0..).zip(&mut self.offsets.cast_mut::<u32>()[1..]) {
            let mut last = vertex;
            for edge in start..*end as usize {
                let target = targets[edge];
                targets[kept] = target;
                kept += usize::from(target != last && target != vertex);
                last = target;
            }
            (start, *end) = (*end as usize, kept as u32);
        }
        self.targets.truncate(kept);
    }
}

/// The edges in order of their buckets, and the size of each bucket.
fn stage<'a>(
    edges: &impl Edges,
    buckets: usize,
    shift: u32,
    staging: &'a mut Array,
) -> (&'a [[u32; 2]], Vec<usize>) {
    let chunk = chunk_len(edges.count(), 1 << 14);
    let piece = |index: usize| index * chunk..edges.count().min((index + 1) * chunk);
    let count_piece = |index| {
        let mut counts = [0; MOST_BUCKETS];
        edges.each(piece(index), |from, _| counts[(from >> shift) as usize] += 1);
        counts
    };
    let counts: Vec<[usize; MOST_BUCKETS]> =
        (0..edges.count().div_ceil(chunk)).into_par_iter().map(count_piece).collect();
    let sizes: Vec<usize> =
        (0..buckets).map(|bucket| counts.iter().map(|counts| counts[bucket]).sum()).collect();
    let staged = staging.reuse_as::<u32>(2 * sizes.iter().sum::<usize>()).as_chunks_mut().0;
    let mut rooms: Vec<_> = counts.iter().map(|_| Vec::with_capacity(buckets)).collect();
    let mut rest = &mut *staged;
    for bucket in 0..buckets {
        for (rooms, counts) in rooms.iter_mut().zip(&counts) {
            rooms.push(rest.split_off_mut(..counts[bucket]).expect("counted above").iter_mut());
        }
    }
    rooms.into_par_iter().enumerate().for_each(|(index, mut rooms)| {
        edges.each(piece(index), |from, to| {
            *rooms[(from >> shift) as usize].next().expect("counted above") = [from, to];
        });
    });
    (staged, sizes)
}

/// Fills a bucket's rows, which begin at edge `start`, and sets where each ends.
fn sort_bucket(edges: &[[u32; 2]], mask: usize, start: usize, ends: &mut [u32], rows: &mut [u32]) {
    ends.fill(0);
    for &[from, _] in edges {
        ends[from as usize & mask] += 1;
    }
    let mut next = start as u32;
    for end in ends.iter_mut() {
        (*end, next) = (next, next + *end);
    }
    for &[from, to] in edges {
        let end = &mut ends[from as usize & mask];
        rows[*end as usize - start] = to;
        *end += 1;
    }
}
