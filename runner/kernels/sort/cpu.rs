//! A stable radix sort. The top bits deal rows into partitions that fit a core's cache, and each
//! is finished there from its low bits up, so that memory is written twice in all.

use bytemuck::Pod;
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::kernels::parallel::{chunk_len, copy};
use crate::kernels::partition::{MOST_PARTITIONS, Partitioner};

/// Rows of which three copies fit a core's own cache.
const CACHED_BYTES: usize = 1 << 18;

/// The fewest rows that repay other threads.
const PARALLEL_ROWS: usize = 1 << 14;

/// Below this, clearing the counters takes longer than comparing.
const RADIX_ROWS: usize = 96;

const DIGITS: usize = 256;

pub trait Row: Pod + Send + Sync {}
impl<T: Pod + Send + Sync> Row for T {}

/// Fills `target` with the rows of `source`, of which there are under 2^32, in order of `key`.
pub fn sort<T: Row>(source: &[T], target: &mut [T], key: impl Fn(T) -> u32 + Copy + Send + Sync) {
    let (level, threads) = (Level::new(), rayon::current_num_threads());
    if size_of_val(source) <= CACHED_BYTES && (threads == 1 || source.len() < PARALLEL_ROWS) {
        target.copy_from_slice(source);
        return sort_in_cache(level, target, &mut Vec::new(), key);
    }
    let chunk = chunk_len(source.len(), 1 << 15);
    let with_next = |start| &source[start..source.len().min(start + chunk + 1)];
    let surveys = (0..source.len()).into_par_iter().step_by(chunk).map(with_next);
    let Survey { varying, descends } = surveys
        .map(|rows| dispatch!(level, simd => survey(simd, rows, key)))
        .reduce(Survey::default, Survey::join);
    if !descends {
        return copy(source, target);
    }
    // A byte at least, which spares the partitions a pass.
    let wanted = (size_of_val(source) / CACHED_BYTES).next_power_of_two();
    let count = wanted.clamp(DIGITS, MOST_PARTITIONS);
    let shift = (varying.ilog2() + 1).saturating_sub(count.ilog2());
    let mut partitioner = Partitioner::default();
    let partition_of = move |row| (key(row) >> shift) as usize & (count - 1);
    partitioner.split(source, target, count, partition_of, |row, _| row);
    if varying.trailing_zeros() >= shift {
        return;
    }
    let mut rest = target;
    let sizes = partitioner.bounds().windows(2).map(|ends| ends[1] - ends[0]);
    let parts: Vec<_> = sizes.filter_map(|rows| rest.split_off_mut(..rows)).collect();
    parts.into_par_iter().for_each_init(Vec::new, |spare, rows| {
        if size_of_val(rows) <= 2 * CACHED_BYTES {
            return sort_in_cache(level, rows, spare, key);
        }
        spare.clear();
        spare.extend_from_slice(rows);
        sort(spare, rows, key);
    });
}

#[derive(Default)]
struct Survey {
    /// The bits in which some keys differ.
    varying: u32,
    descends: bool,
}

impl Survey {
    fn join(self, other: Self) -> Self {
        Self { varying: self.varying | other.varying, descends: self.descends | other.descends }
    }
}

#[simd]
fn survey<S: Simd, T: Row, K: Fn(T) -> u32>(_: S, rows: &[T], key: K) -> Survey {
    let (mut varying, mut descents) = (0, 0u32);
    for (&row, &next) in rows.iter().zip(&rows[1..]) {
        varying |= key(row) ^ key(next);
        descents |= u32::from(key(row) > key(next));
    }
    Survey { varying, descends: descents != 0 }
}

fn sort_in_cache<T: Row>(
    level: Level,
    rows: &mut [T],
    spare: &mut Vec<T>,
    key: impl Fn(T) -> u32 + Copy,
) {
    if rows.len() < RADIX_ROWS {
        return rows.sort_by_key(|&row| key(row));
    }
    let Survey { varying, descends } = dispatch!(level, simd => survey(simd, rows, key));
    if !descends {
        return;
    }
    spare.resize(spare.len().max(rows.len()), T::zeroed());
    let (mut source, mut target) = (&mut *rows, &mut spare[..]);
    target = &mut target[..source.len()];
    let shifts = [0, 8, 16, 24].into_iter().filter(|shift| (varying >> shift) as u8 != 0);
    let mut counts = [[0u32; DIGITS]; 4];
    for &row in source.iter() {
        let digits = key(row).to_le_bytes();
        for byte in 0..3 {
            counts[byte][usize::from(digits[byte])] += 1;
        }
        // After a partitioning every row would wait on the same counter.
        if varying >> 24 != 0 {
            counts[3][usize::from(digits[3])] += 1;
        }
    }
    for shift in shifts.clone() {
        deal(source, target, &mut counts[shift / 8], |row| (key(row) >> shift) as u8);
        std::mem::swap(&mut source, &mut target);
    }
    if shifts.count() % 2 == 1 {
        target.copy_from_slice(source);
    }
}

#[inline(always)]
fn deal<T: Row>(
    source: &[T],
    target: &mut [T],
    counts: &mut [u32; DIGITS],
    digit: impl Fn(T) -> u8,
) {
    let mut next = 0;
    for count in counts.iter_mut() {
        next += std::mem::replace(count, next);
    }
    for &row in source {
        let cursor = &mut counts[usize::from(digit(row))];
        target[*cursor as usize] = row;
        *cursor += 1;
    }
}
