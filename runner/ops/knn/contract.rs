//! `knn` for a declared kernel.

use anyhow::Result;

use super::search;
use crate::data::Dtype;
use crate::kernels::neighbours::Search;
use crate::model::{Case, Cost};
use crate::op::{Contract, Operator, Outcome, ResultArray};

pub fn register(op: &mut Operator) {
    let bindings = [
        ["vectors", "array<f32>", "`size` rows of `dim`; for f16, two to a u32"],
        ["queries", "array<f32>", "`queries` rows of `dim`"],
        ["candidates", "array<u32>", "If the case has them: `candidates` rows for each query"],
        ["rows", "array<u32>", "Each query's `k` nearest, in order. Not zeroed"],
        ["distances", "array<f32>", "Their distances. Not zeroed"],
    ];
    op.accept_kernels(&bindings, contract);
}

fn contract(case: &Case, cost: &Cost) -> Result<Contract> {
    let Search { shape, k, candidates, .. } = search(case)?;
    let stored_words = cost.stored_bytes.div_ceil(4) as usize;
    let mut inputs = vec![("vectors", stored_words), ("queries", shape.queries * shape.dim)];
    inputs.extend(candidates.map(|count| ("candidates", shape.queries * count)));
    let result = [("rows", Dtype::U32), ("distances", Dtype::F32)].map(|(name, dtype)| {
        let words = shape.queries * k;
        ResultArray { buffer: name.into(), output: name.into(), dtype, words, zeroed: false }
    });
    Ok(Contract::new(&inputs, Outcome::Arrays(result.into())))
}
