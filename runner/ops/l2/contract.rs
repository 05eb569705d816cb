//! `l2` for a declared kernel.

use anyhow::Result;

use super::Shape;
use crate::data::Dtype;
use crate::model::{Case, Cost};
use crate::op::{Contract, Operator, Outcome};

pub fn register(op: &mut Operator) {
    let bindings = [
        ["vectors", "array<f32>", "`size` rows of `dim`"],
        ["queries", "array<f32>", "`queries` rows of `dim`"],
        ["result", "array<f32>", "Each squared distance, at row * queries + query. Not zeroed"],
    ];
    op.accept_kernels(&bindings, contract);
}

fn contract(case: &Case, _: &Cost) -> Result<Contract> {
    let Shape { rows, dim, queries } = Shape::of(case)?;
    let inputs = [("vectors", rows * dim), ("queries", queries * dim)];
    Ok(Contract::new(&inputs, Outcome::array("distances", Dtype::F32, rows * queries)))
}
