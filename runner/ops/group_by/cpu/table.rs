//! A hash table of groups with linear probing, filled a batch at a time.
//!
//! A batch is hashed with vector instructions, and then probed in rounds: every row tries one
//! slot, and those that miss are listed for the next round. So a collision is no mispredicted
//! branch, and the cache misses of many rows overlap. Only then are the rows added: searching
//! among slots that are being written takes twice as long.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::Group;
use super::batch::{BATCH, differences};
use crate::data::Array;
use crate::kernels::hash::hash_key;

/// Slots that take the rows that a full table refuses, so that adding needs no branch.
const SINKS: usize = 16;

pub struct Table {
    /// 2^bits slots, in which key 0 means empty; then key 0's own slot; then the sinks.
    slots: Array,
    bits: u32,
    /// The top bits of the hash that chose a partition, and so are alike in all its keys.
    spent_bits: u32,
    used: usize,
    search: Search,
    moving: Vec<Group>,
    level: Level,
}

/// A batch's search for its slots.
#[repr(align(64))]
struct Search {
    keys: [u32; BATCH],
    places: [u32; BATCH],
    /// The keys that the first round found there.
    held: [u32; BATCH],
    /// The rows whose place does not hold their key.
    missed: [u8; BATCH],
}

impl Default for Table {
    fn default() -> Self {
        Self {
            slots: Array::default(),
            bits: 0,
            spent_bits: 0,
            used: 0,
            search: Search { keys: [0; _], places: [0; _], held: [0; _], missed: [0; _] },
            moving: Vec::new(),
            level: Level::new(),
        }
    }
}

impl Table {
    /// Empties it. `slots` is a power of two.
    pub fn reset(&mut self, slots: usize, spent_bits: u32) {
        // A table that is half full then has room for a batch.
        let slots = slots.max(4 * BATCH);
        self.slots.reuse_as::<u32>((slots + 1 + SINKS) * Group::WORDS).fill(0);
        (self.bits, self.spent_bits, self.used) = (slots.ilog2(), spent_bits, 0);
    }

    /// Its groups. It must be reset before it is used again.
    pub fn drain(&mut self) -> &[Group] {
        let (slots, mut len) = (&mut self.slots.cast_mut::<Group>()[..=1 << self.bits], 0);
        for index in 0..slots.len() {
            let group = slots[index];
            slots[len] = group;
            len += usize::from(group.count != 0);
        }
        &slots[..len]
    }

    /// Adds every item, growing as it must.
    pub fn add_all(&mut self, items: &[impl Copy + Into<Group>]) {
        for batch in items.chunks(BATCH) {
            if self.is_full() {
                self.grow();
            }
            self.add_batch(batch.iter().map(|&item| item.into()));
        }
    }

    /// Adds up to [`BATCH`] rows. A full table takes only those whose key is in the first slot
    /// tried, as the earliest and so the most frequent keys are. Returns the others' numbers.
    #[inline(always)]
    pub fn add_batch(&mut self, rows: impl ExactSizeIterator<Item = Group> + Clone) -> &[u8] {
        let (len, bits, full) = (rows.len(), self.bits, self.is_full());
        let (search, slots) = (&mut self.search, self.slots.cast_mut::<Group>());
        let keys = rows.clone().map(|row| row.key);
        dispatch!(self.level, simd => start(simd, search, keys, bits, self.spent_bits));
        let mut missed = search.first_round(self.level, slots, len);
        if full {
            search.sink(missed, (1 << bits) + 1);
        } else {
            while missed > 0 {
                missed = search.next_round(&mut slots[..1 << bits], missed, &mut self.used);
            }
        }
        for (row, &place) in rows.zip(&search.places) {
            let slot = &mut slots[place as usize];
            slot.count = slot.count.wrapping_add(row.count);
            slot.sum = slot.sum.wrapping_add(row.sum);
        }
        &search.missed[..missed]
    }

    fn is_full(&self) -> bool {
        self.used > 1 << (self.bits - 1)
    }

    #[cold]
    fn grow(&mut self) {
        let mut groups = std::mem::take(&mut self.moving);
        groups.clear();
        groups.extend_from_slice(self.drain());
        self.reset(4 << self.bits, self.spent_bits);
        for batch in groups.chunks(BATCH) {
            self.add_batch(batch.iter().copied());
        }
        self.moving = groups;
    }
}

#[simd]
fn start<S: Simd>(
    _: S,
    search: &mut Search,
    keys: impl Iterator<Item = u32>,
    bits: u32,
    spent_bits: u32,
) {
    for (key, (copy, place)) in keys.zip(search.keys.iter_mut().zip(&mut search.places)) {
        let home = hash_key(key).rotate_left(spent_bits) >> (32 - bits);
        (*copy, *place) = (key, if key == 0 { 1 << bits } else { home });
    }
}

impl Search {
    /// Only reads the slots. Returns how many rows missed.
    #[inline(never)]
    fn first_round(&mut self, level: Level, slots: &[Group], len: usize) -> usize {
        // Eight at a time, or the loop's own instructions would be most of the work.
        let places = self.places[..len.next_multiple_of(8)].as_chunks::<8>().0;
        for (held, places) in self.held.as_chunks_mut::<8>().0.iter_mut().zip(places) {
            for lane in 0..8 {
                // Past the batch's end, places are left over from earlier batches.
                if let Some(slot) = slots.get(places[lane] as usize) {
                    held[lane] = slot.key;
                }
            }
        }
        differences(level, &self.keys[..len], &self.held[..len], &mut self.missed)
    }

    /// Each row that missed claims its place if that is empty, and otherwise tries the next.
    #[inline(never)]
    fn next_round(&mut self, slots: &mut [Group], pending: usize, used: &mut usize) -> usize {
        let (mask, mut missed) = (slots.len() - 1, 0);
        for turn in 0..pending {
            let row = usize::from(self.missed[turn % BATCH]);
            let (key, place) = (self.keys[row], self.places[row] as usize & mask);
            let held = slots[place].key;
            let place = (place + usize::from((held != 0) & (held != key))) & mask;
            let held = slots[place].key;
            let empty = held == 0;
            slots[place].key = std::hint::select_unpredictable(empty, key, held);
            *used += usize::from(empty);
            self.places[row] = place as u32;
            self.missed[missed % BATCH] = row as u8;
            missed += usize::from(!empty & (held != key));
        }
        missed
    }

    fn sink(&mut self, missed: usize, first_sink: usize) {
        for (turn, &row) in self.missed[..missed].iter().enumerate() {
            self.places[usize::from(row)] = (first_sink + turn % SINKS) as u32;
        }
    }
}
