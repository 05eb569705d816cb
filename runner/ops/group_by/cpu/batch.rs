//! Rows are handled a batch at a time, in loops whose branches do not depend on single keys.

use fearless_simd::{Level, dispatch, prelude::*, u32x16};
use fearless_simd_macros::simd;

use super::{Group, Value};

/// So that a byte numbers a row.
pub const BATCH: usize = 256;

/// Lists the rows at which two batches differ, and returns how many there are.
#[inline(always)]
pub fn differences(level: Level, left: &[u32], right: &[u32], rows: &mut [u8; BATCH]) -> usize {
    dispatch!(level, simd => list_differences(simd, left, right, rows))
}

#[simd]
fn list_differences<S: Simd>(
    simd: S,
    left: &[u32],
    right: &[u32],
    rows: &mut [u8; BATCH],
) -> usize {
    let (right, mut found) = (&right[..left.len()], 0);
    for start in (0..left.len().div_ceil(64)).map(|block| 64 * block) {
        let (end, mut row, mut differing) = (left.len().min(start + 64), start, 0u64);
        while row + 16 <= end {
            let lanes = u32x16::from_slice(simd, &left[row..row + 16]);
            let equal = lanes.simd_eq(u32x16::from_slice(simd, &right[row..row + 16]));
            differing |= (equal.to_bitmask() ^ 0xffff) << (row - start);
            row += 16;
        }
        for row in row..end {
            differing |= u64::from(left[row] != right[row]) << (row - start);
        }
        while differing != 0 {
            rows[found % BATCH] = (start + differing.trailing_zeros() as usize) as u8;
            found += 1;
            differing &= differing - 1;
        }
    }
    found
}

/// Adds up the runs of equal keys in a batch.
pub struct Runs {
    level: Level,
    last_rows: [u8; BATCH],
    running_sums: [i64; BATCH],
    groups: [Group; BATCH],
}

impl Runs {
    /// If the keys start as sorted ones do. In a table, rows of one key wait for each other.
    pub fn if_long(keys: &[u32]) -> Option<Self> {
        let start = &keys[..keys.len().min(BATCH)];
        let changes = start.windows(2).filter(|pair| pair[0] != pair[1]).count();
        (changes < start.len() / 3).then(|| Self {
            level: Level::new(),
            last_rows: [0; _],
            running_sums: [0; _],
            groups: [Group::default(); _],
        })
    }

    /// A group for each run. There must be a row.
    pub fn fold<V: Value>(&mut self, keys: &[u32], values: &[V]) -> &[Group] {
        if let Some(sum) = dispatch!(self.level, simd => sum_if_one_run(simd, keys, values)) {
            self.groups[0] = Group { key: keys[0], count: keys.len() as u32, sum };
            return &self.groups[..1];
        }
        let last = keys.len() - 1;
        let changes = differences(self.level, &keys[..last], &keys[1..], &mut self.last_rows);
        self.last_rows[changes] = last as u8;
        let mut sum = 0i64;
        for (running_sum, &value) in self.running_sums.iter_mut().zip(values) {
            sum = sum.wrapping_add(value.into());
            *running_sum = sum;
        }
        let (mut start, mut before) = (0, 0);
        for (group, &row) in self.groups.iter_mut().zip(&self.last_rows[..=changes]) {
            let (row, sum) = (usize::from(row), self.running_sums[usize::from(row)]);
            *group = Group {
                key: keys[row],
                count: (row + 1 - start) as u32,
                sum: sum.wrapping_sub(before),
            };
            (start, before) = (row + 1, sum);
        }
        &self.groups[..=changes]
    }
}

#[simd]
fn sum_if_one_run<S: Simd, V: Value>(_: S, keys: &[u32], values: &[V]) -> Option<i64> {
    if keys.first() != keys.last() {
        return None;
    }
    let (mut differing_bits, mut sum) = (0, 0i64);
    for (&key, &value) in keys.iter().zip(values) {
        differing_bits |= key ^ keys[0];
        sum = sum.wrapping_add(value.into());
    }
    (differing_bits == 0).then_some(sum)
}
