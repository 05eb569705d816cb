//! `l2` on the CPU. The variants differ in what the lanes of a register hold: components of one
//! vector, one component of several vectors, or one component of several queries.

// One iterator that the compiler fails to inline sends every sum from its register to memory.
#![expect(clippy::needless_range_loop)]

mod direct;
mod tiled;
mod transposed;

use fearless_simd::prelude::*;

use super::Shape;
use crate::kernels::parallel::chunk_len;
use crate::op::Operator;

pub fn register(op: &mut Operator) {
    op.cpu("simd", "Differences along the rows as they are stored", direct::call);
    op.cpu("simd_transposed", "Differences across transposed rows", transposed::Transposed);
    op.cpu("simd_tiled", "Dot products in register tiles; close pairs redone", tiled::Tiled);
}

/// The rows of one task.
fn task_rows(shape: Shape) -> usize {
    // Loading a component takes about as long as using it for four queries.
    let row_cost = shape.dim * shape.queries.div_ceil(4) + shape.queries;
    chunk_len(shape.rows, (1 << 15) / row_cost)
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
