//! Sorting a batch's keys, which is all that the variants differ in; and the CPU's way.

use anyhow::Result;
use rayon::prelude::*;

use super::passes::{self, Plan};
use super::{KEY_BYTES, Record};
use crate::kernels::sort::cpu::sort;
use crate::model::{Case, Cost};
use crate::op::{CpuCx, CpuVariant, Needs, Skip};

/// The fewest records that repay a task.
pub const TASK_RECORDS: usize = 1 << 11;

/// Words that sort as a key's bytes do, the first one first.
pub type Key = [u32; 3];

#[inline(always)]
pub fn key_of(record: &Record) -> Key {
    let word = |at: usize| {
        u32::from_be_bytes([record[at], record[at + 1], record[at + 2], record[at + 3]])
    };
    [word(0), word(4), word(KEY_BYTES - 4) & 0xffff]
}

pub trait KeySorter {
    /// Reports what follows under `name`.
    fn phase(&mut self, name: &'static str);

    /// Fills `order` with the places of the records, in the order of their keys.
    fn sort(&mut self, records: &[Record], order: &mut [u32]) -> Result<()>;
}

pub struct OnCpu;

impl CpuVariant for OnCpu {
    type Prepared = ();
    type Scratch = ();

    fn needs(&self, case: &Case, _: &Cost) -> Result<Needs, Skip> {
        Ok(Needs::memory(Plan::of(case)?.memory))
    }

    fn call(&self, cx: &mut CpuCx, (): &(), (): &mut ()) -> Result<()> {
        let (plan, inputs) = (Plan::of(cx.case)?, cx.inputs);
        let path = passes::sort(
            &plan,
            inputs.file("records")?,
            inputs.file("scratch")?,
            &mut Sorter { cx, entries: Default::default() },
        )?;
        passes::output(&path, cx.out);
        Ok(())
    }
}

struct Sorter<'a, 'c> {
    cx: &'a mut CpuCx<'c>,
    /// Each key's first word and its place, before and after.
    entries: [Vec<[u32; 2]>; 2],
}

impl KeySorter for Sorter<'_, '_> {
    fn phase(&mut self, name: &'static str) {
        self.cx.phase(name);
    }

    fn sort(&mut self, records: &[Record], order: &mut [u32]) -> Result<()> {
        self.cx.phase("sort");
        let [entries, sorted] = &mut self.entries;
        let numbered = records.par_iter().with_min_len(TASK_RECORDS).enumerate();
        numbered.map(|(at, record)| [key_of(record)[0], at as u32]).collect_into_vec(entries);
        sorted.resize(entries.len(), [0; 2]);
        sort(entries, sorted, |[word, _]| word);
        for ties in sorted.chunk_by_mut(|a, b| a[0] == b[0]).filter(|ties| ties.len() > 1) {
            ties.par_sort_unstable_by_key(|&[_, at]| key_of(&records[at as usize]));
        }
        order.iter_mut().zip(sorted).for_each(|(place, entry)| *place = entry[1]);
        Ok(())
    }
}
