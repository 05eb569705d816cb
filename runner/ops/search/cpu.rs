//! `search` on the CPU. Searches advance in batches, so that their cache misses overlap.

use anyhow::Result;
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{lookup, only_for_points};
use crate::kernels::hash::hash_key;
use crate::kernels::hash_table::cpu::{ABSENT, BLOCK, Table, TableMemory};
use crate::kernels::hash_table::partition::Partitions;
use crate::kernels::index::btree::Tree;
use crate::kernels::index::fast::{self, Fast};
use crate::kernels::index::{Index, NONE, Sorted, look_up};
use crate::model::{Case, Cost};
use crate::op::{CpuCx, CpuVariant, Needs, Operator, Skip};
use crate::ops::indexed::shape;

pub fn register(op: &mut Operator) {
    op.cpu("batched_binary", "Binary searches without branches", |cx: &mut CpuCx| {
        answer(cx, &Sorted { keys: cx.inputs.slice("keys")?, rows: None })
    });
    op.cpu("batched_fast", "A static tree; one vector compare for each cache line", FastSearch);
    op.cpu("batched_btree", "A B+tree; binary search within each page", TreeSearch);
    op.cpu("batched_hash", "A cache line to a bucket, fetched ahead", HashSearch);
}

fn answer(cx: &mut CpuCx, index: &impl Index) -> Result<()> {
    let probes = cx.inputs.slice("probes")?;
    look_up(index, lookup(cx.case)?, probes, cx.out.room("rows", probes.len()));
    Ok(())
}

fn index_of(bytes: usize) -> Result<Needs, Skip> {
    Ok(Needs { prepares: true, ..Needs::memory(bytes) })
}

struct FastSearch;

impl CpuVariant for FastSearch {
    type Prepared = Fast;
    type Scratch = ();

    fn needs(&self, case: &Case, _: &Cost) -> Result<Needs, Skip> {
        index_of(4 * fast::words(case.count("size")?))
    }

    fn prepare(&self, cx: &mut CpuCx, tree: &mut Fast) -> Result<()> {
        cx.inputs.slice("keys").map(|keys| tree.build(keys))
    }

    fn call(&self, cx: &mut CpuCx, tree: &Fast, (): &mut ()) -> Result<()> {
        answer(cx, tree)
    }
}

struct TreeSearch;

impl CpuVariant for TreeSearch {
    type Prepared = Tree;
    type Scratch = ();

    fn needs(&self, case: &Case, _: &Cost) -> Result<Needs, Skip> {
        let shape = shape(case)?;
        index_of(shape.bytes(shape.room(case.count("size")?, 0)))
    }

    fn prepare(&self, cx: &mut CpuCx, tree: &mut Tree) -> Result<()> {
        tree.load(shape(cx.case)?, cx.inputs.slice("keys")?, None, 0);
        Ok(())
    }

    fn call(&self, cx: &mut CpuCx, tree: &Tree, (): &mut ()) -> Result<()> {
        answer(cx, tree)
    }
}

struct HashSearch;

impl CpuVariant for HashSearch {
    type Prepared = (Partitions, TableMemory);
    type Scratch = ();

    fn needs(&self, case: &Case, _: &Cost) -> Result<Needs, Skip> {
        only_for_points(case)?;
        let size = case.count("size")?;
        index_of(8 * size + TableMemory::bytes(size))
    }

    fn prepare(&self, cx: &mut CpuCx, (partitions, memory): &mut Self::Prepared) -> Result<()> {
        partitions.split_for_table(cx.inputs.slice("keys")?);
        memory.build(partitions);
        Ok(())
    }

    fn call(&self, cx: &mut CpuCx, (_, memory): &Self::Prepared, (): &mut ()) -> Result<()> {
        let (probes, table, level) = (cx.inputs.slice("probes")?, memory.table(), Level::new());
        let blocks =
            probes.par_chunks(BLOCK).zip(cx.out.room("rows", probes.len()).par_chunks_mut(BLOCK));
        blocks.for_each(|(probes, rows)| dispatch!(level, simd => find(simd, table, probes, rows)));
        Ok(())
    }
}

#[simd]
fn find<S: Simd>(simd: S, table: Table, probes: &[u32], rows: &mut [u32]) {
    const { assert!(ABSENT == NONE) };
    let (mut hashes, mut payloads) = ([0; BLOCK], [ABSENT; BLOCK]);
    for (hash, &probe) in hashes.iter_mut().zip(probes) {
        *hash = hash_key(probe);
    }
    table.look_up(simd, &hashes[..probes.len()], &mut payloads);
    rows.copy_from_slice(&payloads[..probes.len()]);
    if table.has_runs {
        rows.iter_mut()
            .filter(|row| **row != ABSENT)
            .for_each(|row| *row = table.rows(&{ *row })[0]);
    }
}
