//! The CPU's memory bandwidth and arithmetic rate, on one thread and on all.

use std::hint::black_box;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::fastest;
use crate::data::Array;
use crate::kernels::parallel::chunk_len;
use crate::model::Ceilings;

/// A debug build would take minutes over the work that an optimized one needs.
const SCALE_DOWN: usize = if cfg!(debug_assertions) { 256 } else { 1 };

pub fn measure(column: &Array) -> Ceilings {
    let words: &[u64] = &column.cast()[..column.len() / SCALE_DOWN];
    let threads = rayon::current_num_threads();
    Ceilings {
        cpu_bandwidth: bandwidth(words, chunk_len(words.len(), 1), 8),
        cpu_bandwidth_one_thread: bandwidth(words, words.len(), 2),
        cpu_flops: flops(threads * 4),
        cpu_flops_one_thread: flops(1),
        ..Ceilings::default()
    }
}

fn bandwidth(words: &[u64], chunk: usize, runs: usize) -> f64 {
    let read = |part: &[u64]| _ = black_box(dispatch!(Level::new(), simd => fold(simd, part)));
    size_of_val(words) as f64 / best(runs, || words.par_chunks(chunk).for_each(read))
}

/// AVX2 has registers for 12 chains of multiply-adds, and NEON needs more to fill its pipes.
fn flops(tasks: usize) -> f64 {
    flops_in_chains::<12>(tasks).max(flops_in_chains::<20>(tasks))
}

fn flops_in_chains<const CHAINS: usize>(tasks: usize) -> f64 {
    let task = |_| dispatch!(Level::new(), simd => multiply_add::<_, CHAINS>(simd));
    let mut flops = 0;
    let seconds = best(5, || flops = (0..tasks).into_par_iter().map(task).sum::<usize>());
    flops as f64 / seconds
}

fn best(runs: usize, mut work: impl FnMut()) -> f64 {
    let run = || {
        work();
        Ok(())
    };
    fastest(runs, run).expect("the work cannot fail")
}

#[simd]
fn fold<S: Simd>(_: S, words: &[u64]) -> u64 {
    let mut folded = 0;
    for word in words {
        folded ^= word;
    }
    folded
}

/// Returns how many operations it did.
#[simd]
fn multiply_add<S: Simd, const CHAINS: usize>(simd: S) -> usize {
    let steps = (1 << 19) / SCALE_DOWN;
    let [factor, term] = black_box([0.999, 0.001]).map(|value| S::f32s::splat(simd, value));
    let mut chains = [factor; CHAINS];
    for (index, chain) in chains.iter_mut().enumerate() {
        *chain = S::f32s::splat(simd, black_box(index as f32));
    }
    for _ in 0..steps {
        for chain in &mut chains {
            *chain = chain.mul_add(factor, term);
        }
    }
    let mut total = term;
    for chain in chains {
        total += chain;
    }
    black_box(total);
    steps * CHAINS * S::f32s::LEN * 2
}
