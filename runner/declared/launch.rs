//! A kernel worked out for one case and setting, with no device: its buffers, and what each
//! variable of each pass is bound to.

use anyhow::{Context, Result, bail, ensure};

use super::formula::Scope;
use super::settings::Setting;
use super::step::{self, PARAMS, Step};
use crate::gpu::reflect::{Module, Variable};
use crate::model::{Case, DeclaredKernel};
use crate::op::{Contract, Outcome};

const RESULT: &str = "result";
const COUNT: &str = "count";

pub struct Launch<'a> {
    /// The results, the scratch buffers, and then the inputs.
    pub buffers: Vec<Buffer>,
    /// Each with a binding for each of its variables.
    pub steps: Vec<(Step<'a>, Vec<Binding>)>,
}

pub struct Buffer {
    pub name: String,
    pub words: usize,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    Zeroed,
    /// It starts with whatever was left in it.
    Unset,
}

pub enum Binding {
    Buffer(usize),
    Params(Vec<u32>),
}

impl Buffer {
    fn room(name: &str, words: usize, zeroed: bool) -> Self {
        Self { name: name.into(), words, role: if zeroed { Role::Zeroed } else { Role::Unset } }
    }

    pub fn bytes(&self) -> usize {
        self.words.saturating_mul(4)
    }
}

impl<'a> Launch<'a> {
    pub fn new(
        kernel: &'a DeclaredKernel,
        setting: &Setting,
        case: &Case,
        contract: &Contract,
    ) -> Result<Self> {
        let modules = kernel.passes.iter().map(step::parse).collect::<Result<Vec<_>>>()?;
        let scope = scope(case, contract, setting, &modules)?;
        let given: Vec<_> = setting.constants.iter().map(|(name, _)| *name).collect();
        let steps = std::iter::zip(&kernel.passes, modules)
            .map(|(pass, module)| Step::new(pass, module, &given, &scope))
            .collect::<Result<Vec<_>>>()?;

        let mut buffers = results(&contract.result, &steps);
        let result_count = buffers.len();
        for (name, scratch) in &kernel.scratch {
            let words =
                scope.count(&scratch.length).with_context(|| format!("scratch `{name}`"))?;
            buffers.push(Buffer::room(name, words, scratch.zeroed));
        }
        let input = |(name, words): &(String, usize)| Buffer {
            name: name.clone(),
            words: *words,
            role: Role::Input,
        };
        buffers.extend(contract.inputs.iter().map(input));
        for name in kernel.scratch.keys() {
            let alone = buffers.iter().filter(|buffer| buffer.name == *name).count() == 1;
            ensure!(alone && name != PARAMS, "the op has a `{name}`; rename the scratch buffer");
        }

        let bind_all = |step: Step<'a>| {
            let bindings = step.variables.iter().map(|variable| {
                bind(&step, variable, &buffers, &scope).with_context(|| step.place(variable))
            });
            let bindings = bindings.collect::<Result<_>>()?;
            Ok((step, bindings))
        };
        let steps = steps.into_iter().map(bind_all).collect::<Result<Vec<_>>>()?;
        for Buffer { name, .. } in &buffers[..result_count] {
            ensure!(
                steps.iter().any(|(step, _)| step.binds(name)),
                "no pass writes `{name}`; `breakeven list {}` shows what a kernel binds",
                case.op
            );
        }
        Ok(Self { buffers, steps })
    }
}

/// The case's parameters, the op's values, the suite's constants, and the shaders' defaults for
/// the other constants.
fn scope(case: &Case, contract: &Contract, setting: &Setting, modules: &[Module]) -> Result<Scope> {
    let mut of_case = Scope::of(case);
    contract.values.iter().for_each(|&(name, value)| of_case.set(name, value));
    let mut scope = of_case.clone();
    for &(name, formula) in &setting.constants {
        scope.set(name, of_case.number(formula).with_context(|| format!("constant `{name}`"))?);
    }
    for constant in modules.iter().flat_map(Module::overrides) {
        if let Some(default) = constant.default.filter(|_| !scope.has(&constant.name)) {
            scope.set(&constant.name, default);
        }
    }
    Ok(scope)
}

fn results(outcome: &Outcome, steps: &[Step]) -> Vec<Buffer> {
    match outcome {
        Outcome::Arrays(arrays) => {
            arrays.iter().map(|it| Buffer::room(&it.buffer, it.words, it.zeroed)).collect()
        }
        Outcome::Slots { words, .. } => {
            let slots = steps.iter().filter(|step| step.binds(RESULT)).map(Step::workgroups).max();
            vec![Buffer::room(RESULT, slots.unwrap_or(0).max(1).saturating_mul(*words), true)]
        }
        Outcome::Counted { words, most, .. } => {
            let room = Buffer::room(RESULT, most.saturating_mul(*words), false);
            vec![room, Buffer::room(COUNT, 1, true)]
        }
    }
}

fn bind(step: &Step, variable: &Variable, buffers: &[Buffer], scope: &Scope) -> Result<Binding> {
    let (name, wanted) = (&variable.name, step.buffer_of(variable));
    if wanted == PARAMS {
        return step.params(variable, scope).map(Binding::Params);
    }
    let Some(index) = buffers.iter().position(|buffer| buffer.name == wanted) else {
        let names: Vec<_> = buffers.iter().map(|buffer| &*buffer.name).chain([PARAMS]).collect();
        bail!(
            "there is no buffer `{wanted}`; there are: {}. Rename the variable, write \
             bind.{name} = \"BUFFER\", or declare it in `scratch`",
            names.join(", ")
        );
    };
    let buffer = &buffers[index];
    ensure!(variable.storage, "`{name}` must be a `var<storage>`; only `{PARAMS}` is a uniform");
    ensure!(
        !(variable.written && buffer.role == Role::Input),
        "the kernel writes the input `{wanted}`, which later calls need; write to `scratch`"
    );
    let bytes = variable.bound_bytes(buffer.bytes().min(isize::MAX as usize) as u64);
    ensure!(
        variable.least_bytes <= bytes,
        "`{name}` takes {} bytes, but `{wanted}` has {bytes}",
        variable.least_bytes
    );
    let mut others = step.variables.iter().filter(|other| other.name != *name);
    if let Some(other) = others.find(|it| step.buffer_of(it) == wanted && it.writable) {
        bail!("`{}` can write `{wanted}`, so `{name}` cannot be bound to it too", other.name);
    }
    Ok(Binding::Buffer(index))
}
