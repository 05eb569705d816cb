//! `external_sort` with the keys sorted on the GPU: twelve bytes of each record go up the bus, and
//! four come back.

use anyhow::Result;
use rayon::prelude::*;

use super::Record;
use super::keys::{Key, KeySorter, TASK_RECORDS, key_of};
use super::passes::{self, Plan};
use crate::gpu::{Kernel, striding_groups};
use crate::kernels::sort::gpu::{Rows, Sorter};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Skip};

const PICK: Kernel =
    Kernel::builtin(include_str!("../../../shaders/external_sort/pick.wgsl"), "pick");

pub struct OnGpu;

impl GpuVariant for OnGpu {
    fn needs(&self, case: &Case, _: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let Plan { memory, batch, .. } = Plan::of(case)?;
        Skip::unless_binds("a batch's keys", size_of::<Key>() * batch, limits)?;
        Ok(Needs::memory(memory + 4 * size_of::<Key>() * batch))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (plan, records, scratch) =
            (Plan::of(cx.case)?, cx.file("records")?, cx.file("scratch")?);
        let path =
            passes::sort(&plan, records, scratch, &mut DeviceSorter { cx, keys: Vec::new() })?;
        passes::output(&path, cx.out);
        Ok(())
    }
}

struct DeviceSorter<'a, 'c> {
    cx: &'a mut GpuCx<'c>,
    keys: Vec<Key>,
}

impl KeySorter for DeviceSorter<'_, '_> {
    fn phase(&mut self, name: &'static str) {
        self.cx.stream().clock.enter(name);
    }

    /// A stable sort by each word, from the last to the first.
    fn sort(&mut self, records: &[Record], order: &mut [u32]) -> Result<()> {
        let (Self { cx, keys }, len) = (self, records.len());
        records.par_iter().with_min_len(TASK_RECORDS).map(key_of).collect_into_vec(keys);
        let keys = cx.upload("keys", keys.as_flattened())?;
        cx.stream().clock.enter("encode");
        let (picked, sorted) = (
            Rows::pairs(*cx, ["words", "places"], len)?,
            Rows::pairs(*cx, ["sorted words", "order"], len)?,
        );
        let bindings = [
            ("keys", &keys),
            ("order", sorted.payloads()),
            ("words", &picked.keys),
            ("places", picked.payloads()),
        ];
        for word in [2, 1, 0] {
            cx.dispatch(&PICK, &bindings, &[len as u32, word], striding_groups(len))?;
            Sorter::default().sort(*cx, &picked, &sorted)?;
        }
        cx.stream().download(vec![(sorted.payloads().clone(), bytemuck::cast_slice_mut(order))])
    }
}
