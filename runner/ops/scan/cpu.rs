//! `scan` on the CPU. Beyond the cache, bandwidth is the limit.

use anyhow::Result;
use fearless_simd::{Level, dispatch, prelude::*, u32x16};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{heads_of, is_head};
use crate::kernels::disjoint::Disjoint;
use crate::kernels::relay::{Carry, Relay};
use crate::op::{CpuCx, CpuVariant};

/// Values that a thread adds up, and then scans while they are still in its cache.
const BLOCK: usize = 1 << 14;

pub struct Scan;

impl CpuVariant for Scan {
    type Prepared = ();
    type Scratch = Relay;

    fn call(&self, cx: &mut CpuCx, (): &(), relay: &mut Relay) -> Result<()> {
        let (input, heads, level) = (cx.inputs.array("values")?, heads_of(cx.inputs), Level::new());
        let [sums] = cx.out.rooms([("sums", input.dtype(), input.len())]);
        let (values, sums) = (input.cast::<u32>(), sums.cast_mut::<u32>());
        let threads = rayon::current_num_threads().min(values.len() / (2 * BLOCK));
        if threads <= 1 {
            dispatch!(level, simd => scan(simd, 0, values, heads, sums));
            return Ok(());
        }
        let rows = |block: usize| block * BLOCK..values.len().min((block + 1) * BLOCK);
        let heads = |block: usize| heads.map(|heads| &heads[block * BLOCK / 32..]);
        let total_of =
            |block| dispatch!(level, simd => total(simd, &values[rows(block)], heads(block)));
        let (relay, sums) = (relay.start(values.len().div_ceil(BLOCK)), Disjoint::new(sums));
        (0..threads).into_par_iter().with_max_len(1).for_each(|_| {
            let mut runner = relay.runner(total_of);
            while let Some(block) = runner.take() {
                let before = runner.hand_on(block, total_of(block)) as u32;
                // SAFETY: a block is taken once.
                let sums = unsafe { sums.range(rows(block)) };
                dispatch!(level, simd => scan(simd, before, &values[rows(block)], heads(block), sums));
            }
        });
        Ok(())
    }
}

#[simd]
fn total<S: Simd>(_: S, values: &[u32], heads: Option<&[u32]>) -> Carry {
    let heads = heads.map_or(&[][..], |heads| &heads[..values.len().div_ceil(32)]);
    let last_head =
        heads.iter().rposition(|&word| word != 0).map(|at| 32 * at + heads[at].ilog2() as usize);
    let mut sum = 0u32;
    for &value in values.get(last_head.unwrap_or(0)..).unwrap_or_default() {
        sum = sum.wrapping_add(value);
    }
    Carry { sum, restarts: last_head.is_some() }
}

/// One step of a scan within a vector. `closed` lanes have met a head, and take no more.
#[inline(always)]
fn spread<S: Simd, const LANES: usize>(
    (sums, closed): (u32x16<S>, u32x16<S>),
) -> (u32x16<S>, u32x16<S>) {
    (
        sums + (sums.shift_elements_right::<LANES>(0) & !closed),
        closed | closed.shift_elements_right::<LANES>(0),
    )
}

#[inline(always)]
fn scan_vector<S: Simd>(values: u32x16<S>, heads: u32x16<S>, before: &mut u32x16<S>) -> u32x16<S> {
    let (own, closed) =
        spread::<S, 8>(spread::<S, 4>(spread::<S, 2>(spread::<S, 1>((values, heads)))));
    let sums = own + (*before & !closed);
    // Not from `sums`, which would put a shuffle in the chain from one vector to the next.
    *before = (*before & !closed[15]) + own[15];
    sums
}

#[simd]
fn scan<S: Simd>(simd: S, before: u32, values: &[u32], heads: Option<&[u32]>, sums: &mut [u32]) {
    let (mut carry, none) = (u32x16::splat(simd, before), u32x16::splat(simd, 0));
    let vectors = values.as_chunks::<16>().0.iter().zip(sums.as_chunks_mut::<16>().0);
    if let Some(heads) = heads {
        let lane_bits =
            u32x16::from_slice(simd, &std::array::from_fn::<_, 16, _>(|lane| 1 << lane));
        for ((values, sums), &bits) in vectors.zip(bytemuck::cast_slice::<u32, u16>(heads)) {
            let heads = (lane_bits & u32::from(bits)).simd_eq(0).select(none, !none);
            scan_vector(u32x16::from_slice(simd, values), heads, &mut carry).store_slice(sums);
        }
    } else {
        for (values, sums) in vectors {
            scan_vector(u32x16::from_slice(simd, values), none, &mut carry).store_slice(sums);
        }
    }
    let mut sum = carry[0];
    for row in values.len() / 16 * 16..values.len() {
        sum = values[row].wrapping_add(if is_head(heads, row) { 0 } else { sum });
        sums[row] = sum;
    }
}
