//! A program's results, a row at a time, in arithmetic that cannot wrap.

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::program::{Kind, Program, Step};
use crate::data::{Array, Data, Dtype};
use crate::ops::numbers::narrow_sum;

/// Each fold's total, and the rows that it took.
type Totals = Vec<(i128, u64)>;

pub fn evaluate(program: &Program, inputs: &Data, size: usize) -> Result<Data> {
    let columns =
        program.columns.iter().map(|it| inputs.array(&it.name)).collect::<Result<Vec<_>>>()?;
    let start =
        || program.folds.iter().map(|fold| (fold.kind.start().into(), 0)).collect::<Totals>();
    let add = |kind, total: &mut (i128, u64), (value, rows): (i128, u64)| {
        let folded = match kind {
            Kind::Sum => total.0 + value,
            Kind::Min => total.0.min(value),
            Kind::Max => total.0.max(value),
        };
        *total = (folded, total.1 + rows);
    };
    let rows = (0..size).into_par_iter().with_min_len(1 << 12);
    let parts = rows.try_fold(
        || (start(), Vec::new()),
        |(mut totals, mut values), row| {
            evaluate_row(program, &columns, row, &mut values);
            for (fold, total) in program.folds.iter().zip(&mut totals) {
                let wraps =
                    || format!("`{}` meets a value beyond 64 bits in row {}", fold.text, row + 1);
                if values[fold.taken].with_context(wraps)? == 1 {
                    add(fold.kind, total, (values[fold.value].with_context(wraps)?.into(), 1));
                }
            }
            anyhow::Ok((totals, values))
        },
    );
    let totals = parts.map(|part| Ok(part?.0)).try_reduce(start, |mut totals, more| {
        for ((fold, total), more) in program.folds.iter().zip(&mut totals).zip(more) {
            add(fold.kind, total, more);
        }
        anyhow::Ok(totals)
    })?;
    let results =
        program.folds.iter().zip(&totals).map(|(fold, total)| narrow_sum(total.0, fold.scale));
    Ok(Data::new()
        .with("results", Array::from_slice(&results.collect::<Result<Vec<_>>>()?))
        .with("rows", Array::from_fn(totals.len(), |at| totals[at].1)))
}

/// A value is absent if it depends on one that is beyond 64 bits.
fn evaluate_row(program: &Program, columns: &[&Array], row: usize, values: &mut Vec<Option<i64>>) {
    values.clear();
    for &step in &program.steps {
        values.push(match step {
            Step::Column(at) if columns[at].dtype() == Dtype::I64 => Some(columns[at].cast()[row]),
            Step::Column(at) => Some(columns[at].cast::<i32>()[row].into()),
            Step::Constant(value) => Some(value),
            Step::Binary(operation, a, b) => {
                values[a].zip(values[b]).and_then(|(a, b)| operation.checked(a, b))
            }
            Step::Choose(test, a, b) => {
                values[test].and_then(|test| values[if test == 1 { a } else { b }])
            }
        });
    }
}
