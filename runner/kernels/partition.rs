//! Dealing rows into partitions on all threads, keeping their order within each.

use rayon::prelude::*;

use super::disjoint::Disjoint;
use super::parallel::chunk_len;
use crate::data::prefetch;

/// Beyond this, the lines that are being written no longer fit the cache.
pub const MOST_PARTITIONS: usize = 1 << 10;

type Cursors = [u32; MOST_PARTITIONS];

#[derive(Default)]
pub struct Partitioner {
    bounds: Vec<usize>,
    /// For each chunk of the source, its next place in each partition.
    cursors: Vec<Cursors>,
}

impl Partitioner {
    /// Fills `target` with the `item` of each row and its number, in `count` partitions.
    #[inline(always)]
    pub fn split<S: Copy + Sync, T: Send>(
        &mut self,
        source: &[S],
        target: &mut [T],
        count: usize,
        partition_of: impl Fn(S) -> usize + Copy + Send + Sync,
        item: impl Fn(S, usize) -> T + Copy + Send + Sync,
    ) {
        let chunk = chunk_len(source.len(), 1 << 13);
        self.cursors.resize(source.len().div_ceil(chunk), [0; _]);
        source.par_chunks(chunk).zip(&mut self.cursors).for_each(move |(rows, sizes)| {
            sizes[..count].fill(0);
            if count == 1 {
                sizes[0] = rows.len() as u32;
            } else {
                rows.iter().for_each(|&row| sizes[partition_of(row) % MOST_PARTITIONS] += 1);
            }
        });
        self.lay_out(count);
        let target = &Disjoint::new(target);
        let chunks = source.par_chunks(chunk).zip(&mut self.cursors).enumerate();
        chunks.for_each(move |(index, (rows, cursors))| {
            for (offset, &row) in rows.iter().enumerate() {
                let cursor = &mut cursors[partition_of(row) % MOST_PARTITIONS];
                let at = *cursor as usize;
                *cursor += 1;
                // SAFETY: `lay_out` gave this chunk a place of its own for each of its rows.
                let place = unsafe { target.range(at..at + 1) };
                // There are more streams here than the hardware follows.
                prefetch(place, 64 / size_of::<T>());
                place[0] = item(row, index * chunk + offset);
            }
        });
    }

    /// Where each partition starts, and where the last ends.
    pub fn bounds(&self) -> &[usize] {
        &self.bounds
    }

    /// Turns the chunks' sizes into their cursors.
    fn lay_out(&mut self, count: usize) {
        self.bounds.clear();
        self.bounds.push(0);
        let mut next = 0;
        for partition in 0..count {
            for cursors in &mut self.cursors {
                next += std::mem::replace(&mut cursors[partition], next);
            }
            self.bounds.push(next as usize);
        }
    }
}
