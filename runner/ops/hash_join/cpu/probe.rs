//! Looking keys up on all threads, which append their pairs to one result.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::partition::Entry;
use super::table::Table;
use crate::kernels::disjoint::Disjoint;
use crate::kernels::hash::hash_key;
use crate::kernels::parallel::chunk_len;
use crate::kernels::prefetch::prefetch;

/// Probes that are hashed together, and then looked up.
const BLOCK: usize = 1024;

/// How many probes ahead a bucket is fetched.
const AHEAD: usize = 48;

/// A run of so many rows is written by all threads.
const LONG_RUN: usize = 1 << 15;

/// A row of the probe side, at `index` among them.
pub trait Probe: Copy + Sync {
    fn hash(self) -> u32;
    fn row(self, index: usize) -> u32;
}

impl Probe for u32 {
    #[inline(always)]
    fn hash(self) -> u32 {
        hash_key(self)
    }

    #[inline(always)]
    fn row(self, index: usize) -> u32 {
        index as u32
    }
}

impl Probe for Entry {
    #[inline(always)]
    fn hash(self) -> u32 {
        self.hash
    }

    #[inline(always)]
    fn row(self, _: usize) -> u32 {
        self.row
    }
}

/// Returns the number of pairs. They are all in `room` only if there are no more than it holds.
pub fn probe(table: &Table, probes: &[impl Probe], room: &mut [[u32; 2]]) -> usize {
    let result = Pairs { capacity: room.len(), room: Disjoint::new(room), count: 0.into() };
    let (level, chunk) = (Level::new(), chunk_len(probes.len(), 4 * BLOCK));
    probes.par_chunks(chunk).enumerate().for_each(|(index, probes)| {
        // Hits gather over blocks, so that threads seldom meet at the cursor.
        let (mut hits, mut count) = ([[0; 2]; 2 * BLOCK], 0);
        for (block, probes) in probes.chunks(BLOCK).enumerate() {
            let (first, free) = (index * chunk + block * BLOCK, &mut hits[count..]);
            count += dispatch!(level, simd => look_up(simd, *table, probes, first, free));
            if count > BLOCK {
                result.append(table, &hits[..std::mem::take(&mut count)]);
            }
        }
        result.append(table, &hits[..count]);
    });
    result.count.into_inner()
}

/// Writes the payload and the probe row of each hit, and counts them.
#[simd]
fn look_up<S: Simd, P: Probe>(
    simd: S,
    table: Table,
    probes: &[P],
    first: usize,
    hits: &mut [[u32; 2]],
) -> usize {
    let (mut hashes, mut homes) = ([0; BLOCK], [0; BLOCK + AHEAD]);
    for (hash, probe) in hashes.iter_mut().zip(probes) {
        *hash = probe.hash();
    }
    for (home, &hash) in homes.iter_mut().zip(&hashes[..probes.len()]) {
        *home = table.home(hash);
    }
    for &home in &homes[..AHEAD] {
        prefetch(table.buckets, home as usize);
    }
    let mut count = 0;
    for at in 0..probes.len().min(BLOCK) {
        prefetch(table.buckets, homes[at + AHEAD] as usize);
        let (payload, found) = table.find(simd, hashes[at], homes[at]);
        hits[count] = [payload, probes[at].row(first + at)];
        count += usize::from(found);
    }
    count
}

struct Pairs<'a> {
    room: Disjoint<'a, [u32; 2]>,
    capacity: usize,
    count: AtomicUsize,
}

impl<'a> Pairs<'a> {
    fn append(&self, table: &Table, hits: &[[u32; 2]]) {
        if !table.has_runs {
            if let Some(room) = self.reserve(hits.len()) {
                room.copy_from_slice(hits);
            }
            return;
        }
        let count = hits.iter().map(|[payload, _]| table.rows(payload).len()).sum();
        let Some(mut room) = self.reserve(count) else { return };
        for [payload, probe_row] in hits {
            let rows = table.rows(payload);
            let pairs = room.split_off_mut(..rows.len()).expect("reserved above");
            let pair_up = |(pair, &row): (&mut [u32; 2], &u32)| *pair = [row, *probe_row];
            if rows.len() < LONG_RUN {
                pairs.iter_mut().zip(rows).for_each(pair_up);
            } else {
                pairs.par_iter_mut().zip(rows).with_min_len(LONG_RUN / 4).for_each(pair_up);
            }
        }
    }

    fn reserve(&self, count: usize) -> Option<&'a mut [[u32; 2]]> {
        let start = self.count.fetch_add(count, Relaxed);
        // SAFETY: the cursor hands out each place once.
        (start + count <= self.capacity).then(|| unsafe { self.room.range(start..start + count) })
    }
}
