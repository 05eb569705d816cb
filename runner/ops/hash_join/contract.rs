//! `hash_join` for a declared kernel.

use anyhow::Result;

use super::build_rows;
use crate::data::Dtype;
use crate::model::{Case, Cost};
use crate::op::{Contract, Operator, Outcome};

pub fn register(op: &mut Operator) {
    let bindings = [
        ["build", "array<u32>", "`build` keys, which may have any value"],
        ["probe", "array<u32>", "`size` keys"],
        ["result", "array<vec2u>", "Each pair's build row and probe row, in any order"],
        ["count", "u32", "How many pairs there are. It starts at 0"],
    ];
    op.accept_kernels(&bindings, contract);
}

fn contract(case: &Case, cost: &Cost) -> Result<Contract> {
    let (probe, build) = (case.count("size")?, build_rows(case)?);
    // The first bounds generated keys. A sample of a file can have more pairs than expected.
    let most = probe.saturating_mul(case.count("duplicates")?).max(cost.result_bytes as usize / 4);
    let result = Outcome::Counted { output: "pairs", dtype: Dtype::U32, words: 2, most };
    Ok(Contract::new(&[("build", build), ("probe", probe)], result).value("build", build as f64))
}
