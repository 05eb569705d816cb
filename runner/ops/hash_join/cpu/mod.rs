//! `hash_join` on the CPU: threads build a partition of the table each, and then all probe it.

mod probe;

use anyhow::Result;

use self::probe::{Probe, probe};
use super::build_rows;
use crate::data::Array;
use crate::kernels::hash_table::cpu::{Table, TableMemory};
use crate::kernels::hash_table::partition::{CACHED_ROWS, Partitions};
use crate::model::{Case, Cost};
use crate::op::{CpuCx, CpuVariant, Needs, Skip};

pub enum Join {
    Prefetch,
    Radix,
}

#[derive(Default)]
pub struct Scratch {
    build: Partitions,
    probe: Partitions,
    table: TableMemory,
    /// The pairs that the output's memory holds.
    capacity: usize,
}

impl CpuVariant for Join {
    type Prepared = ();
    type Scratch = Scratch;

    fn needs(&self, case: &Case, _: &Cost) -> Result<Needs, Skip> {
        let rows = build_rows(case)?;
        let partitioned = rows + if let Self::Radix = self { case.count("size")? } else { 0 };
        Ok(Needs::memory(8 * partitioned + TableMemory::bytes(rows)))
    }

    fn call(&self, cx: &mut CpuCx, (): &(), scratch: &mut Scratch) -> Result<()> {
        let (build, keys) = (cx.inputs.slice::<u32>("build")?, cx.inputs.slice::<u32>("probe")?);
        cx.phase("build");
        scratch.build.split_for_table(build);
        scratch.table.build(&scratch.build);
        let table = scratch.table.table();
        if let Self::Radix = self {
            cx.phase("partition");
            scratch.probe.split(keys, build.len().div_ceil(CACHED_ROWS));
        }
        cx.phase("probe");
        let (out, capacity) = (cx.out.array_mut("pairs"), &mut scratch.capacity);
        match self {
            Self::Prefetch => fill(&table, keys, out, capacity),
            Self::Radix => fill(&table, scratch.probe.entries(), out, capacity),
        }
        Ok(())
    }
}

/// Probes into the memory at hand, and again if that has to grow.
fn fill(table: &Table, probes: &[impl Probe], out: &mut Array, capacity: &mut usize) {
    let mut pairs = probes.len();
    loop {
        *capacity = pairs.max(*capacity);
        pairs = probe(table, probes, out.reuse_as::<u32>(2 * *capacity).as_chunks_mut().0);
        if pairs <= *capacity {
            return out.truncate(2 * pairs);
        }
    }
}
