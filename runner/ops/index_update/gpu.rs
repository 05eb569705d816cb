//! `index_update` on the GPU. The index and the inserts must each fit one binding.

use anyhow::Result;

use super::{batch, merged_bytes};
use crate::gpu::Slice;
use crate::kernels::index::Lookup;
use crate::kernels::index::gpu::{DeviceIndex, DeviceTree, ITEM_WORDS};
use crate::kernels::sort::gpu::{Rows, Sorter};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};
use crate::ops::indexed::{answer, shape};

pub fn register(op: &mut Operator) {
    op.gpu("btree", "A B+tree, changed in place a level at a time", InTree);
    op.gpu("merge", "Merges the inserts into a second sorted array", Merged);
}

fn entries(cx: &GpuCx) -> Result<Rows> {
    let (keys, rows) = (cx.input("keys")?.whole()?, cx.input("rows")?.whole()?);
    Ok(Rows { keys: keys.clone(), payloads: Some(rows.clone()) })
}

fn sorted_inserts(cx: &mut GpuCx) -> Result<Rows> {
    let (inserts, first_row) = (cx.input("inserts")?.whole()?, cx.input("keys")?.rows());
    let sorted = Rows::pairs(cx, ["new keys", "new rows"], inserts.len())?;
    Sorter { first_row, ..Sorter::default() }.sort(cx, &Rows::of_keys(inserts), &sorted)?;
    Ok(sorted)
}

fn tree_in<'a>(
    cx: &mut GpuCx<'a>,
    buffer: fn(&mut GpuCx<'a>, &'static str, usize) -> Result<Slice>,
) -> Result<DeviceTree> {
    let (size, (inserts, _)) = (cx.case.count("size")?, batch(cx.case)?);
    DeviceTree::new(shape(cx.case)?, size, inserts, |name, words| buffer(cx, name, words))
}

struct InTree;

impl GpuVariant for InTree {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let (shape, (inserts, _)) = (shape(case)?, batch(case)?);
        let (tree, items) =
            (shape.bytes(shape.room(case.count("size")?, inserts)), 4 * ITEM_WORDS * inserts);
        Skip::unless_binds("the tree", tree, limits)?;
        Skip::unless_binds("the inserts", items, limits)?;
        Ok(Needs {
            mutates: true,
            ..Needs::memory(2 * tree + 3 * items + cost.stored_bytes as usize)
        })
    }

    /// Only so that loading a tree is timed. A call changes the one that `reset` has loaded.
    fn prepare(&self, cx: &mut GpuCx) -> Result<()> {
        let entries = entries(cx)?;
        tree_in(cx, GpuCx::keep)?.load(cx.stream(), &entries)
    }

    fn reset(&self, cx: &mut GpuCx) -> Result<()> {
        let entries = entries(cx)?;
        tree_in(cx, GpuCx::scratch)?.load(cx.stream(), &entries)
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (mut tree, inserts) = (tree_in(cx, GpuCx::scratch)?, sorted_inserts(cx)?);
        tree.insert(cx, &inserts)?;
        cx.out.set_scalar("peak_bytes", shape(cx.case)?.bytes(tree.extent.pages) as u64);
        answer(cx, DeviceIndex::Tree(&tree), Lookup::Point)
    }
}

struct Merged;

impl GpuVariant for Merged {
    fn needs(&self, case: &Case, _: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let (size, (inserts, _)) = (case.count("size")?, batch(case)?);
        Skip::unless_binds("the keys", 4 * (size + inserts), limits)?;
        Ok(Needs::memory(merged_bytes(size, 4 * inserts)))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (mut index, inserts) = (entries(cx)?, sorted_inserts(cx)?);
        let (size, new) = (index.keys.len(), inserts.keys.len());
        if new > 0 {
            let merged = Rows::pairs(cx, ["merged keys", "merged rows"], size + new)?;
            Sorter::default().merge(cx, [&index, &inserts], &merged)?;
            index = merged;
        }
        let peak_bytes = if new > 0 { merged_bytes(size, new) } else { 8 * size };
        cx.out.set_scalar("peak_bytes", peak_bytes as u64);
        answer(cx, DeviceIndex::Sorted(&index), Lookup::Point)
    }
}
