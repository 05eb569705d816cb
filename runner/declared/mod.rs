//! Kernels that a suite declares, as variants of an op; ops that a suite defines; and the
//! files of its Python peers.

mod custom;
pub mod formula;
mod launch;
pub mod python;
mod settings;
mod step;
mod variant;

use anyhow::{Context, Result, bail};

use self::variant::{Declared, Obstacle};
use crate::model::{Case, Catalog, Cost, DeclaredKernel};
use crate::op::{Devices, Operator, Registry};

/// The ops that a suite can name.
pub fn with_custom(catalog: &Catalog) -> Catalog {
    [&catalog[..], &[custom::info()]].concat()
}

/// A case's op, without its declared kernels.
pub fn operator(registry: &Registry, case: &Case, devices: &Devices) -> Result<Operator> {
    match &case.custom {
        Some(definition) => custom::operator(definition, devices),
        None => registry.get(&case.op).cloned(),
    }
}

/// Adds a variant for each setting of each of the case's kernels. The case has its defaults.
pub fn add_kernels(
    operator: &mut Operator,
    case: &Case,
    cost: &Cost,
    devices: &Devices,
) -> Result<()> {
    for (name, kernel) in case.kernels.iter().filter(|(name, _)| case.runs_variant(name)) {
        add_kernel(operator, name, kernel, (case, cost), devices)
            .with_context(|| format!("kernel `{name}`"))?;
    }
    Ok(())
}

/// A setting whose dispatch is beyond the limits is skipped, unless every one is.
fn add_kernel(
    operator: &mut Operator,
    name: &str,
    kernel: &DeclaredKernel,
    (case, cost): (&Case, &Cost),
    devices: &Devices,
) -> Result<()> {
    let contract = operator.contract(case, cost)?;
    let mut variants = Vec::new();
    for setting in settings::all(kernel) {
        let variant = Declared::new(kernel, &setting, case, &contract, devices.gpu.as_ref())?;
        variants.push((format!("{name}{}", setting.suffix), variant));
    }
    let beyond = variants.iter().map(|(_, variant)| match variant.obstacle() {
        Some(Obstacle::Dispatch(reason)) => Some(reason),
        _ => None,
    });
    if let Some([reason, ..]) = beyond.collect::<Option<Vec<_>>>().as_deref() {
        bail!("{reason}");
    }
    if operator.variants.iter().any(|variant| variant.info.name == name) {
        bail!("the op already has a variant of this name");
    }
    for (name, variant) in variants {
        operator.gpu(&name, "Declared in the suite", variant);
    }
    Ok(())
}
