//! Looking keys up on all threads, which append their pairs to one result.

use std::iter::zip;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::kernels::disjoint::Disjoint;
use crate::kernels::hash::hash_key;
use crate::kernels::hash_table::cpu::{ABSENT, BLOCK, Table};
use crate::kernels::hash_table::partition::Entry;
use crate::kernels::parallel::chunk_len;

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
        let mut hits = Hits { payloads: [0; _], rows: [0; _], count: 0 };
        for (block, probes) in probes.chunks(BLOCK).enumerate() {
            let first = index * chunk + block * BLOCK;
            dispatch!(level, simd => probe_block(simd, table, probes, first, &mut hits));
            if hits.count > BLOCK {
                result.drain(table, &mut hits);
            }
        }
        result.drain(table, &mut hits);
    });
    result.count.into_inner()
}

/// The payloads that probes found, and those probes' rows.
struct Hits {
    payloads: [u32; 2 * BLOCK],
    rows: [u32; 2 * BLOCK],
    count: usize,
}

/// Each step is a tight loop of its own, and none branches on whether a key is found.
#[simd]
fn probe_block<S: Simd, P: Probe>(
    simd: S,
    table: &Table,
    probes: &[P],
    first: usize,
    hits: &mut Hits,
) {
    let (mut hashes, mut rows, mut payloads) = ([0; BLOCK], [0; BLOCK], [ABSENT; BLOCK]);
    let len = probes.len().min(BLOCK);
    for at in 0..len {
        (hashes[at], rows[at]) = (probes[at].hash(), probes[at].row(first + at));
    }
    table.look_up(simd, &hashes[..len], &mut payloads);
    let (lanes, mut count) = (S::u32s::LEN, hits.count);
    for (payloads, rows) in zip(payloads.chunks_exact(lanes), rows.chunks_exact(lanes)) {
        let (payloads, rows) =
            (S::u32s::from_slice(simd, payloads), S::u32s::from_slice(simd, rows));
        let found = payloads.simd_ne(ABSENT);
        payloads.compress(found).store_slice(&mut hits.payloads[count..count + lanes]);
        rows.compress(found).store_slice(&mut hits.rows[count..count + lanes]);
        count += found.to_bitmask().count_ones() as usize;
    }
    hits.count = count;
}

struct Pairs<'a> {
    room: Disjoint<'a, [u32; 2]>,
    capacity: usize,
    count: AtomicUsize,
}

impl<'a> Pairs<'a> {
    fn drain(&self, table: &Table, hits: &mut Hits) {
        let count = std::mem::take(&mut hits.count);
        let (payloads, rows) = (&hits.payloads[..count], &hits.rows[..count]);
        if table.has_runs {
            self.append_runs(table, payloads, rows);
        } else if let Some(room) = self.reserve(count) {
            for at in 0..count {
                room[at] = [payloads[at], rows[at]];
            }
        }
    }

    fn append_runs(&self, table: &Table, payloads: &[u32], probe_rows: &[u32]) {
        let count = payloads.iter().map(|payload| table.rows(payload).len()).sum();
        let Some(mut room) = self.reserve(count) else { return };
        for (payload, probe_row) in zip(payloads, probe_rows) {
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
