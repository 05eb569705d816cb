//! `query` on the CPU: each step is a vector loop over a batch, in 32 bits where its values fit.

use anyhow::Result;
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::program::{Id, Kind, Operation, Program, Step};
use crate::data::{Array, Dtype};
use crate::kernels::parallel::chunk_len;
use crate::kernels::prefetch::prefetch;
use crate::op::{CpuCx, CpuVariant};

/// Rows whose values, for a dozen steps, stay in the nearest cache.
const BATCH: usize = 256;

/// How many batches ahead columns are fetched. Steps leave the hardware no stream to follow.
const AHEAD: usize = 2;

pub struct Batches;

impl CpuVariant for Batches {
    type Prepared = ();
    type Scratch = ();

    fn call(&self, cx: &mut CpuCx, (): &(), (): &mut ()) -> Result<()> {
        let program =
            Program::of(cx.case, cx.inputs.arrays().map(|(name, it)| (name, it.dtype())))?;
        let columns = program
            .columns
            .iter()
            .map(|it| cx.inputs.array(&it.name))
            .collect::<Result<Vec<_>>>()?;
        let (size, level) = (columns[0].len(), Level::new());
        let chunk = chunk_len(size, 1 << 14).next_multiple_of(BATCH);
        let parts = (0..size).into_par_iter().step_by(chunk).map(|start| {
            dispatch!(level, simd => scan(simd, program, &columns, start..size.min(start + chunk)))
        });
        let totals = parts.reduce(
            || program.starts(),
            |mut totals, more| {
                program.merge(&mut totals, more);
                totals
            },
        );
        program.finish(&totals, cx.out);
        Ok(())
    }
}

/// A step's values. Truths are narrow.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Register([i64; BATCH]);

/// Runs `$body` with `$name` as a step's values, in their own width.
macro_rules! with_values {
    ($name:ident = $values:expr, $body:expr) => {
        match $values {
            Values::Narrow($name) => $body,
            Values::Wide($name) => $body,
        }
    };
}

#[derive(Clone, Copy)]
enum Values<'a> {
    Narrow(&'a [i32]),
    Wide(&'a [i64]),
}

struct Batch<'a> {
    program: &'a Program,
    columns: &'a [&'a Array],
    start: usize,
    len: usize,
}

