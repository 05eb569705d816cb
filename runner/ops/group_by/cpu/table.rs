//! A hash table of groups with linear probing, filled a batch at a time.
//!
//! A batch is hashed with vector instructions, and then probed in rounds: every row tries one
//! slot, and those that miss are listed for the next round. No branch depends on a key, so none
//! is mispredicted, and the cache misses of many rows overlap.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::Group;
use crate::data::Array;
use crate::kernels::hash::hash_key;

pub const BATCH: usize = 256;

pub struct Table {
    slots: Array,
    bits: u32,
    /// The top bits of the hash that chose a partition, and so are alike in all its keys.
    spent_bits: u32,
    /// The slots in use, perhaps less that of key 0, which matches an empty slot.
    used: usize,
    /// For each row of the batch, the slot that it tries next.
    places: [u32; BATCH],
    missed: [u8; BATCH],
    moving: Vec<Group>,
    level: Level,
}

impl Default for Table {
    fn default() -> Self {
        Self {
            slots: Array::default(),
            bits: 0,
            spent_bits: 0,
            used: 0,
            places: [0; BATCH],
            missed: [0; BATCH],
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
        self.slots.reuse_as::<u32>(slots * Group::WORDS).fill(0);
        (self.bits, self.spent_bits, self.used) = (slots.ilog2(), spent_bits, 0);
    }

    /// Its groups. It must be reset before it is used again.
    pub fn drain(&mut self) -> &[Group] {
        let (slots, mut len) = (self.slots.cast_mut::<Group>(), 0);
        for index in 0..slots.len() {
            let group = slots[index];
            slots[len] = group;
            len += usize::from(group.count != 0);
        }
        &slots[..len]
    }

    /// Adds every item, growing as it must.
    pub fn add_all<T>(&mut self, items: &[T], group: impl Fn(&T) -> Group) {
        for batch in items.chunks(BATCH) {
            if self.is_full() {
                self.grow();
            }
            self.add_batch(batch.len(), |row| group(&batch[row]));
        }
    }

    /// Adds `len` rows, for which it must have room.
    pub fn add_each(&mut self, len: usize, row: impl Fn(usize) -> Group) {
        for start in (0..len).step_by(BATCH) {
            self.add_batch(BATCH.min(len - start), |index| row(start + index));
        }
    }

    /// Adds up to [`BATCH`] rows. A full table takes only those whose key is in the first slot
    /// tried, as the earliest and so the most frequent keys are. Returns the others.
    #[inline(always)]
    pub fn add_batch(&mut self, len: usize, row: impl Fn(usize) -> Group) -> &[u8] {
        assert!(len <= BATCH);
        let (places, shifts) = (&mut self.places[..len], (self.spent_bits, 32 - self.bits));
        dispatch!(self.level, simd => first_places(simd, places, shifts, &row));
        let mut missed = self.add_to_known(len, &row);
        if !self.is_full() {
            while missed > 0 {
                missed = self.probe_round(missed, &row);
            }
        }
        &self.missed[..missed]
    }

    fn is_full(&self) -> bool {
        self.used > 1 << (self.bits - 1)
    }

    /// The first round, which claims no slots. Returns how many rows missed.
    #[inline(always)]
    fn add_to_known(&mut self, len: usize, row: impl Fn(usize) -> Group) -> usize {
        let (slots, mut missed) = (self.slots.cast_mut::<Group>(), 0);
        for (index, &place) in self.places[..len].iter().enumerate() {
            let (slot, row) = (&mut slots[place as usize], row(index));
            let hit = slot.key == row.key;
            add_if(hit, slot, row);
            self.missed[missed % BATCH] = index as u8;
            missed += usize::from(!hit);
        }
        missed
    }

    /// Tries a slot for each row that has missed. Returns how many missed again.
    #[inline(always)]
    fn probe_round(&mut self, pending: usize, row: impl Fn(usize) -> Group) -> usize {
        let (slots, mut missed, mut claimed) = (self.slots.cast_mut::<Group>(), 0, 0);
        let mask = slots.len() - 1;
        for turn in 0..pending {
            let index = usize::from(self.missed[turn % BATCH]);
            let place = self.places[index] as usize & mask;
            let (slot, row) = (&mut slots[place], row(index));
            let empty = slot.count == 0;
            slot.key = std::hint::select_unpredictable(empty, row.key, slot.key);
            let hit = slot.key == row.key;
            add_if(hit, slot, row);
            self.places[index] = (place + 1) as u32;
            self.missed[missed % BATCH] = index as u8;
            missed += usize::from(!hit);
            claimed += usize::from(empty);
        }
        self.used += claimed;
        missed
    }

    #[cold]
    fn grow(&mut self) {
        let mut groups = std::mem::take(&mut self.moving);
        groups.clear();
        groups.extend_from_slice(self.drain());
        self.reset(4 << self.bits, self.spent_bits);
        self.add_each(groups.len(), |index| groups[index]);
        self.moving = groups;
    }
}

#[inline(always)]
fn add_if(hit: bool, slot: &mut Group, row: Group) {
    slot.count += row.count * u32::from(hit);
    slot.sum += row.sum & -i64::from(hit);
}

#[simd]
fn first_places<S: Simd>(
    _: S,
    places: &mut [u32],
    (spent_bits, spare_bits): (u32, u32),
    row: &impl Fn(usize) -> Group,
) {
    for (index, place) in places.iter_mut().enumerate() {
        *place = hash_key(row(index).key).rotate_left(spent_bits) >> spare_bits;
    }
}
