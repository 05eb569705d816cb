//! The first phase, on one thread.

use super::plan::Plan;
use super::spill::{Room, Row};
use super::table::{BATCH, Table};
use super::{Group, at_least};

/// Aligned so that no two workers write to one cache line.
#[derive(Default)]
#[repr(align(128))]
pub struct Worker {
    pub table: Table,
    /// By partition: groups that hold some of their key's rows.
    pub partials: Vec<Vec<Group>>,
    /// The rows of a morsel that the table did not take.
    refused: Vec<Row>,
    spilled: bool,
}

impl Worker {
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

    pub fn add_morsel(&mut self, plan: &Plan, keys: &[u32], values: Option<&[i32]>, room: Room) {
        static ZEROS: [i32; Plan::LONGEST_MORSEL] = [0; _];
        let values = &values.unwrap_or(&ZEROS)[..keys.len()];
        let batches = keys.chunks(BATCH).zip(values.chunks(BATCH));
        if has_long_runs(keys) {
            let mut runs = [Group::default(); BATCH];
            for (keys, values) in batches {
                self.add_runs(plan, fold_runs(keys, values, &mut runs));
            }
        } else if plan.local_slots.is_some() {
            self.refused.clear();
            batches.for_each(|(keys, values)| self.add_rows(keys, values));
            room.fill(plan, self.refused.len(), |index| self.refused[index]);
            self.spilled |= !self.refused.is_empty();
        } else {
            room.fill(plan, keys.len(), |index| Row { key: keys[index], value: values[index] });
            self.spilled = true;
        }
    }

    fn add_rows(&mut self, keys: &[u32], values: &[i32]) {
        let values = &values[..keys.len()];
        let row = |index: usize| Row { key: keys[index], value: values[index] };
        let refused = self.table.add_batch(keys.len(), |index| row(index).into());
        self.refused.extend(refused.iter().map(|&index| row(index.into())));
    }

    fn add_runs(&mut self, plan: &Plan, runs: &[Group]) {
        for &index in self.table.add_batch(runs.len(), |index| runs[index]) {
            let run = runs[usize::from(index)];
            self.partials[plan.partition_of(run.key)].push(run);
            self.spilled = true;
        }
    }
}

/// Whether the morsel starts as sorted keys do. Rows of one key in a table wait for each other.
fn has_long_runs(keys: &[u32]) -> bool {
    let start = &keys[..keys.len().min(BATCH)];
    start.windows(2).filter(|pair| pair[0] != pair[1]).count() < start.len() / 3
}

/// A group for each run of equal keys in a batch.
fn fold_runs<'a>(keys: &[u32], values: &[i32], runs: &'a mut [Group; BATCH]) -> &'a [Group] {
    if keys.iter().fold(0, |differences, key| differences | (key ^ keys[0])) == 0 {
        let sum = values.iter().map(|&value| i64::from(value)).sum();
        runs[0] = Group { key: keys[0], count: keys.len() as u32, sum };
        return &runs[..1];
    }
    // Each run is left with the totals up to its end, which takes no branch.
    let (mut last, mut total) = (0, Group { key: keys[0], count: 0, sum: 0 });
    for (&key, &value) in keys.iter().zip(values) {
        last += usize::from(key != total.key);
        total = Group { key, count: total.count + 1, sum: total.sum + i64::from(value) };
        runs[last % BATCH] = total;
    }
    for run in (1..=last).rev() {
        runs[run].count -= runs[run - 1].count;
        runs[run].sum -= runs[run - 1].sum;
    }
    &runs[..=last]
}
