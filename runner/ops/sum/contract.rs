//! `sum` for a declared kernel: a partial sum for each workgroup, which the host adds up.

use anyhow::Result;

use crate::data::{Data, Dtype};
use crate::model::{Case, Cost};
use crate::op::{Contract, Operator, Outcome};
use crate::ops::numbers;

pub fn register(op: &mut Operator) {
    let bindings = [
        ["values", "array<f32>, array<i32>", "`size` values; an i64 is a vec2u, low word first"],
        ["result", "array<f32>", "For f32: a zeroed slot for each workgroup. The op adds them up"],
        ["result", "array<vec2u>", "For integers: the same, in 64 bits, low word first"],
    ];
    op.accept_kernels(&bindings, contract);
}

fn contract(case: &Case, cost: &Cost) -> Result<Contract> {
    let result = match numbers::dtype(case)? {
        Dtype::F32 => Outcome::Slots { words: 1, fold: add_floats },
        _ => Outcome::Slots { words: 2, fold: add_integers },
    };
    Ok(Contract::new(&[("values", cost.stored_bytes as usize / 4)], result))
}

pub fn add_floats(partials: &[u32], out: &mut Data) {
    let sum: f64 = partials.iter().map(|&bits| f64::from(f32::from_bits(bits))).sum();
    out.set_scalar("sum", sum);
}

pub fn add_integers(partials: &[u32], out: &mut Data) {
    let wide = partials.as_chunks::<2>().0.iter().map(|&words| bytemuck::cast(words));
    out.set_scalar("sum", wide.fold(0, i64::wrapping_add));
}
