//! `query` on the CPU: each step is a vector loop over a batch, in 32 bits where its values fit.
//!
//! Where few rows of a batch pass the condition, they are set aside until they fill a batch of their own.

use std::ops::Range;

use anyhow::Result;
use fearless_simd::{Level, dispatch, i32x16, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::program::{Id, Kind, Operation, Program, Step};
use crate::data::{Array, prefetch};
use crate::kernels::parallel::chunk_len;
use crate::op::{CpuCx, CpuVariant};

/// Rows whose values, for a dozen steps, stay in the nearest cache.
const BATCH: usize = 256;

/// How many batches ahead columns are fetched. Steps leave the hardware no stream to follow.
const AHEAD: usize = 2;

/// Up to so many passing rows, copying them costs less than the later steps on the whole batch.
const FEW: usize = BATCH / 8;

pub struct Batches;

impl CpuVariant for Batches {
    type Prepared = ();
    type Scratch = ();

    fn call(&self, cx: &mut CpuCx, (): &(), (): &mut ()) -> Result<()> {
        let program =
            Program::of(cx.case, cx.inputs.arrays().map(|(name, it)| (name, it.dtype())))?;
        let columns = program.columns.iter().map(|it| cx.inputs.array(&it.name).map(Array::bytes));
        let (columns, size) = (columns.collect::<Result<Vec<_>>>()?, cx.case.count("size")?);
        let chunk = chunk_len(size, 1 << 14).next_multiple_of(BATCH);
        let starts = (0..size).into_par_iter().step_by(chunk);
        let parts = starts
            .map(|start| Machine::new(program).scan(&columns, start..size.min(start + chunk)));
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
    /// The bytes of each, from the first row of the table.
    columns: &'a [&'a [u8]],
    rows: Range<usize>,
}

impl<'a> Batch<'a> {
    #[inline(always)]
    fn values(&self, registers: &'a [Register], id: Id) -> Values<'a> {
        let (bytes, rows) = match self.program.steps[id] {
            Step::Column(at) => (self.columns[at], self.rows.clone()),
            _ => (bytemuck::cast_slice(&registers[id].0), 0..self.rows.len()),
        };
        match self.program.is_wide[id] {
            true => Values::Wide(&bytemuck::cast_slice(bytes)[rows]),
            false => Values::Narrow(&bytemuck::cast_slice(bytes)[rows]),
        }
    }

    #[inline(always)]
    fn truths(&self, registers: &'a [Register], id: Id) -> &'a [i32] {
        &bytemuck::cast_slice(&registers[id].0)[..self.rows.len()]
    }
}

/// What one task works with.
struct Machine<'a> {
    level: Level,
    program: &'a Program,
    registers: Vec<Register>,
    totals: Vec<i64>,
    /// For each column, the rows that have been set aside.
    aside: Vec<Register>,
    aside_rows: usize,
}

impl<'a> Machine<'a> {
    fn new(program: &'a Program) -> Self {
        let constant = |(step, &is_wide): (&Step, &bool)| match *step {
            Step::Constant(value) if is_wide => Register([value; BATCH]),
            Step::Constant(value) => Register([bytemuck::cast([value as i32; 2]); BATCH]),
            _ => Register([0; BATCH]),
        };
        Self {
            level: Level::new(),
            program,
            registers: program.steps.iter().zip(&program.is_wide).map(constant).collect(),
            totals: program.starts(),
            aside: vec![Register([0; BATCH]); program.columns.len()],
            aside_rows: 0,
        }
    }

    fn scan(mut self, columns: &[&[u8]], rows: Range<usize>) -> Vec<i64> {
        let Self { level, program, .. } = self;
        let widths: Vec<_> = program.columns.iter().map(|column| column.dtype.bytes()).collect();
        for start in rows.clone().step_by(BATCH) {
            for (column, width) in columns.iter().zip(&widths) {
                let ahead = (start + AHEAD * BATCH) * width;
                (ahead..ahead + BATCH * width).step_by(64).for_each(|at| prefetch(column, at));
            }
            let batch = &Batch { program, columns, rows: start..rows.end.min(start + BATCH) };
            match dispatch!(level, simd => test(simd, batch, &mut self.registers)) {
                Some(few) => self.set_aside(batch, few, &widths),
                None => {
                    dispatch!(level, simd => fold(simd, batch, &mut self.registers, &mut self.totals))
                }
            }
        }
        self.fold_aside();
        self.totals
    }

    fn set_aside(&mut self, batch: &Batch, few: Passing, widths: &[usize]) {
        for (first, mut bits) in batch.rows.clone().step_by(64).zip(few) {
            while bits != 0 {
                let row = first + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                for ((aside, column), &width) in
                    self.aside.iter_mut().zip(batch.columns).zip(widths)
                {
                    match width {
                        8 => aside.0[self.aside_rows] = bytemuck::cast_slice(column)[row],
                        _ => {
                            bytemuck::cast_slice_mut::<_, i32>(&mut aside.0)[self.aside_rows] =
                                bytemuck::cast_slice(column)[row]
                        }
                    }
                }
                self.aside_rows += 1;
            }
        }
        if self.aside_rows + FEW > BATCH {
            self.fold_aside();
        }
    }

    fn fold_aside(&mut self) {
        let columns: Vec<&[u8]> = self.aside.iter().map(|it| bytemuck::cast_slice(&it.0)).collect();
        let batch = &Batch {
            program: self.program,
            columns: &columns,
            rows: 0..std::mem::take(&mut self.aside_rows),
        };
        dispatch!(self.level, simd => test(simd, batch, &mut self.registers));
        dispatch!(self.level, simd => fold(simd, batch, &mut self.registers, &mut self.totals));
    }
}

/// A bit for each row of a batch.
type Passing = [u64; BATCH / 64];

/// Runs the condition. Returns the rows of a whole batch that pass, if they are few.
#[simd]
fn test<S: Simd>(simd: S, batch: &Batch, registers: &mut [Register]) -> Option<Passing> {
    run_steps(batch, registers, 0..batch.program.passes + 1);
    let mut passing = Passing::default();
    for (at, truths) in
        batch.truths(registers, batch.program.passes).as_chunks::<16>().0.iter().enumerate()
    {
        passing[at / 4] |=
            i32x16::from_slice(simd, truths).simd_gt(0).to_bitmask() << (16 * (at % 4));
    }
    let count: u32 = passing.iter().map(|bits| bits.count_ones()).sum();
    (batch.rows.len() == BATCH && count as usize <= FEW).then_some(passing)
}

/// Runs the steps after the condition, and folds.
#[simd]
fn fold<S: Simd>(_: S, batch: &Batch, registers: &mut [Register], totals: &mut [i64]) {
    run_steps(batch, registers, batch.program.passes + 1..batch.program.steps.len());
    for (fold, total) in batch.program.folds.iter().zip(totals) {
        let taken = batch.truths(registers, fold.taken);
        *total = with_values!(
            values = batch.values(registers, fold.value),
            match fold.kind {
                Kind::Sum => fold_rows(Kind::Sum, *total, taken, values),
                Kind::Min => fold_rows(Kind::Min, *total, taken, values),
                Kind::Max => fold_rows(Kind::Max, *total, taken, values),
            }
        );
    }
}

#[inline(always)]
fn run_steps(batch: &Batch, registers: &mut [Register], steps: Range<Id>) {
    for id in steps {
        let (earlier, rest) = registers.split_at_mut(id);
        run_step(
            batch,
            batch.program.steps[id],
            earlier,
            &mut rest[0].0,
            batch.program.is_wide[id],
        );
    }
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
