//! The indexes on the GPU. Each must fit one binding.

use anyhow::{Result, ensure};

use super::btree::{Extent, Shape};
use super::{Lookup, fast};
use crate::gpu::{Kernel, Part, Recorder, Slice, Stream, striding_groups};
use crate::kernels::hash_table::gpu::Table;
use crate::kernels::scan::Scan;
use crate::kernels::sort::gpu::Rows;

const FAST: &str = include_str!("../../../shaders/index/fast.wgsl");
const INSERT: &str = include_str!("../../../shaders/index/insert.wgsl");
const LOAD: Kernel = Kernel::builtin(include_str!("../../../shaders/index/load.wgsl"), "load");
const IN_FAST: Kernel = Kernel::builtin(FAST, "search");
const IN_SORTED: Kernel = search(include_str!("../../../shaders/index/sorted.wgsl"));
const IN_TREE: Kernel = search(include_str!("../../../shaders/index/btree.wgsl"));
const IN_TABLE: Kernel = search(include_str!("../../../shaders/index/hash.wgsl"));

const fn search(source: &'static str) -> Kernel {
    Kernel::builtin(source, "search")
}

/// What a small GPU does well within the time that macOS allows a submit.
pub const PROBES_PER_SUBMIT: usize = 1 << 24;

/// The words of an `Item` of `insert.wgsl`.
pub const ITEM_WORDS: usize = 8;

