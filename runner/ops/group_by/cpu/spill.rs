//! Rows that wait for the second phase, sorted by partition within each morsel.
//!
//! A morsel is sorted while it is in the cache, so the input is read once, and no partition needs
//! memory of its own.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::plan::Plan;
use super::{Group, Value, at_least};
use crate::data::{Array, prefetch};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, packed)]
pub struct Row<V> {
    pub key: u32,
    pub value: V,
}

impl<V> Row<V> {
    const PER_LINE: usize = 64 / size_of::<Self>();
}

impl<V: Value> From<Row<V>> for Group {
    #[inline(always)]
    fn from(Row { key, value }: Row<V>) -> Self {
        Self { key, count: 1, sum: value.into() }
    }
}

#[derive(Default)]
pub struct Spill {
    rows: Array,
    /// For each morsel, where each partition's rows end.
    ends: Vec<u32>,
    morsel: usize,
    partitions: usize,
}

/// One morsel's part of the spill.
pub struct Room<'a, V> {
    rows: &'a mut [Row<V>],
    ends: &'a mut [u32],
}

impl Spill {
    /// An empty room for each morsel. Memory that no row spills to is never touched.
    pub fn rooms<V: Value>(&mut self, plan: &Plan) -> impl Iterator<Item = Room<'_, V>> {
        (self.morsel, self.partitions) = (plan.morsel, plan.partitions());
        self.ends.clear();
        self.ends.resize(plan.rows.div_ceil(self.morsel) * self.partitions, 0);
        let bytes = self.rows.reuse_as::<u8>(plan.rows * size_of::<Row<V>>());
        let rows: &mut [Row<V>] = bytemuck::cast_slice_mut(bytes);
        let rooms = rows.chunks_mut(self.morsel).zip(self.ends.chunks_mut(self.partitions));
        rooms.map(|(rows, ends)| Room { rows, ends })
    }

    /// A partition's rows from each morsel. They lie far apart, so later ones are prefetched.
    pub fn partition<V: Value>(&self, partition: usize) -> impl Iterator<Item = &[Row<V>]> {
        let rows = self.rows.cast::<Row<V>>();
        let piece = move |morsel: usize| {
            let ends = self.ends.get(morsel * self.partitions..)?.get(..=partition)?;
            let start = partition.checked_sub(1).map_or(0, |before| ends[before]);
            Some(&rows[morsel * self.morsel..][start as usize..ends[partition] as usize])
        };
        (0..).map_while(move |morsel| {
            prefetch(&self.ends, (morsel + 8) * self.partitions + partition);
            let coming = piece(morsel + 2).unwrap_or_default();
            (0..coming.len().min(512))
                .step_by(Row::<V>::PER_LINE)
                .for_each(|row| prefetch(coming, row));
            piece(morsel)
        })
    }
}

impl<V: Value> Room<'_, V> {
    /// Takes the rows, by a counting sort. `partitions` is scratch memory.
    pub fn fill(
        self,
        plan: &Plan,
        rows: impl ExactSizeIterator<Item = Row<V>> + Clone,
        partitions: &mut Vec<u16>,
    ) {
        let (partitions, keys) =
            (at_least(partitions, rows.len()), rows.clone().map(|row| row.key));
        dispatch!(Level::new(), simd => find_partitions(simd, plan, keys, partitions));
        for (line, partitions) in partitions.chunks(Row::<V>::PER_LINE).enumerate() {
            prefetch(self.rows, line * Row::<V>::PER_LINE);
            partitions.iter().for_each(|&partition| self.ends[usize::from(partition)] += 1);
        }
        let mut start = 0;
        for end in self.ends.iter_mut() {
            start += std::mem::replace(end, start);
        }
        for (row, &partition) in rows.zip(&*partitions) {
            let end = &mut self.ends[usize::from(partition)];
            let place = std::mem::replace(end, *end + 1);
            self.rows[place as usize] = row;
        }
    }
}

#[simd]
fn find_partitions<S: Simd>(
    _: S,
    plan: &Plan,
    keys: impl Iterator<Item = u32>,
    partitions: &mut [u16],
) {
    for (key, partition) in keys.zip(partitions) {
        *partition = plan.partition_of(key) as u16;
    }
}
