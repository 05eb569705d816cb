//! `star_join` on the CPU. Each join narrows a batch's list of rows, with no branch on the data.

use anyhow::Result;
use hashbrown::HashMap;
use rayon::prelude::*;

use super::queries::{ATTRIBUTE_BITS, Join, Query};
use super::{described, passing};
use crate::data::{Data, prefetch};
use crate::kernels::parallel::chunk_len;
use crate::op::{CpuCx, CpuVariant};
use crate::ops::groups::Group;

const BATCH: usize = 2048;

/// A join's array, and a bit for each key that passes, which is small enough for a core's cache.
#[derive(Default)]
pub struct Table {
    codes: Vec<u16>,
    passing: Vec<u64>,
    first_key: u32,
}

impl Table {
    fn build(
        &mut self,
        join: &Join,
        keys: std::ops::RangeInclusive<u32>,
        inputs: &Data,
    ) -> Result<()> {
        let (own_keys, passes) =
            (inputs.slice::<u32>(join.dimension.key())?, passing(&join.tests, inputs)?);
        let grouped = join.grouped_by.map(|name| inputs.slice::<u32>(name)).transpose()?;
        const KEYS_PER_TASK: usize = 1 << 14;
        let (first_key, len) = (*keys.start(), keys.count().next_multiple_of(64));
        self.first_key = first_key;
        self.codes.resize(len, 0);
        self.passing.resize(len / 64, 0);
        let tasks = self
            .codes
            .par_chunks_mut(KEYS_PER_TASK)
            .zip(self.passing.par_chunks_mut(KEYS_PER_TASK / 64));
        // A dimension is in the order of its keys, so each task has a stretch of its rows.
        tasks.enumerate().for_each(|(task, (codes, passing))| {
            let first = first_key + (task * KEYS_PER_TASK) as u32;
            let rows = [first, first + codes.len() as u32]
                .map(|bound| own_keys.partition_point(|&key| key < bound));
            passing.fill(0);
            for row in rows[0]..rows[1] {
                let at = (own_keys[row] - first) as usize;
                passing[at / 64] |= u64::from(passes(row)) << (at % 64);
                codes[at] = grouped.map_or(0, |values| values[row] % (1 << ATTRIBUTE_BITS)) as u16;
            }
        });
        Ok(())
    }

    #[inline(always)]
    fn has(&self, key: u32) -> bool {
        let at = key.wrapping_sub(self.first_key) as usize;
        self.passing[at / 64] >> (at % 64) & 1 == 1
    }
}

pub struct Selections;

impl CpuVariant for Selections {
    type Prepared = ();
    type Scratch = [Table; 4];

    fn call(&self, cx: &mut CpuCx, (): &(), built: &mut [Table; 4]) -> Result<()> {
        let ((query, tables), inputs) = (described(cx.case)?, cx.inputs);
        cx.phase("build");
        let building = built.par_iter_mut().zip(&query.joins);
        building
            .try_for_each(|(table, join)| table.build(join, tables.keys(join.dimension), inputs))?;
        cx.phase("probe");
        let columns = |names: &mut dyn Iterator<Item = &str>| {
            names.map(|it| inputs.slice(it)).collect::<Result<Vec<_>>>()
        };
        let scan = Scan {
            keys: columns(&mut query.joins.iter().map(Join::foreign_key))?,
            tested: columns(&mut query.tests.iter().map(|test| test.column))?,
            measured: columns(&mut query.measured().into_iter())?,
            query: &query,
            tables: built,
        };
        let chunk = chunk_len(tables.facts, 8 * BATCH);
        let parts = (0..tables.facts).into_par_iter().step_by(chunk).fold(
            HashMap::new,
            |mut groups, start| {
                let end = tables.facts.min(start + chunk);
                (start..end)
                    .step_by(BATCH)
                    .for_each(|first| scan.batch(first..end.min(first + BATCH), &mut groups));
                groups
            },
        );
        let groups = parts.reduce(HashMap::new, |mut groups, more| {
            more.into_values().for_each(|group| add(&mut groups, group));
            groups
        });
        let room = bytemuck::cast_slice_mut::<u32, Group>(
            cx.out.room("groups", groups.len() * Group::WORDS),
        );
        room.iter_mut().zip(groups.into_values()).for_each(|(place, group)| *place = group);
        Ok(())
    }
}

#[inline(always)]
fn add(groups: &mut HashMap<u32, Group>, Group { key, count, sum }: Group) {
    let group = groups.entry(key).or_insert(Group { key, ..Group::default() });
    (group.count, group.sum) = (group.count + count, group.sum + sum);
}

struct Scan<'a> {
    query: &'a Query,
    tables: &'a [Table],
    keys: Vec<&'a [u32]>,
    tested: Vec<&'a [u32]>,
    measured: Vec<&'a [u32]>,
}

impl Scan<'_> {
    fn batch(&self, rows: std::ops::Range<usize>, groups: &mut HashMap<u32, Group>) {
        let (mut kept, mut count) = ([0u16; BATCH], 0);
        for (at, &key) in self.keys[0][rows.clone()].iter().enumerate() {
            kept[count % BATCH] = at as u16;
            count += usize::from(self.tables[0].has(key));
        }
        let mut kept = &mut kept[..count];
        for (table, keys) in self.tables.iter().zip(&self.keys).skip(1) {
            kept = narrow(kept, &keys[rows.clone()], |key| table.has(key));
        }
        for (test, values) in self.query.tests.iter().zip(&self.tested) {
            let (low, high) = (*test.ranges[0].start(), *test.ranges[0].end());
            kept =
                narrow(kept, &values[rows.clone()], |value| value.wrapping_sub(low) <= high - low);
        }
        let rows = kept.iter().map(|&at| rows.start + usize::from(at));
        rows.clone().for_each(|row| self.measured.iter().for_each(|values| prefetch(values, row)));
        let mut shifts = [None; 4];
        for (shift, join) in shifts.iter_mut().zip(&self.query.joins) {
            *shift = join.grouped_by.map(|_| self.query.shift(join));
        }
        for row in rows {
            let joins = self.tables.iter().zip(&self.keys).zip(shifts);
            let parts = joins.filter_map(|((table, keys), shift)| {
                shift.map(|shift| {
                    u32::from(table.codes[(keys[row] - table.first_key) as usize]) << shift
                })
            });
            let sum = self.query.measure_of([self.measured[0][row], self.measured[1][row]]).into();
            add(groups, Group { key: parts.sum(), count: 1, sum });
        }
    }
}

#[inline(always)]
fn narrow<'a>(kept: &'a mut [u16], values: &[u32], passes: impl Fn(u32) -> bool) -> &'a mut [u16] {
    // Where the next row goes depends on this one, so loads would not overlap by themselves.
    kept.iter().for_each(|&at| prefetch(values, at.into()));
    let mut count = 0;
    for at in 0..kept.len() {
        let row = kept[at];
        kept[count] = row;
        count += usize::from(passes(values[usize::from(row)]));
    }
    &mut kept[..count]
}
