//! `group_by` for a declared kernel.

use anyhow::Result;

use super::Group;
use crate::data::Dtype;
use crate::model::{Case, Cost};
use crate::op::{Contract, Operator, Outcome};

pub fn register(op: &mut Operator) {
    let bindings = [
        ["keys", "array<u32>", "`size` keys, which may have any value"],
        [
            "values",
            "array<i32>",
            "`size` values, unless only the keys are a file; an i64 is a vec2u",
        ],
        ["result", "array<vec4u>", "Each group's key, count, and low and high word of its sum"],
        ["count", "u32", "How many groups there are. It starts at 0"],
    ];
    op.accept_kernels(&bindings, contract);
}

fn contract(case: &Case, cost: &Cost) -> Result<Contract> {
    let rows = case.count("size")?;
    let value_words = cost.stored_bytes as usize / 4 - rows;
    let columns = if value_words > 0 || rows == 0 { 2 } else { 1 };
    let result =
        Outcome::Counted { output: "groups", dtype: Dtype::U32, words: Group::WORDS, most: rows };
    Ok(Contract::new(&[("keys", rows), ("values", value_words)][..columns], result))
}