#[derive(Clone, Copy)]
pub enum DeviceIndex<'a> {
    /// Payloads, if there are any, are the keys' rows.
    Sorted(&'a Rows),
    Fast {
        nodes: &'a Slice,
        keys: usize,
    },
    Tree(&'a DeviceTree),
    /// For points only, which give any row that has the key.
    Hash(&'a Table),
}

impl DeviceIndex<'_> {
    pub fn look_up(
        self,
        stream: &mut Stream,
        lookup: Lookup,
        probes: &Slice,
        answers: &Slice,
    ) -> Result<()> {
        let (kernel, [first, second], size, levels) = match self {
            Self::Sorted(rows) => (
                if rows.payloads.is_some() { IN_SORTED.define(&["rows"]) } else { IN_SORTED },
                [("keys", &rows.keys), ("rows", rows.payloads())],
                rows.keys.len(),
                0,
            ),
            Self::Fast { nodes, keys } => {
                (IN_FAST, [("nodes", nodes); 2], keys, fast::levels(keys))
            }
            Self::Tree(tree) => {
                (tree.kernel(IN_TREE), tree.bindings(), tree.extent.root, tree.extent.levels)
            }
            Self::Hash(table) => {
                (IN_TABLE, [("buckets", &table.buckets), ("runs", &table.runs)], 0, table.bits as _)
            }
        };
        let per_thread = if let Self::Fast { .. } = self { 1 } else { 4 };
        for start in (0..probes.len()).step_by(PROBES_PER_SUBMIT) {
            if start > 0 {
                stream.flush()?;
            }
            let part = start..probes.len().min(start + PROBES_PER_SUBMIT);
            let params = [part.len(), lookup as usize, size, levels].map(|param| param as u32);
            let groups = striding_groups(part.len().div_ceil(per_thread));
            let (probes, answers) = (probes.words(part.clone()), answers.words(part));
            let bindings = [first, second, ("probes", &probes), ("answers", &answers)];
            stream.dispatch(&kernel, &bindings, &params, groups)?;
        }
        Ok(())
    }
}

/// Fills `nodes`, of [`fast::words`], from sorted keys.
pub fn build_fast(stream: &mut Stream, keys: &Slice, nodes: &Slice) -> Result<()> {
    const BUILD: Kernel = Kernel::builtin(FAST, "build");
    let params = [0, 0, keys.len() as u32, fast::levels(keys.len()) as u32];
    stream.dispatch(
        &BUILD,
        &[("keys", keys), ("built", nodes)],
        &params,
        striding_groups(nodes.len()),
    )
}

pub struct DeviceTree {
    shape: Shape,
    pub extent: Extent,
    pages: Slice,
    counts: Slice,
}

impl DeviceTree {
    /// A tree of so many `keys` as it is once loaded, with room for a batch of `inserts`. `buffer`
    /// gives one of a name and a number of words.
    pub fn new(
        shape: Shape,
        keys: usize,
        inserts: usize,
        mut buffer: impl FnMut(&'static str, usize) -> Result<Slice>,
    ) -> Result<Self> {
        let (room, extent) = (shape.room(keys, inserts), shape.loaded(keys));
        let (pages, counts) = (buffer("pages", 2 * shape.slots * room)?, buffer("counts", room)?);
        Ok(Self { shape, extent, pages, counts })
    }

    fn kernel(&self, kernel: Kernel) -> Kernel {
        kernel.constant("PAGE", self.shape.slots as u32)
    }

    fn bindings(&self) -> [(&'static str, &Slice); 2] {
        [("pages", &self.pages), ("counts", &self.counts)]
    }

    /// Without payloads, a key's position is its row.
    pub fn load(&self, stream: &mut Stream, sorted: &Rows) -> Result<()> {
        let kernel =
            self.kernel(if sorted.payloads.is_some() { LOAD.define(&["rows"]) } else { LOAD });
        let [pages, counts] = self.bindings();
        let bindings = [pages, counts, ("keys", &sorted.keys), ("rows", sorted.payloads())];
        for tier in self.shape.tiers(sorted.keys.len()) {
            let params = [tier.entries, tier.first_page, tier.pages].map(|param| param as u32);
            let groups = striding_groups(tier.pages * self.shape.slots);
            stream.dispatch(&kernel, &bindings, &params, groups)?;
        }
        Ok(())
    }

    /// Each level that splits costs a trip to the host.
    pub fn insert(&mut self, cx: &mut impl Recorder, sorted: &Rows) -> Result<()> {
        let mut count = sorted.keys.len();
        let mut items = cx.scratch("items", ITEM_WORDS * count)?;
        let mut parents = cx.scratch("parents", ITEM_WORDS * count)?;
        for level in 0.. {
            if count == 0 {
                break;
            }
            if level == self.extent.levels {
                self.add_root(cx.stream())?;
            }
            let (splits, ends) = (cx.scratch("splits", count)?, cx.scratch("split ends", count)?);
            let Extent { root, levels, pages } = self.extent;
            let params = [count, root, levels - 1 - level, usize::from(level == 0), pages];
            let bindings = [
                ("pages", &self.pages),
                ("counts", &self.counts),
                ("keys", &sorted.keys),
                ("rows", sorted.payloads()),
                ("items", &items),
                ("parents", &parents),
                ("splits", &splits),
                ("split_ends", &ends),
            ];
            let run = |stream: &mut Stream, entries: &[&'static str]| {
                entries.iter().try_for_each(|entry| {
                    let kernel = self.kernel(Kernel::builtin(INSERT, entry));
                    let groups = striding_groups(count);
                    stream.dispatch(&kernel, &bindings, &params.map(|param| param as u32), groups)
                })
            };
            run(cx.stream(), &["begin", "locate", "plan"][level.min(1)..])?;
            let whole = Part { first_row: 0, rows: count, slice: splits.clone() };
            Scan::ReduceFirst.record(cx, &[whole], None, std::slice::from_ref(&ends))?;
            run(cx.stream(), &["shift", "settle"])?;
            count = cx.stream().read(&[&ends.words(count - 1..count)])?[0] as usize;
            self.extent.pages += count;
            ensure!(self.extent.pages <= self.counts.len(), "the tree has outgrown its room");
            std::mem::swap(&mut items, &mut parents);
        }
        Ok(())
    }

    fn add_root(&mut self, stream: &mut Stream) -> Result<()> {
        let Extent { root: child, levels, pages: root } = self.extent;
        let first_value = (2 * root + 1) * self.shape.slots;
        self.extent = Extent { root, levels: levels + 1, pages: root + 1 };
        stream.fill(&self.pages.words(first_value..first_value + 1), child as u32)?;
        stream.fill(&self.counts.words(root..root + 1), 1)
    }
}
