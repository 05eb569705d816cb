//! Sorting a column's rows by the top bits of their keys' hashes.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::data::Array;
use crate::kernels::disjoint::Disjoint;
use crate::kernels::hash::{hash_key, slot_of};
use crate::kernels::parallel::chunk_len;
use crate::kernels::prefetch::prefetch;

/// Beyond this, the lines that are being written no longer fit the cache.
const MOST_PARTITIONS: usize = 1 << 10;

/// The hash is one to one, so it stands for the key.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    pub hash: u32,
    pub row: u32,
}

#[derive(Default)]
pub struct Partitions {
    entries: Array,
    /// Where each partition starts, and where the last ends.
    bounds: Vec<usize>,
    /// For each chunk of the column, its next place in each partition.
    cursors: Vec<Cursors>,
}

type Cursors = [u32; MOST_PARTITIONS];

impl Partitions {
    /// Makes a power of two of partitions, about as many as `wanted`.
    pub fn split(&mut self, keys: &[u32], wanted: usize) {
        let count = wanted.next_power_of_two().min(MOST_PARTITIONS);
        let chunk = chunk_len(keys.len(), 1 << 13);
        self.cursors.resize(keys.len().div_ceil(chunk), [0; _]);
        keys.par_chunks(chunk).zip(&mut self.cursors).for_each(|(keys, sizes)| {
            measure(keys, &mut sizes[..count]);
        });
        self.lay_out(count);
        let entries = bytemuck::cast_slice_mut(self.entries.reuse_as::<u64>(keys.len()));
        let entries = Disjoint::new(entries);
        let chunks = keys.par_chunks(chunk).zip(&mut self.cursors).enumerate();
        chunks.for_each(|(index, (keys, cursors))| {
            for (offset, &key) in keys.iter().enumerate() {
                let entry = Entry { hash: hash_key(key), row: (index * chunk + offset) as u32 };
                let cursor = &mut cursors[slot_of(entry.hash, count) % MOST_PARTITIONS];
                let at = *cursor as usize;
                *cursor += 1;
                // SAFETY: `lay_out` gave this chunk a place of its own for each of its rows.
                let place = unsafe { entries.range(at..at + 1) };
                // There are more streams here than the hardware follows.
                prefetch(place, 8);
                place[0] = entry;
            }
        });
    }

    pub fn entries(&self) -> &[Entry] {
        self.entries.cast()
    }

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

fn measure(keys: &[u32], sizes: &mut [u32]) {
    if let [only] = sizes {
        *only = keys.len() as u32;
        return;
    }
    sizes.fill(0);
    for &key in keys {
        sizes[slot_of(hash_key(key), sizes.len())] += 1;
    }
}
