//! A table with a cache line to a bucket, searched by one vector compare.
//!
//! Each partition has buckets of its own, enough for its rows, so one thread builds it in its
//! cache, without atomics. A key has one slot however many rows share it.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, prelude::*, u32x8};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::partition::{Entry, Partitions};
use crate::data::{Array, prefetch};
use crate::kernels::disjoint::Disjoint;
use crate::kernels::hash::slot_of;

const SLOTS: usize = 7;

/// Probes that are hashed together, and then looked up.
pub const BLOCK: usize = 1024;

/// How many probes ahead a bucket is fetched.
const AHEAD: usize = 48;

/// A payload is a row, or this flag with the place in `runs` of a count followed by as many rows.
const RUN: u32 = 1 << 31;

/// In place of a payload: the key is not in the table.
pub const ABSENT: u32 = u32::MAX;

/// In place of a payload: some key found this bucket full, so the search goes on in the next.
const PASSED: u32 = u32::MAX - 1;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Bucket {
    /// The last is the number of slots in use.
    hashes: [u32; SLOTS + 1],
    /// Empty slots have `ABSENT`, which leaves every hash free for use. The last is what a search
    /// gives if no slot matches: `ABSENT` or `PASSED`.
    payloads: [u32; SLOTS + 1],
}

impl Bucket {
    const EMPTY: Self = Self { hashes: [0; _], payloads: [ABSENT; _] };

    #[inline(always)]
    fn payload<S: Simd>(&self, simd: S, hash: u32) -> u32 {
        self.payloads[self.slot(simd, hash)]
    }

    #[inline(always)]
    fn slot<S: Simd>(&self, simd: S, hash: u32) -> usize {
        let equal = u32x8::from_slice(simd, &self.hashes).simd_eq(hash).to_bitmask() as u32;
        (equal | 1 << SLOTS).trailing_zeros() as usize
    }
}

/// Where a partition's buckets are.
#[derive(Clone, Copy)]
struct Region {
    start: u32,
    len: u32,
}

impl Region {
    /// Two slots for each row, or for each of an `even_share` of rows.
    fn of(partition: usize, bounds: &[usize], even_share: Option<usize>) -> Self {
        let [start, end] = [partition, partition + 1].map(|at| match even_share {
            Some(rows) => at * (rows * 2 / SLOTS + 1),
            None => bounds[at] * 2 / SLOTS + at,
        });
        Self { start: start as u32, len: (end - start) as u32 }
    }

    fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

#[derive(Default)]
pub struct TableMemory {
    buckets: Array,
    runs: Array,
    regions: Vec<Region>,
    even: bool,
    has_runs: bool,
}

impl TableMemory {
    pub fn bytes(rows: usize) -> usize {
        rows * 2 / SLOTS * size_of::<Bucket>() + 4 * run_words(rows)
    }

    pub fn build(&mut self, partitions: &Partitions) {
        let (entries, bounds) = (partitions.entries(), partitions.bounds());
        self.regions.clear();
        let share = entries.len() / (bounds.len() - 1);
        let even = bounds.windows(2).all(|rows| rows[1] - rows[0] <= share + share / 4);
        let region = |partition| Region::of(partition, bounds, even.then_some(share));
        self.regions.extend((0..bounds.len() - 1).map(region));
        let (bits, level) = (self.regions.len().ilog2(), Level::new());
        let bytes = self.regions.last().map_or(0, |last| last.range().end) * size_of::<Bucket>();
        let buckets = Disjoint::new(bytemuck::cast_slice_mut(self.buckets.reuse_as::<u8>(bytes)));
        let runs = Disjoint::new(self.runs.reuse_as::<u32>(run_words(entries.len())));
        let built = self.regions.par_iter().zip(bounds.par_windows(2)).map(|(region, rows)| {
            let (entries, words) = (&entries[rows[0]..rows[1]], [0, 1].map(|i| run_words(rows[i])));
            // SAFETY: both ranges follow from the partition's bounds, so no other has them.
            let (buckets, runs) =
                unsafe { (buckets.range(region.range()), runs.range(words[0]..words[1])) };
            let mut part = Part { buckets, bits, runs, first_run: words[0] };
            dispatch!(level, simd => build_part(simd, &mut part, entries))
        });
        (self.has_runs, self.even) = (built.reduce(|| false, |a, b| a | b), even);
    }

    /// The one that was last built.
    pub fn table(&self) -> Table<'_> {
        let Self { buckets, runs, regions, even, has_runs } = self;
        let (buckets, runs, bits) = (buckets.cast(), runs.cast(), regions.len().ilog2());
        Table { buckets, runs, regions, even: *even, bits, has_runs: *has_runs }
    }
}

/// A run has a count and at least two rows.
fn run_words(rows: usize) -> usize {
    rows + rows / 2
}

/// One partition of a table that is being built.
struct Part<'a> {
    buckets: &'a mut [Bucket],
    /// The top bits of a hash, which chose the partition.
    bits: u32,
    runs: &'a mut [u32],
    first_run: usize,
}

