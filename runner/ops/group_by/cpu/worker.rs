//! The first phase, on one thread.

use super::batch::{BATCH, Runs};
use super::plan::Plan;
use super::spill::{Room, Row};
use super::table::Table;
use super::{Group, Value, at_least};
use crate::data::prefetch;

/// Aligned so that no two workers write to one cache line.
#[derive(Default)]
#[repr(align(128))]
pub struct Worker<V> {
    pub table: Table,
    /// By partition: groups that hold some of their key's rows.
    pub partials: Vec<Vec<Group>>,
    /// The rows of a morsel that the table did not take.
    refused: Vec<Row<V>>,
    /// The partition of each row that is being spilled.
    partitions: Vec<u16>,
    spilled: bool,
}

impl<V: Value> Worker<V> {
    pub fn start(&mut self, plan: &Plan) {
        self.table.reset(plan.local_slots.unwrap_or(0), 0);
        at_least(&mut self.partials, plan.partitions()).iter_mut().for_each(Vec::clear);
        self.spilled = false;
    }

    /// Whether any of its rows are outside its table.
    pub fn has_spilled(&self) -> bool {
        self.spilled
    }

    pub fn spill_table(&mut self, plan: &Plan) {
        for &group in self.table.drain() {
            self.partials[plan.partition_of(group.key)].push(group);
        }
    }

    pub fn add_morsel(&mut self, plan: &Plan, keys: &[u32], values: Option<&[V]>, room: Room<V>) {
        static ZEROS: [i64; Plan::LONGEST_MORSEL] = [0; _];
        let values = &values.unwrap_or(bytemuck::cast_slice(&ZEROS))[..keys.len()];
        // A batch reads its columns in bursts, which the hardware does not fetch ahead of.
        let batches = keys.chunks(BATCH).zip(values.chunks(BATCH)).inspect(|(keys, values)| {
            for row in (2 * BATCH..3 * BATCH).step_by(64 / size_of::<V>()) {
                prefetch(keys, row);
                prefetch(values, row);
            }
        });
        if let Some(runs) = &mut Runs::if_long(keys) {
            batches.for_each(|(keys, values)| self.add_runs(plan, runs.fold(keys, values)));
        } else if plan.local_slots.is_some() {
            self.refused.clear();
            batches.for_each(|(keys, values)| self.add_rows(keys, values));
            room.fill(plan, self.refused.iter().copied(), &mut self.partitions);
            self.spilled |= !self.refused.is_empty();
        } else {
            room.fill(plan, rows(keys, values), &mut self.partitions);
            self.spilled = true;
        }
    }

    fn add_rows(&mut self, keys: &[u32], values: &[V]) {
        let row = |index: usize| Row { key: keys[index], value: values[index] };
        let refused = self.table.add_batch(rows(keys, values).map(Group::from));
        self.refused.extend(refused.iter().map(|&index| row(index.into())));
    }

    fn add_runs(&mut self, plan: &Plan, runs: &[Group]) {
        for &index in self.table.add_batch(runs.iter().copied()) {
            let run = runs[usize::from(index)];
            self.partials[plan.partition_of(run.key)].push(run);
            self.spilled = true;
        }
    }
}

fn rows<V: Value>(keys: &[u32], values: &[V]) -> impl ExactSizeIterator<Item = Row<V>> + Clone {
    keys.iter().zip(values).map(|(&key, &value)| Row { key, value })
}
