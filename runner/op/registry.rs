//! Ops and variants by name. They register apart, so that anyone can add a variant to any op.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::cpu::CpuDriver;
use super::driver::Driver;
use super::{CpuVariant, Devices, Inputs, Needs, Op, Prepared, Skip};
use crate::data::Files;
use crate::model::{Case, Catalog, Cost, OpInfo, Regime, Side, VariantInfo};

#[derive(Default)]
pub struct Registry {
    operators: Vec<Operator>,
}

/// An op with its variants.
pub struct Operator {
    pub op: Box<dyn Op>,
    pub info: OpInfo,
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub info: VariantInfo,
    driver: Arc<dyn Driver>,
}

impl Registry {
    /// # Panics
    /// If the name is taken.
    pub fn add(&mut self, op: impl Op) -> &mut Operator {
        let info = op.info();
        assert!(self.get(&info.name).is_err(), "there is already an op `{}`", info.name);
        self.operators.push(Operator { op: Box::new(op), info, variants: Vec::new() });
        self.operators.last_mut().expect("pushed above")
    }

    pub fn get(&self, name: &str) -> Result<&Operator> {
        Ok(&self.operators[self.position(name)?])
    }

    /// For adding variants to an op that is already there.
    pub fn get_mut(&mut self, name: &str) -> Result<&mut Operator> {
        self.position(name).map(|index| &mut self.operators[index])
    }

    pub fn catalog(&self) -> Catalog {
        self.operators.iter().map(|operator| operator.info.clone()).collect()
    }

    fn position(&self, name: &str) -> Result<usize> {
        let found = self.operators.iter().position(|operator| operator.info.name == name);
        found.with_context(|| format!("there is no op `{name}`"))
    }
}

impl Operator {
    pub fn cpu(&mut self, name: &str, about: &str, variant: impl CpuVariant) -> &mut Self {
        self.variant(name, about, Side::Cpu, Arc::new(CpuDriver(variant)))
    }

    #[cfg(feature = "gpu")]
    pub fn gpu(&mut self, name: &str, about: &str, variant: impl super::GpuVariant) -> &mut Self {
        self.variant(
            name,
            about,
            Side::Gpu,
            Arc::new(super::gpu_driver::GpuDriver(Box::new(variant))),
        )
    }

    fn variant(
        &mut self,
        name: &str,
        about: &str,
        side: Side,
        driver: Arc<dyn Driver>,
    ) -> &mut Self {
        let taken = self.variants.iter().any(|variant| variant.info.name == name);
        assert!(!taken, "`{}` already has a variant `{name}`", self.info.name);
        let info = VariantInfo { name: name.into(), about: about.into(), side };
        self.info.variants.push(info.clone());
        self.variants.push(Variant { info, driver });
        self
    }

    /// The case with what its files decide, and then that with the op's defaults too.
    pub fn resolve(&self, case: &Case, files: &Files) -> Result<(Case, Case)> {
        let mut resolved = case.clone();
        self.op.resolve(&mut resolved, files)?;
        let mut complete = resolved.clone();
        for param in &self.info.params {
            if let Some(default) = &param.default {
                complete.params.entry(param.name.clone()).or_insert_with(|| default.clone());
            }
        }
        Ok((resolved, complete))
    }
}

impl Variant {
    pub fn needs(&self, case: &Case, cost: &Cost, devices: &Devices) -> Result<Needs, Skip> {
        self.driver.needs(case, cost, devices)
    }

    pub fn regimes(&self, cost: &Cost, needs: &Needs) -> &'static [Regime] {
        match self.info.side {
            Side::Cpu if needs.prepares => &[Regime::Host, Regime::HostUnprepared],
            Side::Cpu => &[Regime::Host],
            Side::Gpu if cost.result_grows => &Regime::GPU,
            Side::Gpu => &[Regime::Transfer, Regime::Resident],
        }
    }

    pub fn prepare(
        &self,
        devices: &Devices,
        inputs: &Arc<Inputs>,
        needs: Needs,
    ) -> Result<Arc<dyn Prepared>> {
        self.driver.clone().prepare(devices, inputs, needs)
    }
}