impl Part<'_> {
    /// The payload of `hash` and whether it was there; if not, it has a slot now.
    #[inline(always)]
    fn entry<S: Simd>(&mut self, simd: S, hash: u32) -> (&mut u32, bool) {
        let mut at = slot_of(hash << self.bits, self.buckets.len());
        loop {
            let bucket = &mut self.buckets[at];
            let (slot, used) = (bucket.slot(simd, hash), bucket.hashes[SLOTS] as usize);
            if slot < used {
                return (&mut self.buckets[at].payloads[slot], true);
            }
            if used < SLOTS {
                bucket.hashes[used] = hash;
                bucket.hashes[SLOTS] += 1;
                return (&mut self.buckets[at].payloads[used], false);
            }
            bucket.payloads[SLOTS] = PASSED;
            at = if at + 1 == self.buckets.len() { 0 } else { at + 1 };
        }
    }

    /// Gives an empty run to each key whose payload holds the number of its rows.
    fn allot_runs(&mut self) {
        let mut next = 0;
        for bucket in self.buckets.iter_mut() {
            let used = &mut bucket.payloads[..bucket.hashes[SLOTS] as usize];
            for payload in used.iter_mut().filter(|payload| **payload >= RUN) {
                let rows = std::mem::replace(payload, RUN | (self.first_run + next) as u32) & !RUN;
                self.runs[next] = 0;
                next += 1 + rows as usize;
            }
        }
    }
}

/// Returns whether any key has a run.
#[simd]
fn build_part<S: Simd>(simd: S, part: &mut Part, entries: &[Entry]) -> bool {
    part.buckets.fill(Bucket::EMPTY);
    let mut has_runs = false;
    for entry in entries {
        let (payload, found) = part.entry(simd, entry.hash);
        *payload = if found { (*payload).max(RUN | 1) + 1 } else { entry.row };
        has_runs |= found;
    }
    if has_runs {
        part.allot_runs();
        for entry in entries {
            let payload = *part.entry(simd, entry.hash).0;
            if payload >= RUN {
                let run = &mut part.runs[(payload & !RUN) as usize - part.first_run..];
                run[0] += 1;
                run[run[0] as usize] = entry.row;
            }
        }
    }
    has_runs
}

#[derive(Clone, Copy)]
pub struct Table<'a> {
    buckets: &'a [Bucket],
    /// Without runs, every payload is a row.
    pub has_runs: bool,
    runs: &'a [u32],
    regions: &'a [Region],
    /// The regions are all of one length.
    even: bool,
    bits: u32,
}

impl<'a> Table<'a> {
    /// The payloads of a block of hashes at most, or `ABSENT`.
    #[inline(always)]
    pub fn look_up<S: Simd>(self, simd: S, hashes: &[u32], payloads: &mut [u32; BLOCK]) {
        let mut homes = [0; BLOCK + AHEAD];
        self.find_homes(hashes, &mut homes);
        for &home in &homes[..AHEAD] {
            prefetch(self.buckets, home as usize);
        }
        // The few searches that go past their home finish last, once the next bucket has come.
        let (mut unfinished, mut count) = ([0u16; BLOCK], 0);
        for at in 0..hashes.len() {
            prefetch(self.buckets, homes[at + AHEAD] as usize);
            payloads[at] = self.buckets[homes[at] as usize].payload(simd, hashes[at]);
            if payloads[at] == PASSED {
                prefetch(self.buckets, homes[at] as usize + 1);
                unfinished[count] = at as u16;
                count += 1;
            }
        }
        for at in unfinished[..count].iter().map(|&at| usize::from(at)) {
            payloads[at] = self.find_beyond(simd, hashes[at], homes[at]);
        }
    }

    /// The bucket at which the search for each hash starts.
    #[inline(always)]
    fn find_homes(&self, hashes: &[u32], homes: &mut [u32]) {
        if self.even {
            // The same buckets, by vector multiplications of 32 bits.
            let buckets = self.buckets.len() as u32;
            for at in 0..hashes.len().min(homes.len()) {
                homes[at] = slot_of(hashes[at], buckets as usize) as u32;
            }
            return;
        }
        for (home, &hash) in homes.iter_mut().zip(hashes) {
            let region = self.region(hash);
            *home = region.start + slot_of(hash << self.bits, region.len as usize) as u32;
        }
    }

    /// The payload of a `hash` whose home gave `PASSED`, or `ABSENT`.
    #[inline(always)]
    fn find_beyond<S: Simd>(&self, simd: S, hash: u32, home: u32) -> u32 {
        let (region, mut at) = (self.region(hash).range(), home as usize);
        loop {
            at = if at + 1 == region.end { region.start } else { at + 1 };
            let payload = self.buckets[at].payload(simd, hash);
            if payload != PASSED {
                return payload;
            }
        }
    }

    /// The build rows that a payload stands for.
    #[inline(always)]
    pub fn rows<'p: 'a>(&self, payload: &'p u32) -> &'a [u32] {
        match payload.checked_sub(RUN) {
            Some(run) => &self.runs[run as usize + 1..][..self.runs[run as usize] as usize],
            None => std::slice::from_ref(payload),
        }
    }

    #[inline(always)]
    fn region(&self, hash: u32) -> Region {
        self.regions[slot_of(hash, self.regions.len())]
    }
}
