//! Distances from vectors to queries, as `distances[row * queries + query]`.
//!
//! The CPU's kernels differ in what the lanes of a register hold: components of one vector, one
//! component of several vectors, or one component of several queries.

// One iterator that the compiler fails to inline sends every sum from its register to memory.
#![expect(clippy::needless_range_loop)]

pub mod direct;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod tiled;
pub mod transposed;

use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

use super::parallel::chunk_len;
use crate::model::named_enum;

/// The relative error of a squared distance, at worst.
pub const TOLERANCE: f32 = 1e-3;

/// The most squares that an `f32` sum is sure to add within the tolerance.
pub const MOST_DIMENSIONS: usize = 1 << 14;

/// Sums of products of larger components could overflow.
pub const LARGEST_COMPONENT: f32 = 1e16;

/// A vector whose squared norm is no larger has no direction.
pub const LEAST_NORM: f32 = 1e-30;

named_enum! {
    /// Less is nearer, in each of them.
    #[derive(Default)]
    Metric {
        /// The squared Euclidean distance.
        #[default]
        L2 = "l2",
        /// The dot product, negated.
        Dot = "dot",
        /// One less the cosine. It is 1 where either vector has no direction.
        Cosine = "cosine",
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub rows: usize,
    pub dim: usize,
    pub queries: usize,
}

impl Shape {
    /// Whether dot products in tiles can beat measuring each pair directly.
    pub fn products_pay(self, metric: Metric) -> bool {
        // Very long dot products are too inexact to save any work on differences.
        self.queries > 1 && (metric != Metric::L2 || doubtful_share(self.dim) <= 0.6)
    }

    /// The fewest rows that repay a task on the CPU.
    pub fn least_task_rows(self) -> usize {
        // Loading a component takes about as long as using it for four queries.
        (1 << 15) / (self.dim * self.queries.div_ceil(4) + self.queries)
    }

    /// The rows of one task on the CPU.
    pub fn task_rows(self) -> usize {
        chunk_len(self.rows, self.least_task_rows())
    }

    /// The queries of one tile on the GPU.
    pub fn tile_queries(self) -> usize {
        self.queries.next_power_of_two().clamp(16, 64)
    }
}

/// The `f32`s in one of this processor's registers.
pub fn lanes() -> usize {
    fn lanes<S: Simd>(_: S) -> usize {
        S::f32s::LEN
    }
    dispatch!(Level::new(), simd => lanes(simd))
}

/// The place of the first component that is NaN, or beyond ±`largest`.
pub fn find_unfit(components: &[f32], largest: f32) -> Option<usize> {
    const CHUNK: usize = 1 << 20;
    let fits = |value: &f32| value.abs() <= largest;
    let all_fit = |chunk: &[f32]| chunk.iter().fold(true, |all, value| all & fits(value));
    if components.par_chunks(CHUNK).map(all_fit).reduce(|| true, |a, b| a & b) {
        return None;
    }
    components.iter().position(|value| !fits(value))
}

/// What scales a vector of this squared norm to unit length.
#[inline(always)]
pub fn inverse_length(norm: f32) -> f32 {
    if norm > LEAST_NORM { 1.0 / norm.sqrt() } else { 0.0 }
}

/// A distance found as `|x|² + |q|² - 2 x·q` is within the tolerance unless it comes out below
/// this share of `|x|² + |q|²`.
///
/// In half epsilons of that sum, and in any order of addition, the norms err by at most `dim`,
/// the product by `dim`, centering `x` and `q` by 4, and the last two additions by 3. A tenth of
/// the tolerance is kept for the terms of higher order.
fn doubtful_share(dim: usize) -> f32 {
    (dim + 4) as f32 * f32::EPSILON / (0.9 * TOLERANCE)
}

/// Whether there are 32 vector registers, as with NEON and AVX-512, or only 16.
#[inline(always)]
const fn has_32_registers<S: Simd>() -> bool {
    cfg!(target_arch = "aarch64") || S::f32s::LEN == 16
}

/// How many of the queries that are `left` to take at once, with four sums for each: 4, 2 or 1.
#[inline(always)]
fn batch_len<S: Simd>(left: usize) -> usize {
    if left >= 4 && has_32_registers::<S>() { 4 } else { left.min(2) }
}

/// The first `N` rows of a matrix. Their known length spares a kernel's bounds checks.
#[inline(always)]
fn first_rows<const N: usize>(matrix: &[f32], dim: usize) -> [&[f32]; N] {
    let mut rows = [&matrix[..dim]; N];
    for row in 0..N {
        rows[row] = &matrix[row * dim..][..dim];
    }
    rows
}

/// The first `N` registers of `values`.
#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, values: &[f32]) -> [S::f32s; N] {
    let (lanes, values) = (S::f32s::LEN, &values[..N * S::f32s::LEN]);
    let mut registers = [S::f32s::splat(simd, 0.0); N];
    for index in 0..N {
        registers[index] = S::f32s::from_slice(simd, &values[index * lanes..][..lanes]);
    }
    registers
}
