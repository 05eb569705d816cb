//! `word_count` on the CPU. A short word is its own key, in one register, so that counting it takes
//! no loop over its bytes and no second look at the text.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x64};
use fearless_simd_macros::simd;
use hashbrown::HashMap;
use rayon::prelude::*;

use crate::data::prefetch;
use crate::kernels::hash::slot_of;
use crate::model::{Case, Cost};
use crate::op::{CpuCx, CpuVariant, Needs, Skip};
use crate::ops::groups::Group;
use crate::ops::text::{in_word, words};

/// The bytes that a thread takes at a time, and those whose words it looks up together.
const MORSEL: usize = 1 << 16;
const BLOCK: usize = 1 << 10;

/// A short word has fewer bytes.
const SHORT: usize = 16;

/// Empty if its count is 0.
#[derive(Clone, Copy, Default)]
struct Slot {
    word: [u64; 2],
    start: u32,
    count: u32,
}

impl Slot {
    #[inline(always)]
    fn hash(&self) -> u32 {
        let product = u128::from(self.word[0] ^ 0x9e37_79b9_7f4a_7c15)
            * u128::from(self.word[1] ^ 0xd6e8_feb8_6659_fd93);
        ((product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
    }
}

/// Linear probing, in the order of the hashes, so that a range of those is a stretch of the slots.
#[derive(Default)]
pub struct Table {
    slots: Vec<Slot>,
    used: usize,
    /// The low bits of a hash that choose a slot. The others chose this table.
    shift: u32,
}

impl Table {
    fn reset(&mut self, slots: usize, shift: u32) {
        self.slots.clear();
        self.slots.resize(slots, Slot::default());
        (self.used, self.shift) = (0, shift);
    }

    #[inline(always)]
    fn home(&self, entry: &Slot) -> usize {
        slot_of(entry.hash() << self.shift, self.slots.len())
    }

    #[inline(always)]
    fn add(&mut self, mut at: usize, entry: &Slot) {
        loop {
            let slot = &mut self.slots[at];
            if slot.word == entry.word {
                return slot.count += entry.count;
            }
            if slot.count == 0 {
                self.used += 1;
                return *slot = *entry;
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
    }

    /// Keeps it under half full, with `more` words.
    fn reserve(&mut self, more: usize) {
        if 2 * (self.used + more) > self.slots.len() {
            let old = std::mem::take(&mut self.slots);
            self.reset(4 * (self.used + more), self.shift);
            old.iter()
                .filter(|it| it.count > 0)
                .for_each(|entry| self.add(self.home(entry), entry));
        }
    }

    /// The entries whose hashes start with the `bits` of `partition`.
    fn partition(&self, partition: usize, bits: u32) -> impl Iterator<Item = &Slot> {
        let [first, last] = [partition, partition + 1].map(|at| (at * self.slots.len()) >> bits);
        // An entry lies at most a run of full slots after its home.
        let onward = self.slots[first..].iter().chain(&self.slots[..first]).zip(first..);
        let near = onward
            .take_while(move |(slot, at)| *at <= last || slot.count > 0)
            .map(|(slot, _)| slot);
        near.filter(move |slot| slot.count > 0 && slot_of(slot.hash(), 1 << bits) == partition)
    }
}

pub struct Tables;

impl CpuVariant for Tables {
    type Prepared = ();
    /// A table for each thread, and one for each partition.
    type Scratch = [Vec<Table>; 2];

    fn needs(&self, _: &Case, cost: &Cost) -> Result<Needs, Skip> {
        let each = (16 * cost.stored_bytes)
            .min(6 * cost.result_bytes * rayon::current_num_threads() as u64);
        Ok(Needs::memory(2 * each as usize))
    }

    fn call(&self, cx: &mut CpuCx, (): &(), [own, merged]: &mut Self::Scratch) -> Result<()> {
        let (text, level, next) =
            (cx.inputs.slice::<u8>("text")?, Level::new(), AtomicUsize::new(0));
        own.resize_with(
            rayon::current_num_threads().min(text.len().div_ceil(MORSEL)),
            Table::default,
        );
        cx.phase("map");
        let long = own.par_iter_mut().map(|table| {
            let mut long = HashMap::new();
            table.reset(2 * BLOCK, 0);
            let taken = std::iter::repeat_with(|| next.fetch_add(MORSEL, Relaxed));
            for start in taken.take_while(|&start| start < text.len()) {
                dispatch!(level, simd => count(simd, text, start, table, &mut long));
            }
            long
        });
        let long = long.reduce(HashMap::new, |mut long, more| {
            more.into_iter().for_each(|(word, count)| *long.entry(word).or_default() += count);
            long
        });
        cx.phase("reduce");
        let tables = if own.len() > 1 { merge(own, merged) } else { &own[..] };
        let distinct = long.len() + tables.iter().map(|table| table.used).sum::<usize>();
        let mut rest =
            bytemuck::cast_slice_mut::<u32, Group>(cx.out.room("groups", distinct * Group::WORDS));
        let places: Vec<_> =
            tables.iter().filter_map(|table| rest.split_off_mut(..table.used)).collect();
        places.into_par_iter().zip(tables).for_each(|(places, table)| {
            for (place, slot) in
                places.iter_mut().zip(table.slots.iter().filter(|slot| slot.count > 0))
            {
                *place = Group { key: slot.start, count: slot.count, sum: 0 };
            }
        });
        for (place, (word, count)) in rest.iter_mut().zip(long) {
            *place =
                Group { key: (word.as_ptr().addr() - text.as_ptr().addr()) as u32, count, sum: 0 };
        }
        Ok(())
    }
}

fn merge<'a>(own: &[Table], merged: &'a mut Vec<Table>) -> &'a [Table] {
    let bits = (4 * own.len()).ilog2();
    merged.resize_with(1 << bits, Table::default);
    merged.par_iter_mut().enumerate().for_each(|(partition, table)| {
        // Entries come in the order of their hashes, and would pile up in a table that had to grow.
        let most: usize = own.iter().map(|own| own.partition(partition, bits).count()).sum();
        table.reset(most + most / 2 + 1, bits);
        for entry in own.iter().flat_map(|own| own.partition(partition, bits)) {
            table.add(table.home(entry), entry);
        }
    });
    merged
}

/// So many bytes from `at`, with spaces beyond the text's end.
#[inline(always)]
fn padded<const N: usize>(text: &[u8], at: usize) -> [u8; N] {
    text[at..]
        .first_chunk()
        .copied()
        .unwrap_or_else(|| std::array::from_fn(|i| *text.get(at + i).unwrap_or(&b' ')))
}

/// Counts the words that start in a morsel.
#[simd]
fn count<'a, S: Simd>(
    simd: S,
    text: &'a [u8],
    start: usize,
    table: &mut Table,
    long: &mut HashMap<&'a [u8], u32>,
) {
    let (mut entries, end) = ([(0, Slot::default()); BLOCK / 2], text.len().min(start + MORSEL));
    let mut follows_word = u64::from(start > 0 && in_word(text[start - 1]));
    for block in (start..end).step_by(BLOCK) {
        let mut found = 0;
        table.reserve(BLOCK / 2);
        for line in (block..end.min(block + BLOCK)).step_by(64) {
            let letters =
                u8x64::from_slice(simd, &padded::<64>(text, line)).simd_gt(b' ').to_bitmask();
            let mut starts = letters & !(letters << 1 | follows_word);
            follows_word = letters >> 63;
            while starts != 0 {
                let at = line + starts.trailing_zeros() as usize;
                starts &= starts - 1;
                let bytes = padded::<SHORT>(text, at);
                let len = u8x16::from_slice(simd, &bytes).simd_gt(b' ').to_bitmask().trailing_ones()
                    as usize;
                if len >= SHORT {
                    *long.entry(words(&text[at..]).next().unwrap_or_default()).or_default() += 1;
                    continue;
                }
                let word = bytemuck::cast(u128::from_le_bytes(bytes) & ((1 << (8 * len)) - 1));
                let entry = Slot { word, start: at as u32, count: 1 };
                let home = table.home(&entry);
                prefetch(&table.slots, home);
                entries[found] = (home, entry);
                found += 1;
            }
        }
        for (home, entry) in &entries[..found] {
            table.add(*home, entry);
        }
    }
}
