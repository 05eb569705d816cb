//! The op that a suite defines by its buffers and a reference. It has no CPU side.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use rand::RngExt;

use super::formula::Scope;
use crate::data::read::npy;
use crate::data::{Array, Data, Dtype, Files, generate};
use crate::model::{
    BufferRole, Case, Cost, CustomBuffer, CustomOp, DeclaredKernel, InputInfo, InputKind, OpInfo,
    Reference, Regime, Tolerance,
};
use crate::op::{
    Contract, Devices, Inputs, Op, Operator, Outcome, ResultArray, Skip, Source, vet_reference,
};

/// No adapter binds as much, and sums of such lengths stay within 64 bits.
const LONGEST_BUFFER: usize = 1 << 48;

/// The op before a bench has added its parameters and buffers.
pub fn info() -> OpInfo {
    let about = "Your own buffers and kernels, checked against your reference";
    let size = "Whatever your formulas make of it; left out, the rows of the first file";
    OpInfo::new(CustomOp::NAME, about, size).with_bindings(&[
        ["NAME", "array<f32>, array<i32>, array<u32>", "Each input in the bench's `buffers`"],
        ["result", "array<f32>, array<i32>, array<u32>", "And any buffer with `output = true`"],
    ])
}

pub fn operator(definition: &CustomOp, devices: &Devices) -> Result<Operator> {
    let mut files = BTreeMap::new();
    for buffer in &definition.buffers {
        if let BufferRole::File(path) = &buffer.role {
            let (array, wanted) = (npy::load(path)?, dtype(buffer)?);
            ensure!(
                array.dtype() == wanted && !array.shape().is_empty(),
                "{} holds {array:?}, but `{}` is an array of {wanted}; set its `type`, or save the \
                 file in 32 bits",
                path.display(),
                buffer.name
            );
            files.insert(buffer.name.clone(), Arc::new(array));
        }
    }
    Ok(Custom { definition: definition.clone(), files, devices: devices.clone() }.operator())
}

#[derive(Clone)]
struct Custom {
    definition: CustomOp,
    files: BTreeMap<String, Arc<Array>>,
    /// For a reference that is a kernel.
    devices: Devices,
}

fn dtype(buffer: &CustomBuffer) -> Result<Dtype> {
    Dtype::from_name(&buffer.dtype).with_context(|| format!("there is no type `{}`", buffer.dtype))
}

impl Custom {
    fn operator(&self) -> Operator {
        let (mut operator, op) = (Operator::new(self.clone()), self.clone());
        operator.accept_kernels(&[], move |case, _| op.contract(case));
        operator
    }

    fn outputs(&self) -> impl Iterator<Item = &CustomBuffer> {
        self.definition.buffers.iter().filter(|buffer| buffer.is_output())
    }

    fn length(&self, buffer: &CustomBuffer, case: &Case) -> Result<usize> {
        let name = &buffer.name;
        let given = buffer.length.as_ref().map(|formula| Scope::of(case).count(formula));
        let given = given.transpose().with_context(|| format!("the length of `{name}`"))?;
        let held = self.files.get(name).map(|array| array.len());
        let length = held.or(given).with_context(|| format!("`{name}` has no length"))?;
        let given = given.unwrap_or(length);
        ensure!(given == length, "the `length` of `{name}` is {given}, but its file has {length}");
        ensure!((1..LONGEST_BUFFER).contains(&length), "`{name}` cannot have {length} elements");
        Ok(length)
    }

    fn contract(&self, case: &Case) -> Result<Contract> {
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for buffer in &self.definition.buffers {
            let (name, words) = (buffer.name.clone(), self.length(buffer, case)?);
            if let BufferRole::Output { zeroed } = buffer.role {
                let (dtype, output) = (dtype(buffer)?, name.clone());
                outputs.push(ResultArray { buffer: name, output, dtype, words, zeroed });
            } else {
                inputs.push((name, words));
            }
        }
        Ok(Contract { inputs, values: Vec::new(), result: Outcome::Arrays(outputs) })
    }

    fn cost(&self, case: &Case) -> Result<Cost> {
        let flops = self.definition.flops.as_ref().map(|formula| Scope::of(case).number(formula));
        let flops = flops.transpose().context("`flops`")?.unwrap_or(0.0);
        ensure!(flops >= 0.0, "`flops` is {flops}");
        let mut cost = Cost { flops, result_grows: true, ..Cost::default() };
        for buffer in &self.definition.buffers {
            *match buffer {
                _ if buffer.is_output() => &mut cost.result_bytes,
                CustomBuffer { per_call: true, .. } => &mut cost.per_call_bytes,
                _ => &mut cost.stored_bytes,
            } += 4 * self.length(buffer, case)? as u64;
        }
        Ok(cost)
    }

