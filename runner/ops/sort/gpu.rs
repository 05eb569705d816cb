//! `sort` on the GPU.

use anyhow::Result;

use crate::data::Dtype;
use crate::gpu::{Kernel, striding_groups};
use crate::kernels::order::Order;
use crate::kernels::sort::gpu::{Rows, Sorter, end_pass};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};
use crate::ops::ordered;

const BITONIC: &str = include_str!("../../../shaders/sort/bitonic.wgsl");
const LOAD: Kernel = Kernel::builtin(BITONIC, "load");
const EXCHANGE: Kernel = Kernel::builtin(BITONIC, "exchange");

pub fn register(op: &mut Operator) {
    op.gpu("radix", "Four stable passes, a byte each", Sort::Radix);
    op.gpu("merge", "Sorts tiles, then merges pairs of runs in equal shares", Sort::Merge);
    op.gpu("buckets", "Splits at a sample's keys, then merges each bucket", Sort::Buckets)
        .by_request();
    op.gpu("bitonic", "A sorting network, a step to a dispatch", Sort::Bitonic).by_request();
}

enum Sort {
    Radix,
    Merge,
    Buckets,
    Bitonic,
}

impl GpuVariant for Sort {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let column = 4 * case.count("size")?;
        Skip::unless_binds("the keys", column, limits)?;
        let dealt = if let Self::Buckets = self { 2 * column } else { 0 };
        Ok(Needs::memory(2 * cost.result_bytes as usize + dealt + column / 8))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (keys, order) = (cx.input("keys")?, ordered::ascending(cx.case)?);
        let mut source = Rows::of_keys(keys.whole()?);
        let mut target = Rows::of_keys(&cx.scratch("keys", keys.rows())?);
        if cx.has_input("payload") {
            source.payloads = Some(cx.input("payload")?.whole()?.clone());
            target.payloads = Some(cx.scratch("payload", keys.rows())?);
        }
        let sorter = Sorter { order, first_row: 0 };
        match self {
            Self::Radix => sorter.radix_sort(cx, &source, &target)?,
            Self::Merge => sorter.merge_sort(cx, &source, &target)?,
            Self::Buckets => sorter.bucket_sort(cx, &source, &target)?,
            Self::Bitonic => bitonic_sort(cx, order, &source, &target)?,
        }
        cx.output("keys", keys.dtype(), [target.keys]);
        if let Some(payloads) = target.payloads {
            cx.output("payload", Dtype::U32, [payloads]);
        }
        Ok(())
    }
}

fn bitonic_sort(cx: &mut GpuCx, order: Order, source: &Rows, target: &Rows) -> Result<()> {
    let ([flip, flip_negative], len) = (bytemuck::cast(order), source.keys.len());
    let defines: &[&str] = if source.payloads.is_some() { &["payloads"] } else { &[] };
    let bindings = [
        ("keys", &source.keys),
        ("payloads", source.payloads()),
        ("sorted_keys", &target.keys),
        ("sorted_payloads", target.payloads()),
    ];
    // Each stage mirrors its runs, and then halves the distance.
    let stage = |bits: u32| {
        std::iter::once(u32::MAX >> (31 - bits)).chain((0..bits).rev().map(|bit| 1 << bit))
    };
    let exchanges =
        (0..len.next_power_of_two().ilog2()).flat_map(stage).map(|mask| (EXCHANGE, mask));
    for (kernel, mask) in std::iter::once((LOAD, 0)).chain(exchanges) {
        let params = [flip, flip_negative, len as u32, mask];
        cx.dispatch(&kernel.define(defines), &bindings, &params, striding_groups(len))?;
        end_pass(cx, len)?;
    }
    Ok(())
}
