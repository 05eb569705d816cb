//! Sorting a column's rows by the top bits of their keys' hashes.

use bytemuck::{Pod, Zeroable};

use crate::data::Array;
use crate::kernels::hash::{hash_key, slot_of};
use crate::kernels::partition::{MOST_PARTITIONS, Partitioner};

/// Rows whose buckets fit a core's own cache, with room to spare for what streams past.
pub const CACHED_ROWS: usize = 1 << 14;

/// The fewest build rows that repay a task.
const TASK_ROWS: usize = 1 << 11;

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
    partitioner: Partitioner,
}

impl Partitions {
    /// Makes a power of two of partitions, about as many as `wanted`.
    pub fn split(&mut self, keys: &[u32], wanted: usize) {
        let count = wanted.next_power_of_two().min(MOST_PARTITIONS);
        self.partitioner.split(
            keys,
            bytemuck::cast_slice_mut(self.entries.reuse_as::<u64>(keys.len())),
            count,
            move |key| slot_of(hash_key(key), count),
            |key, row| Entry { hash: hash_key(key), row: row as u32 },
        );
    }

    /// Makes enough of them to build a table in the cache, on all threads.
    pub fn split_for_table(&mut self, keys: &[u32]) {
        let threads = rayon::current_num_threads();
        let tasks = if threads > 1 { (4 * threads).min(keys.len() / TASK_ROWS) } else { 1 };
        self.split(keys, keys.len().div_ceil(CACHED_ROWS).max(tasks));
    }

    pub fn entries(&self) -> &[Entry] {
        self.entries.cast()
    }

    pub fn bounds(&self) -> &[usize] {
        self.partitioner.bounds()
    }
}