impl<'a> Batch<'a> {
    #[inline(always)]
    fn values(&self, registers: &'a [Register], id: Id) -> Values<'a> {
        match (self.program.steps[id], self.program.is_wide[id]) {
            (Step::Column(at), true) => {
                Values::Wide(&self.columns[at].cast()[self.start..][..self.len])
            }
            (Step::Column(at), false) => {
                Values::Narrow(&self.columns[at].cast()[self.start..][..self.len])
            }
            (_, true) => Values::Wide(&registers[id].0[..self.len]),
            (_, false) => Values::Narrow(&bytemuck::cast_slice(&registers[id].0)[..self.len]),
        }
    }

    #[inline(always)]
    fn truths(&self, registers: &'a [Register], id: Id) -> &'a [i32] {
        &bytemuck::cast_slice(&registers[id].0)[..self.len]
    }
}

#[simd]
fn scan<S: Simd>(
    _: S,
    program: &Program,
    columns: &[&Array],
    rows: std::ops::Range<usize>,
) -> Vec<i64> {
    let constant = |(step, &is_wide): (&Step, &bool)| match *step {
        Step::Constant(value) if is_wide => Register([value; BATCH]),
        Step::Constant(value) => Register([bytemuck::cast([value as i32; 2]); BATCH]),
        _ => Register([0; BATCH]),
    };
    let mut registers: Vec<_> = program.steps.iter().zip(&program.is_wide).map(constant).collect();
    let mut totals = program.starts();
    for start in rows.clone().step_by(BATCH) {
        let batch = Batch { program, columns, start, len: BATCH.min(rows.end - start) };
        for column in columns {
            let row_bytes = if column.dtype() == Dtype::I64 { 8 } else { 4 };
            for at in (0..BATCH * row_bytes).step_by(64) {
                prefetch(column.bytes(), (start + AHEAD * BATCH) * row_bytes + at);
            }
        }
        for (id, &step) in program.steps.iter().enumerate() {
            let (earlier, rest) = registers.split_at_mut(id);
            run_step(&batch, step, earlier, &mut rest[0].0, program.is_wide[id]);
        }
        for (fold, total) in program.folds.iter().zip(&mut totals) {
            let taken = batch.truths(&registers, fold.taken);
            *total = with_values!(
                values = batch.values(&registers, fold.value),
                match fold.kind {
                    Kind::Sum => fold_rows(Kind::Sum, *total, taken, values),
                    Kind::Min => fold_rows(Kind::Min, *total, taken, values),
                    Kind::Max => fold_rows(Kind::Max, *total, taken, values),
                }
            );
        }
    }
    totals
}

#[inline(always)]
fn fold_rows<V: Copy + Into<i64>>(kind: Kind, mut total: i64, taken: &[i32], values: &[V]) -> i64 {
    for (&taken, &value) in taken.iter().zip(values) {
        total = kind.fold(total, if taken != 0 { value.into() } else { kind.start() });
    }
    total
}

#[inline(always)]
fn run_step(batch: &Batch, step: Step, earlier: &[Register], out: &mut [i64], is_wide: bool) {
    match step {
        Step::Column(_) | Step::Constant(_) => {}
        Step::Binary(operation, a, b) => {
            with_values!(
                a = batch.values(earlier, a),
                with_values!(b = batch.values(earlier, b), binary(operation, a, b, out))
            );
        }
        Step::Choose(test, a, b) => {
            let tests = batch.truths(earlier, test);
            with_values!(
                a = batch.values(earlier, a),
                with_values!(b = batch.values(earlier, b), choose(tests, a, b, out, is_wide))
            );
        }
    }
}

#[inline(always)]
fn each<A: Copy + Into<i64>, B: Copy + Into<i64>, T>(
    a: &[A],
    b: &[B],
    out: &mut [T],
    value: impl Fn(i64, i64) -> T,
) {
    for (out, (&a, &b)) in out.iter_mut().zip(a.iter().zip(b)) {
        *out = value(a.into(), b.into());
    }
}

#[inline(always)]
fn binary<A: Copy + Into<i64>, B: Copy + Into<i64>>(
    operation: Operation,
    a: &[A],
    b: &[B],
    out: &mut [i64],
) {
    match operation {
        Operation::Add => each(a, b, out, i64::wrapping_add),
        Operation::Subtract => each(a, b, out, i64::wrapping_sub),
        Operation::Multiply => each(a, b, out, i64::wrapping_mul),
        Operation::Less => each(a, b, bytemuck::cast_slice_mut(out), |a, b| i32::from(a < b)),
        Operation::AtMost => each(a, b, bytemuck::cast_slice_mut(out), |a, b| i32::from(a <= b)),
        Operation::Equal => each(a, b, bytemuck::cast_slice_mut(out), |a, b| i32::from(a == b)),
        Operation::Unequal => each(a, b, bytemuck::cast_slice_mut(out), |a, b| i32::from(a != b)),
        Operation::And => each(a, b, bytemuck::cast_slice_mut(out), |a, b| (a & b) as i32),
        Operation::Or => each(a, b, bytemuck::cast_slice_mut(out), |a, b| (a | b) as i32),
    }
}

#[inline(always)]
fn choose<A: Copy + Into<i64>, B: Copy + Into<i64>>(
    tests: &[i32],
    a: &[A],
    b: &[B],
    out: &mut [i64],
    is_wide: bool,
) {
    let chosen = tests
        .iter()
        .zip(a.iter().zip(b))
        .map(|(&test, (&a, &b))| if test != 0 { a.into() } else { b.into() });
    if is_wide {
        for (out, value) in out.iter_mut().zip(chosen) {
            *out = value;
        }
    } else {
        for (out, value) in bytemuck::cast_slice_mut::<_, i32>(out).iter_mut().zip(chosen) {
            *out = value as i32;
        }
    }
}
