//! A static tree with a cache line to a node, and no pointers, after FAST (Kim et al., 2010).
//!
//! Level 0 is the keys, and each level above has the last key of every full node below it. Levels
//! lie from the top down, each padded with the highest key to one node more than its full ones.
//! So the number of a level's keys that are at most a bound is the node to read in the next.

use fearless_simd::{prelude::*, u32x16};
use rayon::prelude::*;

use super::{BATCH, Batch, Index, Last};
use crate::data::{Array, prefetch};

const NODE: usize = 16;

pub fn levels(keys: usize) -> usize {
    keys.max(1).ilog(NODE) as usize + 1
}

fn entries_of(keys: usize, level: usize) -> usize {
    keys >> (4 * level)
}

fn nodes_of(keys: usize, level: usize) -> usize {
    entries_of(keys, level) / NODE + 1
}

pub fn words(keys: usize) -> usize {
    (0..levels(keys)).map(|level| NODE * nodes_of(keys, level)).sum()
}

#[derive(Default)]
pub struct Fast {
    nodes: Array,
    keys: usize,
}

impl Fast {
    pub fn build(&mut self, keys: &[u32]) {
        self.keys = keys.len();
        let mut rest = self.nodes.reuse_as::<u32>(words(keys.len()));
        for level in (0..levels(keys.len())).rev() {
            let (own, below) = rest.split_at_mut(NODE * nodes_of(keys.len(), level));
            let (entries, padding) = own.split_at_mut(entries_of(keys.len(), level));
            let entries = entries.par_iter_mut().with_min_len(1 << 14).enumerate();
            entries.for_each(|(at, entry)| *entry = keys[((at + 1) << (4 * level)) - 1]);
            padding.fill(u32::MAX);
            rest = below;
        }
    }
}

impl Index for Fast {
    #[inline(always)]
    fn last_at_most<S: Simd>(&self, simd: S, bounds: &Batch) -> Last {
        let (mut ranks, mut own) = ([0usize; BATCH], self.nodes.cast::<[u32; NODE]>());
        let mut below = own;
        for level in (0..levels(self.keys)).rev() {
            (own, below) = below.split_at(nodes_of(self.keys, level));
            for (rank, &bound) in ranks.iter_mut().zip(bounds) {
                let passing = u32x16::from_slice(simd, &own[*rank]).simd_le(bound).to_bitmask();
                *rank =
                    entries_of(self.keys, level).min(NODE * *rank + passing.count_ones() as usize);
                prefetch(below, *rank);
            }
        }
        let keys = ranks.map(|rank| own.as_flattened()[rank.saturating_sub(1)]);
        Last { rows: ranks.map(|rank| (rank as u32).wrapping_sub(1)), keys }
    }
}
