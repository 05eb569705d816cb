//! `bfs` for a declared kernel.

use anyhow::Result;

use crate::data::Dtype;
use crate::model::{Case, Cost};
use crate::op::{Contract, Operator, Outcome};

pub fn register(op: &mut Operator) {
    let bindings = [
        ["offsets", "array<u32>", "Where each vertex's edges start, and then where the last ends"],
        ["targets", "array<u32>", "The vertex that each edge leads to"],
        ["source", "u32", "The vertex to start from"],
        ["result", "array<u32>", "Each vertex's depth, or 0xffffffff if unreached. Not zeroed"],
    ];
    op.accept_kernels(&bindings, contract);
}

fn contract(case: &Case, cost: &Cost) -> Result<Contract> {
    let vertices = case.count("size")?;
    // At most: repeated edges are dropped when the graph is made.
    let edges = cost.stored_bytes as usize / 4 - (vertices + 1);
    let inputs = [("offsets", vertices + 1), ("targets", edges), ("source", 1)];
    Ok(Contract::new(&inputs, Outcome::array("depths", Dtype::U32, vertices)))
}
