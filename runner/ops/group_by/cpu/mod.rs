//! `group_by` on the CPU, in two phases.
//!
//! First each worker takes morsels of rows, adds what it can to a table of its own, and sorts the
//! rest by partition. Then each partition is merged, in a table that fits the cache. A sample
//! sets the sizes, so that few groups never leave the first tables and many never enter them.

mod batch;
mod plan;
mod spill;
mod table;
mod worker;

use std::sync::Mutex;

use anyhow::Result;
use rayon::prelude::*;

use self::plan::Plan;
use self::spill::Spill;
use self::worker::Worker;
use super::{Group, Value, columns, is_wide};
use crate::data::Data;
use crate::model::{Case, Cost};
use crate::op::{CpuCx, CpuVariant, Needs, Skip};
use crate::ops::numbers;

pub struct Adaptive;

#[derive(Default)]
pub struct Scratch {
    workers: Vec<Worker<i32>>,
    wide_workers: Vec<Worker<i64>>,
    spill: Spill,
    /// Each partition's groups.
    merged: Vec<Vec<Group>>,
}

impl CpuVariant for Adaptive {
    type Prepared = ();
    type Scratch = Scratch;

    fn needs(&self, case: &Case, cost: &Cost) -> Result<Needs, Skip> {
        let spill_bytes = case.count("size")? * (4 + numbers::dtype(case)?.bytes());
        Ok(Needs::memory(spill_bytes + 2 * cost.result_bytes as usize))
    }

    fn call(&self, cx: &mut CpuCx, (): &(), scratch: &mut Scratch) -> Result<()> {
        let Scratch { workers, wide_workers, spill, merged } = scratch;
        if is_wide(cx.inputs) {
            run(cx, wide_workers, spill, merged)
        } else {
            run(cx, workers, spill, merged)
        }
    }
}

fn run<V: Value>(
    cx: &mut CpuCx,
    workers: &mut Vec<Worker<V>>,
    spill: &mut Spill,
    merged: &mut Vec<Vec<Group>>,
) -> Result<()> {
    let (keys, values) = columns::<V>(cx.inputs)?;
    let plan = Plan::new(keys, &mut at_least(workers, 1)[0].table);
    let workers = at_least(workers, plan.workers);

    let morsels = Mutex::new(keys.chunks(plan.morsel).zip(spill.rooms(&plan)).enumerate());
    workers.par_iter_mut().for_each(|worker| {
        worker.start(&plan);
        while let Some((index, (keys, room))) = take(&morsels) {
            let values = values.map(|values| &values[index * plan.morsel..][..keys.len()]);
            worker.add_morsel(&plan, keys, values, room);
        }
        if plan.workers > 1 || worker.has_spilled() {
            worker.spill_table(&plan);
        }
    });
    drop(morsels);
    if let [worker] = workers
        && !worker.has_spilled()
    {
        let groups = worker.table.drain();
        output(cx.out, groups.len()).copy_from_slice(groups);
        return Ok(());
    }
    let merged = at_least(merged, plan.partitions());
    merge(&plan, workers, spill, merged);
    concatenate(merged, cx.out);
    Ok(())
}

fn merge<V: Value>(
    plan: &Plan,
    workers: &mut [Worker<V>],
    spill: &Spill,
    merged: &mut [Vec<Group>],
) {
    let (tables, partials): (Vec<_>, Vec<_>) =
        workers.iter_mut().map(|worker| (&mut worker.table, &worker.partials)).unzip();
    let partitions = Mutex::new(merged.iter_mut().enumerate());
    tables.into_par_iter().for_each(|table| {
        let mut expected = plan.groups / plan.partitions();
        while let Some((partition, groups)) = take(&partitions) {
            table.reset(plan.merge_slots(expected), plan.partition_bits);
            for partials in &partials {
                table.add_all(&partials[partition]);
            }
            for rows in spill.partition::<V>(partition) {
                table.add_all(rows);
            }
            groups.clear();
            groups.extend_from_slice(table.drain());
            // The hash gives every partition about as many.
            expected = groups.len();
        }
    });
}

fn concatenate(merged: &[Vec<Group>], out: &mut Data) {
    const GROUPS_PER_TASK: usize = 1 << 14;
    let total = merged.iter().map(Vec::len).sum();
    let mut rest = output(out, total);
    let places = merged.iter().map(|groups| rest.split_off_mut(..groups.len()).expect("counted"));
    let places = places.collect::<Vec<_>>().into_par_iter().zip(merged);
    let least = merged.len() * GROUPS_PER_TASK / total.max(1);
    places.with_min_len(least).for_each(|(place, groups)| place.copy_from_slice(groups));
}

fn output(out: &mut Data, groups: usize) -> &mut [Group] {
    bytemuck::cast_slice_mut(out.room::<u32>("groups", groups * Group::WORDS))
}

/// The next piece of work. Taking them one by one keeps fast and slow cores equally busy.
fn take<I: Iterator>(queue: &Mutex<I>) -> Option<I::Item> {
    queue.lock().expect("another worker panicked").next()
}

/// The first `len` items. Any others keep their memory for a later call.
fn at_least<T: Default>(items: &mut Vec<T>, len: usize) -> &mut [T] {
    items.resize_with(items.len().max(len), T::default);
    &mut items[..len]
}
