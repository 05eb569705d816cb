//! `filter` for a declared kernel.

use anyhow::Result;

use super::bounds::Bounds;
use super::keeps_values;
use crate::data::Data;
use crate::model::{Case, Cost};
use crate::op::{Contract, Operator, Outcome};

pub fn register(op: &mut Operator) {
    let bindings = [
        [
            "values",
            "array<f32>, array<i32>",
            "`size` values; one of 64 bits is a vec2u, low word first",
        ],
        ["params.low", "f32, i32", "The least value that passes"],
        ["params.high", "f32, i32", "The greatest value that passes"],
        ["params.low_0", "u32", "For 64 bits: the low word of `low`; `low_1` is its high word"],
        ["params.high_0", "u32", "For 64 bits: the same of `high`, with `high_1`"],
        ["result", "array<u32>", "For a count: a zeroed slot for each workgroup, to be added up"],
        ["result", "array<f32>, array<i32>", "For values: those that pass, in order"],
        ["count", "u32", "For values: how many passed. It starts at 0"],
    ];
    op.accept_kernels(&bindings, contract);
}

fn contract(case: &Case, _: &Cost) -> Result<Contract> {
    let (size, bounds) = (case.count("size")?, Bounds::of(case)?);
    let words = bounds.dtype.bytes() / 4;
    let result = if keeps_values(case)? {
        Outcome::Counted { output: "values", dtype: bounds.dtype, words, most: size }
    } else {
        Outcome::Slots { words: 1, fold: add_counts }
    };
    let [low, high] = bounds.inclusive();
    let contract = Contract::new(&[("values", size * words)], result);
    if words == 1 {
        return Ok(contract.value("low", bounds.number(low)).value("high", bounds.number(high)));
    }
    let halves = [("low_0", low), ("low_1", low >> 32), ("high_0", high), ("high_1", high >> 32)];
    Ok(halves.into_iter().fold(contract, |all, (name, bits)| all.value(name, (bits as u32).into())))
}

fn add_counts(counts: &[u32], out: &mut Data) {
    out.set_scalar("count", counts.iter().map(|&count| u64::from(count)).sum::<u64>());
}
