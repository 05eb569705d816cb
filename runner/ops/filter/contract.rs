//! `filter` for a declared kernel.

use anyhow::Result;

use super::bounds::Bounds;
use super::keeps_values;
use crate::data::Data;
use crate::model::{Case, Cost};
use crate::op::{Contract, Operator, Outcome};

pub fn register(op: &mut Operator) {
    let bindings = [
        ["values", "array<f32>, array<i32>", "`size` values"],
        ["params.low", "f32, i32", "The least value that passes"],
        ["params.high", "f32, i32", "The greatest value that passes"],
        ["result", "array<u32>", "For a count: a zeroed slot for each workgroup, to be added up"],
        ["result", "array<f32>, array<i32>", "For values: those that pass, in order"],
        ["count", "u32", "For values: how many passed. It starts at 0"],
    ];
    op.accept_kernels(&bindings, contract);
}

fn contract(case: &Case, _: &Cost) -> Result<Contract> {
    let (size, bounds) = (case.count("size")?, Bounds::of(case)?);
    let result = if keeps_values(case)? {
        Outcome::Counted { output: "values", dtype: bounds.dtype, words: 1, most: size }
    } else {
        Outcome::Slots { words: 1, fold: add_counts }
    };
    let [low, high] = bounds.inclusive();
    Ok(Contract::new(&[("values", size)], result).value("low", low).value("high", high))
}

fn add_counts(counts: &[u32], out: &mut Data) {
    out.set_scalar("count", counts.iter().map(|&count| u64::from(count)).sum::<u64>());
}
