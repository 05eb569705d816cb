//! `sort` on the CPU.

use anyhow::Result;
use rayon::prelude::*;
use voracious_radix_sort::Voracious;

use crate::data::{Array, Dtype};
use crate::kernels::order::Order;
use crate::kernels::sort::cpu::sort;
use crate::model::{Case, Cost};
use crate::op::{CpuCx, CpuVariant, Needs, Operator, Skip};
use crate::ops::ordered;

/// The fewest rows that repay a task that only copies them.
const TASK_ROWS: usize = 1 << 15;

pub fn register(op: &mut Operator) {
    op.cpu(
        "partitioned",
        "Radix: the top bits first, then the rest within the cache",
        Sort::Partitioned,
    );
    op.cpu("voracious", "The radix sort of the crate voracious_radix_sort", Sort::Voracious);
}

enum Sort {
    Partitioned,
    Voracious,
}

impl CpuVariant for Sort {
    type Prepared = ();
    /// Keys beside their payloads, before and after.
    type Scratch = [Array; 2];

    fn needs(&self, case: &Case, cost: &Cost) -> Result<Needs, Skip> {
        // Either sort may take one more copy.
        let copies = if case.flag("payload")? { 3 } else { 1 };
        Ok(Needs::memory(copies * cost.stored_bytes as usize))
    }

    fn call(&self, cx: &mut CpuCx, (): &(), scratch: &mut [Array; 2]) -> Result<()> {
        let (input, order) = (cx.inputs.array("keys")?, ordered::ascending(cx.case)?);
        let (keys, dtype, len) = (input.cast::<u32>(), input.dtype(), input.len());
        let Ok(payloads) = cx.inputs.slice::<u32>("payload") else {
            let [sorted] = cx.out.rooms([("keys", dtype, len)]);
            match (self, dtype) {
                (Self::Voracious, _) => sort_voraciously(keys, sorted.cast_mut(), order, dtype),
                (_, Dtype::U32) => sort(keys, sorted.cast_mut(), |key| key),
                _ => sort(keys, sorted.cast_mut(), move |bits| order.key(bits)),
            }
            return Ok(());
        };
        let [pairs, sorted] = scratch.each_mut().map(|array| array.reuse_as::<u64>(len));
        (&mut *pairs, keys, payloads).into_par_iter().with_min_len(TASK_ROWS).for_each(
            |(pair, &bits, &payload)| {
                *pair = u64::from(payload) << 32 | u64::from(order.key(bits));
            },
        );
        let sorted = if let Self::Voracious = self {
            let sorter = pairs.voracious_mt().threads(rayon::current_num_threads());
            sorter.stable().sort_by_key(|&pair| pair as u32);
            pairs
        } else {
            sort(pairs, sorted, |pair| pair as u32);
            sorted
        };
        let outputs = cx.out.rooms([("keys", dtype, len), ("payload", Dtype::U32, len)]);
        let [keys, payloads] = outputs.map(Array::cast_mut::<u32>);
        (&*sorted, keys, payloads).into_par_iter().with_min_len(TASK_ROWS).for_each(
            |(&pair, bits, payload)| {
                (*bits, *payload) = (order.bits(pair as u32), (pair >> 32) as u32);
            },
        );
        Ok(())
    }
}

fn sort_voraciously(keys: &[u32], sorted: &mut [u32], order: Order, dtype: Dtype) {
    sorted.par_chunks_mut(TASK_ROWS).zip(keys.par_chunks(TASK_ROWS)).for_each(|(sorted, keys)| {
        sorted.iter_mut().zip(keys).for_each(|(key, &bits)| *key = order.key(bits));
    });
    sorted.voracious_mt().threads(rayon::current_num_threads()).sort();
    if dtype != Dtype::U32 {
        let chunks = sorted.par_chunks_mut(TASK_ROWS);
        chunks.for_each(|keys| keys.iter_mut().for_each(|key| *key = order.bits(*key)));
    }
}