    /// The op with the reference as its one variant.
    fn with_reference(&self, kernel: &DeclaredKernel, case: &Case) -> Result<Operator> {
        let (mut operator, cost) = (self.operator(), self.cost(case)?);
        super::add_kernel(&mut operator, "reference", kernel, (case, &cost), &self.devices)
            .context("the reference")?;
        Ok(operator)
    }

    fn run_reference(&self, kernel: &DeclaredKernel, case: &Case, inputs: &Data) -> Result<Data> {
        let (operator, mut out) = (self.with_reference(kernel, case)?, Data::new());
        let variant = &operator.variants[0];
        let needs = variant.needs(case, &self.cost(case)?, &self.devices).map_err(|skip| {
            let reason = if let Skip::Because(reason) = skip { reason } else { String::new() };
            anyhow!("the reference cannot run: {reason}")
        })?;
        let inputs = Inputs::new(&operator.info, case.clone(), vec![inputs.clone()]);
        let mut caller = variant.prepare(&self.devices, &inputs, needs)?.caller()?;
        caller.call_for_check(Regime::Resident, 0, &mut out)?;
        Ok(out)
    }
}

impl Op for Custom {
    fn info(&self) -> OpInfo {
        let inputs = self.definition.buffers.iter().filter(|buffer| !buffer.is_output());
        inputs.fold(info(), |info, buffer| {
            let input = InputInfo::stored(&buffer.name, InputKind::Numbers, "");
            info.input(InputInfo { per_call: buffer.per_call, ..input })
        })
    }

    fn resolve(&self, case: &mut Case, _: &Files) -> Result<()> {
        if let Some(file) = self.definition.buffers.iter().find_map(|it| self.files.get(&it.name)) {
            case.params.entry("size".into()).or_insert(file.rows().into());
        }
        Ok(())
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        for buffer in &self.definition.buffers {
            random(buffer, case, 0)?;
        }
        match &self.definition.reference {
            Reference::Kernel(kernel) => drop(self.with_reference(kernel, case)?),
            Reference::File(_) => drop(self.reference(case, &Data::new())?),
        }
        self.cost(case)
    }

    fn generate(&self, case: &Case, _: &Source) -> Result<Data> {
        let mut inputs = Data::new();
        for buffer in &self.definition.buffers {
            let drawn = random(buffer, case, self.length(buffer, case)?)?.map(Arc::new);
            if let Some(array) = drawn.or_else(|| self.files.get(&buffer.name).cloned()) {
                inputs.insert(&buffer.name, array);
            }
        }
        Ok(inputs)
    }

    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        let reference = match &self.definition.reference {
            Reference::Kernel(kernel) => self.run_reference(kernel, case, inputs)?,
            Reference::File(path) => {
                let output = self.outputs().next().context("there is no output")?;
                let (array, length) = (npy::load(path)?, self.length(output, case)?);
                let (path, name, held) = (path.display(), &output.name, array.len());
                ensure!(held == length, "{path} has {held} elements, but `{name}` has {length}");
                Data::new().with(name, array)
            }
        };
        vet_reference(&reference)?;
        Ok(reference)
    }

    fn tolerance(&self) -> Tolerance {
        self.definition.tolerance
    }
}

/// `length` draws, if the buffer is a random one.
fn random(buffer: &CustomBuffer, case: &Case, length: usize) -> Result<Option<Array>> {
    let BufferRole::Random { range: [from, to] } = &buffer.role else { return Ok(None) };
    let (name, dtype, scope) = (&buffer.name, dtype(buffer)?, Scope::of(case));
    let (from, to) = (scope.number(from)?, scope.number(to)?);
    let within =
        |least: f64, end: f64| least <= from && to <= end && (from % 1.0, to % 1.0) == (0.0, 0.0);
    let fits = match dtype {
        Dtype::U32 => within(0.0, 2f64.powi(32)),
        Dtype::I32 => within(-(2f64.powi(31)), 2f64.powi(31)),
        _ => (from as f32) < to as f32 && (to as f32 - from as f32).is_finite(),
    };
    ensure!(fits && from < to, "the `range` of `{name}`, {from} to {to}, is no range of {dtype}");
    let (seed, whole) = (generate::stream(case.seed, name), from as i64..to as i64);
    Ok(Some(match dtype {
        Dtype::U32 => generate::random(length, seed, |rng| rng.random_range(whole.clone()) as u32),
        Dtype::I32 => generate::random(length, seed, |rng| rng.random_range(whole.clone()) as i32),
        _ => generate::random(length, seed, |rng| rng.random_range(from as f32..to as f32)),
    }))
}
