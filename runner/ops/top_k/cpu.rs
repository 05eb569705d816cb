//! `top_k` on the CPU. For a small `k`, bandwidth is the limit, whatever the column's order.

use anyhow::Result;
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{descending, wanted};
use crate::data::{Array, Dtype};
use crate::kernels::order::Order;
use crate::kernels::parallel::chunk_len;
use crate::op::CpuCx;

/// The fewest values that repay a task.
const TASK_VALUES: usize = 1 << 15;

pub fn top_k(cx: &mut CpuCx) -> Result<()> {
    let (input, k, order) = (cx.inputs.array("values")?, wanted(cx.case)?, descending(cx.case)?);
    let (values, level) = (input.cast::<u32>(), Level::new());
    // There are about as many blocks as the chosen ones have values.
    let block = (values.len() / k.max(1)).isqrt().next_power_of_two().max(32);
    let chunk = chunk_len(values.len(), TASK_VALUES).next_multiple_of(block);
    let mut blocks = vec![0; values.len().div_ceil(block)];
    let chunks = values.par_chunks(chunk).zip(blocks.par_chunks_mut(chunk / block)).enumerate();
    chunks.for_each(|(index, (values, blocks))| {
        dispatch!(level, simd => rate_blocks(simd, order, values, block, index * chunk / block, blocks));
    });
    let bar = keep_first(&mut blocks, k).map_or(u32::MAX, |last| (last >> 32) as u32);
    let passing =
        blocks.par_iter().with_min_len(TASK_VALUES.div_ceil(block)).flat_map_iter(|&chosen| {
            let start = chosen as u32 as usize * block;
            let keys = values[start..].iter().take(block).map(move |&bits| order.key(bits));
            keys.zip(start..).filter(move |&(key, _)| key <= bar).map(|(key, row)| entry(key, row))
        });
    let mut entries: Vec<_> = passing.collect();
    keep_first(&mut entries, k);
    entries.par_sort_unstable();
    let outputs = cx.out.rooms([("values", input.dtype(), k), ("rows", Dtype::U32, k)]);
    let [largest, rows] = outputs.map(Array::cast_mut::<u32>);
    for (at, entry) in entries.into_iter().enumerate() {
        (largest[at], rows[at]) = (order.bits((entry >> 32) as u32), entry as u32);
    }
    Ok(())
}

fn entry(key: u32, at: usize) -> u64 {
    u64::from(key) << 32 | at as u64
}

/// Returns the first entry that was dropped, which none that are kept come after.
fn keep_first(entries: &mut Vec<u64>, k: usize) -> Option<u64> {
    let dropped = (k < entries.len()).then(|| *entries.select_nth_unstable(k).1);
    entries.truncate(k);
    dropped
}

/// Each block's first key, above its number.
#[simd]
fn rate_blocks<S: Simd>(
    _: S,
    order: Order,
    values: &[u32],
    block: usize,
    first: usize,
    out: &mut [u64],
) {
    for (at, (values, out)) in values.chunks(block).zip(out).enumerate() {
        let mut least = u32::MAX;
        for &bits in values {
            least = least.min(order.key(bits));
        }
        *out = entry(least, first + at);
    }
}
