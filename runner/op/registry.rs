//! Ops and variants by name. They register apart, so that anyone can add a variant to any op.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::contract::ContractOf;
use super::cpu::CpuDriver;
use super::driver::Driver;
use super::split::{Join, SplitDriver};
use super::{Contract, CpuVariant, Devices, Inputs, Needs, Op, Prepared, Skip};
use crate::data::Files;
use crate::model::{Case, Catalog, Cost, OpInfo, ParamKind, Regime, Side, VariantInfo};

#[derive(Default)]
pub struct Registry {
    operators: Vec<Operator>,
}

/// An op with its variants.
#[derive(Clone)]
pub struct Operator {
    pub op: Arc<dyn Op>,
    pub info: OpInfo,
    pub variants: Vec<Variant>,
    contract: Option<Arc<ContractOf>>,
}

#[derive(Clone)]
pub struct Variant {
    pub info: VariantInfo,
    driver: Arc<dyn Driver>,
}

impl Registry {
    /// # Panics
    /// If the name is taken.
    pub fn add(&mut self, op: impl Op) -> &mut Operator {
        let mut operator = Operator::new(op);
        if operator.info.params.iter().all(|param| param.name != Case::CALLERS) {
            let about = "Threads that call it at once; one if left out";
            operator.info =
                operator.info.optional(Case::CALLERS, ParamKind::Count { min: 1 }, about);
        }
        let name = &operator.info.name;
        assert!(self.get(name).is_err(), "there is already an op `{name}`");
        self.operators.push(operator);
        self.operators.last_mut().expect("pushed above")
    }

    pub fn get(&self, name: &str) -> Result<&Operator> {
        Ok(&self.operators[self.position(name)?])
    }

    /// For adding variants to an op that is already there.
    ///
    /// # Panics
    /// If it is not.
    pub fn extend(&mut self, name: &str) -> &mut Operator {
        let index = self.position(name).unwrap_or_else(|error| panic!("{error}"));
        &mut self.operators[index]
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
    pub fn new(op: impl Op) -> Self {
        Self { info: op.info(), op: Arc::new(op), variants: Vec::new(), contract: None }
    }

    /// Lets suites declare kernels for it. See [`OpInfo::with_bindings`] for `bindings`.
    pub fn accept_kernels(
        &mut self,
        bindings: &[[&str; 3]],
        contract: impl Fn(&Case, &Cost) -> Result<Contract> + Send + Sync + 'static,
    ) -> &mut Self {
        self.info = std::mem::take(&mut self.info).with_bindings(bindings);
        self.contract = Some(Arc::new(contract));
        self
    }

    pub fn contract(&self, case: &Case, cost: &Cost) -> Result<Contract> {
        let refusal = || format!("`{}` takes no declared kernels", self.info.name);
        self.contract.as_ref().with_context(refusal)?(case, cost)
    }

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

    /// Adds `split`, which runs by request: a CPU and a GPU variant among `names` each take some
    /// of the `size` rows of every stored input, and `join` makes one result of their two.
    pub fn split(&mut self, names: &[&str], join: Join) -> &mut Self {
        let variants =
            self.variants.iter().filter(|it| names.contains(&&*it.info.name)).cloned().collect();
        let driver = Arc::new(SplitDriver { info: self.info.clone(), variants, join });
        self.variant(
            "split",
            "The CPU and the GPU each take some rows, in a measured ratio",
            Side::Hybrid,
            driver,
        )
        .by_request()
    }

    /// Makes the variant that was last added run only where a bench names it.
    pub fn by_request(&mut self) -> &mut Self {
        let own = self.variants.last_mut().map(|variant| &mut variant.info);
        own.into_iter()
            .chain(self.info.variants.last_mut())
            .for_each(|info| info.by_request = true);
        self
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
        let info = VariantInfo { name: name.into(), about: about.into(), side, by_request: false };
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
        needs.regimes(self.info.side, cost)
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
