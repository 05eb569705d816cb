//! Inserting a sorted batch in place, a level at a time, as `shaders/index/insert.wgsl` does.
//!
//! Items that share a page are neighbours, so one thread has each page, and none needs a lock.

use rayon::prelude::*;

use super::{BATCH, Tree};
use crate::data::prefetch;
use crate::kernels::disjoint::Disjoint;

#[derive(Clone, Copy, Default)]
struct Item {
    /// A key that leads from the root to its page. Its own may not, where keys repeat.
    route: u32,
    key: u32,
    value: u32,
    page: u32,
    /// The page's old entries that come before it.
    slot: u32,
}

/// The items of one page.
struct Run<'a> {
    items: &'a [Item],
    old: usize,
    first_new_page: usize,
}

impl Tree {
    /// Each entry is a key and its row. Of equal keys, the later entry is the later in the tree.
    pub fn insert(&mut self, sorted: &[[u32; 2]]) {
        let item = |&[key, value]: &[u32; 2]| Item { route: key, key, value, ..Item::default() };
        let mut items: Vec<_> = sorted.par_iter().with_min_len(1 << 14).map(item).collect();
        for level in 0.. {
            if items.is_empty() {
                return;
            }
            if level == self.extent.levels {
                self.add_root();
            }
            self.locate(level, &mut items);
            items = self.fill(&items);
        }
    }

    fn add_root(&mut self) {
        let (root, extent) = (self.extent.pages, &mut self.extent);
        self.pages.cast_mut()[(2 * root + 1) * self.shape.slots] = extent.root as u32;
        self.counts.cast_mut()[root] = 1u32;
        (extent.root, extent.levels, extent.pages) = (root, extent.levels + 1, root + 1);
    }

    fn locate(&self, level: usize, items: &mut [Item]) {
        items.par_chunks_mut(BATCH).with_min_len(16).for_each(|items| {
            let routes = std::array::from_fn(|at| items[at.min(items.len() - 1)].route);
            let places = self.descend(self.extent.levels - 1 - level, &routes);
            for (item, place @ (page, slot)) in items.iter_mut().zip(places) {
                let follows = level > 0 || self.reached(place, item.route).is_some();
                (item.page, item.slot) = (page as u32, slot as u32 + u32::from(follows));
            }
        });
    }

    /// Returns an item for each new page.
    fn fill(&mut self, items: &[Item]) -> Vec<Item> {
        let (slots, first_new_page) = (self.shape.slots, self.extent.pages);
        let run = |items| {
            let page = <[Item]>::first(items).map_or(0, |item| item.page as usize);
            let old = self.counts.cast::<u32>()[page] as usize;
            let run = Run { items, old, first_new_page: self.extent.pages };
            self.extent.pages += (old + items.len()).div_ceil(slots) - 1;
            run
        };
        let runs: Vec<_> = items.chunk_by(|a, b| a.page == b.page).map(run).collect();
        let (words, counts) =
            (Disjoint::new(self.pages.cast_mut::<u32>()), Disjoint::new(self.counts.cast_mut()));
        // SAFETY: a run has its own page, and new ones that no other has. A task looks ahead only
        // to its own runs, and is done with that before it merges them.
        let page = |page: usize| unsafe {
            (
                words.range(2 * slots * page..2 * slots * (page + 1)),
                &mut counts.range(page..page + 1)[0],
            )
        };
        runs.par_chunks(256).for_each(|runs| {
            let mut spare = Vec::new();
            for (at, run) in runs.iter().enumerate() {
                if let Some(ahead) = runs.get(at + 8) {
                    let (words, _) = page(ahead.items[0].page as usize);
                    (0..words.len().min(128)).step_by(16).for_each(|at| prefetch(words, at));
                }
                run.merge(slots, &page, &mut spare);
            }
        });
        let parents = runs.iter().flat_map(|run| {
            let new = (run.old + run.items.len()).div_ceil(slots) - 1;
            (run.first_new_page..run.first_new_page + new).map(|page| (run.items[0].route, page))
        });
        let mut items = Vec::with_capacity(self.extent.pages - first_new_page);
        items.extend(parents.map(|(route, page)| {
            let key = self.pages.cast()[2 * slots * page];
            Item { route, key, value: page as u32, ..Item::default() }
        }));
        items
    }
}

impl Run<'_> {
    fn merge<'p>(
        &self,
        slots: usize,
        page: &impl Fn(usize) -> (&'p mut [u32], &'p mut u32),
        spare: &mut Vec<u32>,
    ) {
        let (total, (words, count)) = (self.old + self.items.len(), page(self.items[0].page as _));
        if total <= slots {
            *count = total as u32;
            return self.merge_within(words);
        }
        spare.resize(2 * total, 0);
        spare[..self.old].copy_from_slice(&words[..self.old]);
        spare[total..][..self.old].copy_from_slice(&words[slots..][..self.old]);
        self.merge_within(spare);
        let (share, (keys, values)) =
            (total.div_ceil(total.div_ceil(slots)), spare.split_at(total));
        let pages = std::iter::once((words, count)).chain((self.first_new_page..).map(page));
        for ((keys, values), (words, count)) in
            keys.chunks(share).zip(values.chunks(share)).zip(pages)
        {
            words[..keys.len()].copy_from_slice(keys);
            words[slots..][..values.len()].copy_from_slice(values);
            *count = keys.len() as u32;
        }
    }

    /// From the last item to the first, in keys and then values that have room for all.
    fn merge_within(&self, words: &mut [u32]) {
        let ((keys, values), mut end) = (words.split_at_mut(words.len() / 2), self.old);
        for (before, item) in self.items.iter().enumerate().rev() {
            let slot = item.slot as usize;
            keys.copy_within(slot..end, slot + before + 1);
            values.copy_within(slot..end, slot + before + 1);
            (keys[slot + before], values[slot + before], end) = (item.key, item.value, slot);
        }
    }
}
