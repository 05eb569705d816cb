//! Indexes over sorted keys. Each finds the last entry whose key is at most a bound, and every
//! kind of look-up follows from that.

pub mod btree;
pub mod fast;
#[cfg(feature = "gpu")]
pub mod gpu;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::parallel::chunk_len;
use crate::data::prefetch;

/// In place of a row.
pub const NONE: u32 = u32::MAX;

/// Searches that advance together, so that their loads overlap.
const BATCH: usize = 64;

type Batch = [u32; BATCH];

/// Its number is as in `common/lookup.wgsl`.
#[derive(Clone, Copy, PartialEq)]
pub enum Lookup {
    /// The last row that has the key, or [`NONE`].
    Point = 0,
    /// Probes are pairs of inclusive ends. Each gives its first row, and the one after its last.
    Range = 1,
    /// How many keys are at most the probe.
    Rank = 2,
}

/// For each bound, the last entry's row, or [`NONE`]; and its key.
pub struct Last {
    rows: Batch,
    keys: Batch,
}

pub trait Index: Sync {
    fn last_at_most<S: Simd>(&self, simd: S, bounds: &Batch) -> Last;
}

pub fn look_up(index: &impl Index, lookup: Lookup, probes: &[u32], answers: &mut [u32]) {
    let (level, chunk) = (Level::new(), chunk_len(probes.len(), 1 << 10));
    probes.par_chunks(chunk).zip(answers.par_chunks_mut(chunk)).for_each(|(probes, answers)| {
        dispatch!(level, simd => answer(simd, index, lookup, probes, answers));
    });
}

#[simd]
fn answer<S: Simd, I: Index>(simd: S, index: &I, lookup: Lookup, probes: &[u32], out: &mut [u32]) {
    // A range starts after the keys that are below its low end.
    let lowered = |at: usize| u32::from(lookup == Lookup::Range && at.is_multiple_of(2));
    for (probes, out) in probes.chunks(BATCH).zip(out.chunks_mut(BATCH)) {
        let mut bounds = [0; BATCH];
        for (at, (bound, probe)) in bounds.iter_mut().zip(probes).enumerate() {
            *bound = probe.wrapping_sub(lowered(at));
        }
        let Last { rows, keys } = index.last_at_most(simd, &bounds);
        for (at, (out, &probe)) in out.iter_mut().zip(probes).enumerate().take(BATCH) {
            let point = if keys[at] == probe { rows[at] } else { NONE };
            let rank = if probe < lowered(at) { 0 } else { rows[at].wrapping_add(1) };
            *out = if lookup == Lookup::Point { point } else { rank };
        }
    }
}

/// Binary search in the keys themselves.
pub struct Sorted<'a> {
    pub keys: &'a [u32],
    /// Left out, a key's position is its row.
    pub rows: Option<&'a [u32]>,
}

impl Index for Sorted<'_> {
    #[inline(always)]
    fn last_at_most<S: Simd>(&self, _: S, bounds: &Batch) -> Last {
        let (mut places, mut left) = ([0usize; BATCH], self.keys.len());
        while left > 1 {
            let half = left / 2;
            left -= half;
            for (place, &bound) in places.iter_mut().zip(bounds) {
                let passes = self.keys[*place + half] <= bound;
                *place = std::hint::select_unpredictable(passes, *place + half, *place);
                prefetch(self.keys, *place + left / 2);
            }
        }
        let mut last = Last { rows: [NONE; _], keys: [0; _] };
        for (at, &place) in places.iter().enumerate() {
            if let Some(&key) = self.keys.get(place).filter(|&&key| key <= bounds[at]) {
                last.rows[at] = self.rows.map_or(place as u32, |rows| rows[place]);
                last.keys[at] = key;
            }
        }
        last
    }
}
