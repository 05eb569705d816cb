//! `filter` on the CPU, with no branch on the data. Beyond the cache, bandwidth is the limit.

use anyhow::Result;
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::bounds::Bounds;
use super::only_for;
use super::word::{KeyRange, Word, by_width};
use crate::data::Array;
use crate::kernels::disjoint::Disjoint;
use crate::kernels::parallel::chunk_len;
use crate::kernels::relay::{Carry, Relay};
use crate::model::{Case, Cost};
use crate::op::{CpuCx, CpuVariant, Needs, Skip};

/// Values that a thread packs at a time. They stay in its cache until their place is known.
const BLOCK: usize = 1 << 14;

pub struct Count;

impl CpuVariant for Count {
    type Prepared = ();
    type Scratch = ();

    fn needs(&self, case: &Case, _: &Cost) -> Result<Needs, Skip> {
        only_for("count", case).map(|()| Needs::default())
    }

    fn call(&self, cx: &mut CpuCx, (): &(), (): &mut ()) -> Result<()> {
        let (input, bounds) = (cx.inputs.array("values")?, Bounds::of(cx.case)?);
        cx.out.set_scalar("count", by_width!(bounds.dtype, count_all(input, &bounds)));
        Ok(())
    }
}

fn count_all<W: Word>(input: &Array, bounds: &Bounds) -> u64 {
    let (values, range, level) = (input.cast::<W>(), bounds.keys(), Level::new());
    let parts = values.par_chunks(chunk_len(values.len(), 1 << 15));
    parts.map(|part| dispatch!(level, simd => count(simd, part, range)) as u64).sum()
}

pub struct Compress;

#[derive(Default)]
pub struct Scratch {
    staging: Array,
    relay: Relay,
}

impl CpuVariant for Compress {
    type Prepared = ();
    type Scratch = Scratch;

    fn needs(&self, case: &Case, _: &Cost) -> Result<Needs, Skip> {
        // Room that the result does not fill is never touched, and takes no memory.
        only_for("values", case).map(|()| Needs::default())
    }

    fn call(&self, cx: &mut CpuCx, (): &(), scratch: &mut Scratch) -> Result<()> {
        let (input, bounds) = (cx.inputs.array("values")?, Bounds::of(cx.case)?);
        let [kept] = cx.out.rooms([("values", input.dtype(), input.len())]);
        let count = by_width!(bounds.dtype, compress_all(input, &bounds, kept, scratch));
        kept.truncate(count);
        Ok(())
    }
}

fn compress_all<W: Packed>(
    input: &Array,
    bounds: &Bounds,
    kept: &mut Array,
    scratch: &mut Scratch,
) -> usize {
    let (values, range) = (input.cast::<W>(), bounds.keys());
    let threads = rayon::current_num_threads().min(values.len() / (2 * BLOCK));
    if threads > 1 {
        compress_on(threads, values, range, kept.cast_mut(), scratch)
    } else {
        W::compress(Level::new(), values, range, kept.cast_mut())
    }
}

/// Threads pack blocks in their caches, and copy them to where the counts before them say.
fn compress_on<W: Packed>(
    threads: usize,
    values: &[W],
    range: KeyRange<W>,
    kept: &mut [W],
    Scratch { staging, relay }: &mut Scratch,
) -> usize {
    let (level, kept) = (Level::new(), Disjoint::new(kept));
    let block_of = |block: usize| &values[block * BLOCK..values.len().min((block + 1) * BLOCK)];
    let carry = |count: usize| Carry { sum: count as u32, restarts: false };
    let recount = |block| carry(dispatch!(level, simd => count(simd, block_of(block), range)));
    let relay = relay.start(values.len().div_ceil(BLOCK));
    let stagings = staging.reuse_as::<W>(threads * BLOCK).par_chunks_mut(BLOCK).with_max_len(1);
    let ends = stagings.map(|staging| {
        let (mut runner, mut end) = (relay.runner(recount), 0);
        while let Some(block) = runner.take() {
            let count = W::compress(level, block_of(block), range, staging);
            end = runner.hand_on(block, carry(count)) as usize + count;
            // SAFETY: a block is taken once, and its place follows those of all blocks before it.
            unsafe { kept.range(end - count..end) }.copy_from_slice(&staging[..count]);
        }
        end
    });
    ends.max().unwrap_or(0)
}

#[simd]
fn count<S: Simd, W: Word>(_: S, values: &[W], range: KeyRange<W>) -> usize {
    let mut total = 0;
    // Short enough for 32-bit lanes.
    for run in values.chunks(1 << 30) {
        let mut passing = 0u32;
        for &bits in run {
            passing += u32::from(range.holds(bits));
        }
        total += passing as usize;
    }
    total
}

trait Packed: Word {
    /// Packs the passing values at the start of `kept`, which has room for all, and counts them.
    fn compress(level: Level, values: &[Self], range: KeyRange<Self>, kept: &mut [Self]) -> usize;
}

/// No bound on a type names its vector, so this cannot be a generic function.
macro_rules! packed {
    ($word:ty, $vector:ident) => {
        impl Packed for $word {
            fn compress(
                level: Level,
                values: &[Self],
                range: KeyRange<Self>,
                kept: &mut [Self],
            ) -> usize {
                #[simd]
                fn compress<S: Simd>(
                    simd: S,
                    values: &[$word],
                    range: KeyRange<$word>,
                    kept: &mut [$word],
                ) -> usize {
                    let [low, high, flip] = [range.low, range.high, range.flip];
                    let (vectors, mut count) = (values.chunks_exact(S::$vector::LEN), 0);
                    let tail = vectors.remainder();
                    for lanes in vectors {
                        let bits = S::$vector::from_slice(simd, lanes);
                        let keys = bits ^ (bits >> (<$word>::BITS - 1) & flip);
                        let passing = keys.simd_ge(low) & keys.simd_le(high);
                        let room = &mut kept[count..count + S::$vector::LEN];
                        bits.compress(passing).store_slice(room);
                        count += passing.to_bitmask().count_ones() as usize;
                    }
                    for &bits in tail {
                        kept[count] = bits;
                        count += usize::from(range.holds(bits));
                    }
                    count
                }
                dispatch!(level, simd => compress(simd, values, range, kept))
            }
        }
    };
}
packed!(i32, i32s);
packed!(i64, i64s);
