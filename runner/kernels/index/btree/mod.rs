//! A B+tree from keys to rows, in which keys may repeat.
//!
//! A page is its keys and then as many values: rows in a leaf, and else pages, each under its
//! lowest key. Counts lie apart, so that a page is a power of two. A loaded tree has its levels
//! from the leaves up, and pages from half full to full, as a tree that has grown by inserts does.

mod insert;

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::{BATCH, Batch, Index, Last, NONE};
use crate::data::{Array, prefetch};

/// The size of the pages.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// Entries in a full page: a power of two, from 4 up.
    pub slots: usize,
}

/// One level of a loaded tree.
#[derive(Clone, Copy)]
pub struct Tier {
    pub entries: usize,
    pub first_page: usize,
    pub pages: usize,
}

/// What changes as a tree grows, besides its pages.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub root: usize,
    pub levels: usize,
    pub pages: usize,
}

impl Shape {
    pub fn bytes(self, pages: usize) -> usize {
        pages * (8 * self.slots + 4)
    }

    /// Two neighbours together are three quarters full.
    fn first_entry(self, page: usize) -> usize {
        let half = self.slots / 2;
        page / 2 * 3 * half + page % 2 * (half + page / 2 % (half + 1))
    }

    pub fn tiers(self, keys: usize) -> impl Iterator<Item = Tier> {
        let tier = move |entries: usize, first_page| {
            let whole_pairs = entries / (3 * self.slots / 2) * 2;
            let more = (whole_pairs..).take_while(|&page| self.first_entry(page) < entries);
            Tier { entries, first_page, pages: (whole_pairs + more.count()).max(1) }
        };
        std::iter::successors(Some(tier(keys, 0)), move |below| {
            (below.pages > 1).then(|| tier(below.pages, below.first_page + below.pages))
        })
    }

    pub fn loaded(self, keys: usize) -> Extent {
        let pages = self.tiers(keys).map(|tier| tier.pages).sum();
        Extent { root: pages - 1, levels: self.tiers(keys).count(), pages }
    }

    /// The most pages that a loaded tree has after one batch of inserts, wherever they fall.
    pub fn room(self, keys: usize, inserts: usize) -> usize {
        let (mut items, mut pages) = (inserts, 0);
        for tier in self.tiers(keys) {
            // So many pages have each amount of free room, and a split takes an item more than that.
            let alike = tier.pages.div_ceil(self.slots / 2 + 1) + 2;
            let splitting = ((2 * items * alike).isqrt() + 1).min(tier.pages);
            items = items.min(splitting + items / self.slots);
            pages += tier.pages + items;
        }
        // A new root starts with one entry.
        while items > 0 {
            items /= self.slots;
            pages += 1 + items;
        }
        pages
    }
}

#[derive(Default)]
pub struct Tree {
    shape: Shape,
    extent: Extent,
    pages: Array,
    counts: Array,
}

impl Tree {
    /// Without `rows`, a key's position is its row. It has room for a batch of `inserts`.
    pub fn load(&mut self, shape: Shape, keys: &[u32], rows: Option<&[u32]>, inserts: usize) {
        let (room, width) = (shape.room(keys.len(), inserts), 2 * shape.slots);
        (self.shape, self.extent) = (shape, shape.loaded(keys.len()));
        let (words, counts) = (self.pages.reuse_as(room * width), self.counts.reuse_as(room));
        for Tier { entries, first_page, pages } in shape.tiers(keys.len()) {
            let (below, own) = words.split_at_mut(first_page * width);
            let own = own.par_chunks_mut(width).zip(&mut counts[first_page..][..pages]);
            own.with_min_len(1 + (1 << 14) / width).enumerate().for_each(
                |(page, (words, count))| {
                    let held = shape.first_entry(page)..shape.first_entry(page + 1).min(entries);
                    let (own_keys, values) = words.split_at_mut(shape.slots);
                    *count = held.len() as u32;
                    for ((key, value), at) in own_keys.iter_mut().zip(values).zip(held) {
                        (*key, *value) = match (first_page + at).checked_sub(entries) {
                            Some(child) if first_page > 0 => (below[child * width], child as u32),
                            _ => (keys[at], rows.map_or(at as u32, |rows| rows[at])),
                        };
                    }
                },
            );
        }
    }

    pub fn bytes_in_use(&self) -> usize {
        self.shape.bytes(self.extent.pages)
    }

    /// The page that each bound leads to, so many levels below the root; and in it the last slot
    /// whose key is at most the bound, or else the first.
    #[inline(always)]
    fn descend(&self, descents: usize, bounds: &Batch) -> [(usize, usize); BATCH] {
        let (words, counts, slots) =
            (self.pages.cast::<u32>(), self.counts.cast::<u32>(), self.shape.slots);
        let mut places = [(self.extent.root, 0); BATCH];
        for descent in 0..=descents {
            if descent > 0 {
                for (page, slot) in &mut places {
                    (*page, *slot) = (words[(2 * *page + 1) * slots + *slot] as usize, 0);
                    prefetch(counts, *page);
                    prefetch(words, 2 * *page * slots + slots / 2);
                }
            }
            for step in (0..slots.ilog2()).rev().map(|bits| 1 << bits) {
                for ((page, slot), &bound) in places.iter_mut().zip(bounds) {
                    let (start, next) = (2 * *page * slots, *slot + step);
                    let passes = (words[start + next] <= bound) & (next < counts[*page] as usize);
                    *slot = std::hint::select_unpredictable(passes, next, *slot);
                    // The last steps stay within a cache line, which leaves time to fetch the value.
                    prefetch(words, start + *slot + if step > 8 { step / 2 } else { slots });
                }
            }
        }
        places
    }

    /// The key in a slot of a leaf, if it is at most the bound.
    #[inline(always)]
    fn reached(&self, (page, slot): (usize, usize), bound: u32) -> Option<u32> {
        let key = self.pages.cast::<u32>()[2 * page * self.shape.slots + slot];
        (key <= bound && self.counts.cast::<u32>()[page] > 0).then_some(key)
    }
}

impl Index for Tree {
    #[inline(always)]
    fn last_at_most<S: Simd>(&self, _: S, bounds: &Batch) -> Last {
        let (words, mut last) = (self.pages.cast::<u32>(), Last { rows: [NONE; _], keys: [0; _] });
        for (at, &(page, slot)) in self.descend(self.extent.levels - 1, bounds).iter().enumerate() {
            if let Some(key) = self.reached((page, slot), bounds[at]) {
                last.rows[at] = words[(2 * page + 1) * self.shape.slots + slot];
                last.keys[at] = key;
            }
        }
        last
    }
}
