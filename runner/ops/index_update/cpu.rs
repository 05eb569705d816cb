//! `index_update` on the CPU.

use anyhow::Result;
use rayon::prelude::*;

use super::{batch, merged_bytes};
use crate::data::Array;
use crate::kernels::disjoint::Disjoint;
use crate::kernels::index::btree::Tree;
use crate::kernels::index::{Index, Lookup, Sorted, look_up};
use crate::kernels::parallel::chunk_len;
use crate::kernels::sort::cpu::sort;
use crate::model::{Case, Cost};
use crate::op::{CpuCx, CpuVariant, Needs, Skip};
use crate::ops::indexed::shape;

/// The inserts' keys and rows, as they come and in order.
#[derive(Default)]
pub struct Inserts([Vec<[u32; 2]>; 2]);

impl Inserts {
    fn sorted(&mut self, cx: &mut CpuCx) -> Result<&[[u32; 2]]> {
        let (Self([entries, sorted]), first_row) = (self, cx.inputs.array("keys")?.len() as u32);
        cx.phase("sort");
        entries.clear();
        entries.extend(
            cx.inputs.slice("inserts")?.iter().zip(first_row..).map(|(&key, row)| [key, row]),
        );
        sorted.resize(entries.len(), [0; 2]);
        sort(entries, sorted, |[key, _]| key);
        cx.phase("insert");
        Ok(sorted)
    }
}

fn answer(cx: &mut CpuCx, index: &impl Index, peak_bytes: usize) -> Result<()> {
    cx.phase("look up");
    let probes = cx.inputs.slice("probes")?;
    look_up(index, Lookup::Point, probes, cx.out.room("rows", probes.len()));
    cx.out.set_scalar("peak_bytes", peak_bytes as u64);
    Ok(())
}

pub struct InTree;

fn load(cx: &CpuCx, tree: &mut Tree) -> Result<()> {
    let (keys, rows) = (cx.inputs.slice("keys")?, cx.inputs.slice("rows")?);
    tree.load(shape(cx.case)?, keys, Some(rows), batch(cx.case)?.0);
    Ok(())
}

impl CpuVariant for InTree {
    /// Only so that loading a tree is timed. A call changes the one that `reset` has loaded.
    type Prepared = Tree;
    type Scratch = (Tree, Inserts);

    fn needs(&self, case: &Case, _: &Cost) -> Result<Needs, Skip> {
        let (shape, (inserts, _)) = (shape(case)?, batch(case)?);
        let tree = shape.bytes(shape.room(case.count("size")?, inserts));
        Ok(Needs { prepares: true, mutates: true, ..Needs::memory(2 * tree + 80 * inserts) })
    }

    fn prepare(&self, cx: &mut CpuCx, tree: &mut Tree) -> Result<()> {
        load(cx, tree)
    }

    fn reset(&self, cx: &mut CpuCx, (tree, _): &mut Self::Scratch) -> Result<()> {
        load(cx, tree)
    }

    fn call(&self, cx: &mut CpuCx, _: &Tree, (tree, inserts): &mut Self::Scratch) -> Result<()> {
        tree.insert(inserts.sorted(cx)?);
        answer(cx, tree, tree.bytes_in_use())
    }
}

pub struct Merged;

impl CpuVariant for Merged {
    type Prepared = ();
    type Scratch = ([Array; 2], Inserts);

    fn needs(&self, case: &Case, cost: &Cost) -> Result<Needs, Skip> {
        Ok(Needs::memory(cost.stored_bytes as usize + 24 * batch(case)?.0))
    }

    fn call(&self, cx: &mut CpuCx, (): &(), (merged, inserts): &mut Self::Scratch) -> Result<()> {
        let (keys, rows) = (cx.inputs.slice::<u32>("keys")?, cx.inputs.slice::<u32>("rows")?);
        let new = inserts.sorted(cx)?;
        if new.is_empty() {
            return answer(cx, &Sorted { keys, rows: Some(rows) }, 8 * keys.len());
        }
        let [all_keys, all_rows] = merged.each_mut().map(|it| it.reuse_as(keys.len() + new.len()));
        merge([keys, rows], new, [all_keys, all_rows]);
        answer(
            cx,
            &Sorted { keys: all_keys, rows: Some(all_rows) },
            merged_bytes(keys.len(), new.len()),
        )
    }
}

/// Each task has a stretch of the old entries, and the new ones that go before or among them.
fn merge([keys, rows]: [&[u32]; 2], new: &[[u32; 2]], merged: [&mut [u32]; 2]) {
    let (chunk, merged) = (chunk_len(keys.len(), 1 << 14), merged.map(Disjoint::new));
    let new_before = |end: usize| match keys.get(end) {
        _ if end == 0 => 0,
        Some(&bound) => new.partition_point(|entry| entry[0] < bound),
        None => new.len(),
    };
    (0..keys.len().max(1)).into_par_iter().step_by(chunk).for_each(|start| {
        let (old, own) =
            (start..keys.len().min(start + chunk), new_before(start)..new_before(start + chunk));
        let places = old.start + own.start..old.end + own.end;
        // SAFETY: both ends of a task's places are its neighbours' other ends.
        let [all_keys, all_rows] =
            merged.each_ref().map(|all| unsafe { all.range(places.clone()) });
        let (keys, rows, mut done) = (&keys[old.clone()], &rows[old], 0);
        for (placed, &[key, row]) in new[own.clone()].iter().enumerate() {
            let end = done + keys[done..].iter().take_while(|&&old| old <= key).count();
            all_keys[done + placed..end + placed].copy_from_slice(&keys[done..end]);
            all_rows[done + placed..end + placed].copy_from_slice(&rows[done..end]);
            (all_keys[end + placed], all_rows[end + placed], done) = (key, row, end);
        }
        all_keys[done + own.len()..].copy_from_slice(&keys[done..]);
        all_rows[done + own.len()..].copy_from_slice(&rows[done..]);
    });
}
