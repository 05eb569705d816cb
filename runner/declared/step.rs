//! One pass of a kernel, worked out for a case: its constants, its grid and its `params`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::formula::Scope;
use crate::data::Dtype;
use crate::gpu::MAX_GROUPS;
use crate::gpu::reflect::{Field, Module, Variable, Workgroup};
use crate::model::{Limits, Pass, units};

pub const PARAMS: &str = "params";

pub struct Step<'a> {
    pub pass: &'a Pass,
    pub module: Module,
    /// As a pipeline takes them.
    pub constants: BTreeMap<String, f64>,
    pub grid: [usize; 3],
    pub variables: Vec<Variable>,
    workgroup: Workgroup,
}

pub fn parse(pass: &Pass) -> Result<Module> {
    Module::parse(&pass.wgsl).map_err(|error| anyhow!("{}: {}", pass.path, error.message))
}

impl<'a> Step<'a> {
    /// `given` names the constants that the suite sets. `scope` has their values.
    pub fn new(pass: &'a Pass, module: Module, given: &[&str], scope: &Scope) -> Result<Self> {
        let mut constants = BTreeMap::new();
        for constant in module.overrides().into_iter().filter(|it| given.contains(&&*it.name)) {
            let (name, value) = (&constant.name, scope.get(&constant.name)?);
            ensure!(!constant.whole || value.fract() == 0.0, "`{name}` is {value}, and not whole");
            constants.insert(constant.key, value);
        }
        let mut grid = [1; 3];
        for (count, formula) in grid.iter_mut().zip(&pass.workgroups) {
            *count = scope.count(formula).context("`workgroups`")?;
        }
        let variables = module.variables(&pass.entry).context(pass.path.clone())?;
        let workgroup = module.workgroup(&pass.entry, &constants).context(pass.path.clone())?;
        Ok(Self { pass, module, constants, grid, variables, workgroup })
    }

    pub fn workgroups(&self) -> usize {
        self.grid.into_iter().fold(1, usize::saturating_mul)
    }

    pub fn buffer_of<'v>(&'v self, variable: &'v Variable) -> &'v str {
        self.pass.bind.get(&variable.name).unwrap_or(&variable.name)
    }

    pub fn binds(&self, buffer: &str) -> bool {
        self.variables.iter().any(|variable| self.buffer_of(variable) == buffer)
    }

    /// `kernel.wgsl:12`.
    pub fn place(&self, variable: &Variable) -> String {
        format!("{}:{}", self.pass.path, variable.line)
    }

    /// The words of `variable`, which is bound to `params`.
    pub fn params(&self, variable: &Variable, scope: &Scope) -> Result<Vec<u32>> {
        ensure!(!variable.written, "the kernel may only read `{PARAMS}`");
        ensure!(!variable.fields.is_empty(), "`{PARAMS}` must be a struct");
        let mut words = vec![0; variable.least_bytes.div_ceil(4) as usize];
        for Field { name, offset, dtype } in &variable.fields {
            let value = match self.pass.params.get(name) {
                Some(formula) => scope.number(formula)?,
                None if is_padding(name) && !scope.has(name) => continue,
                None => scope.get(name).map_err(|error| {
                    anyhow!("the field {error}. To set it, write params.{name} = \"FORMULA\"")
                })?,
            };
            words[offset / 4] = word(value, *dtype).with_context(|| format!("field `{name}`"))?;
        }
        Ok(words)
    }

    /// Fails if the dispatch is beyond every adapter, or beyond the one that has `limits`.
    pub fn within(&self, limits: Option<&Limits>) -> Result<()> {
        let entry = &self.pass.entry;
        for (&count, formula) in self.grid.iter().zip(&self.pass.workgroups) {
            ensure!(
                count <= MAX_GROUPS,
                "`{entry}` would dispatch `{formula}` = {count} workgroups, and the limit along \
                 one dimension is {MAX_GROUPS}; give each more work, or use workgroups = [X, Y]"
            );
        }
        let Some(limits) = limits else { return Ok(()) };
        let threads: u128 = self.workgroup.size.into_iter().map(u128::from).product();
        let (most, memory) = (limits.workgroup_threads, self.workgroup.memory_bytes);
        ensure!(
            threads <= most.into(),
            "`{entry}` has {threads} threads in a workgroup, and the adapter's limit is {most}"
        );
        ensure!(
            memory <= limits.workgroup_bytes.into(),
            "`{entry}` has {} of workgroup memory, and the adapter's limit is {}",
            units::bytes(memory),
            units::bytes(limits.workgroup_bytes.into())
        );
        Ok(())
    }
}

/// `_unused`, `pad0` or `padding`.
fn is_padding(field: &str) -> bool {
    let stem = field.trim_end_matches(|last: char| last.is_ascii_digit() || last == '_');
    field.starts_with('_') || ["pad", "padding"].contains(&stem)
}

fn word(value: f64, dtype: Option<Dtype>) -> Result<u32> {
    match dtype {
        Some(Dtype::F32) => Ok((value as f32).to_bits()),
        Some(Dtype::U32) if f64::from(value as u32) == value => Ok(value as u32),
        Some(Dtype::I32) if f64::from(value as i32) == value => Ok((value as i32).cast_unsigned()),
        Some(dtype) => bail!("{value} does not fit its type, {dtype}"),
        None => bail!("its type must be u32, i32 or f32"),
    }
}
