//! Variants of either side behind one interface, which the timing loop and the tests drive.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Arc;

use anyhow::Result;

use super::{Needs, Skip};
use crate::data::Data;
use crate::model::{Case, Clock, Cost, Geometry, OpInfo, Regime};

/// What variants run on, besides the threads of the current rayon pool.
#[derive(Clone, Default)]
pub struct Devices {
    #[cfg(feature = "gpu")]
    pub gpu: Option<crate::gpu::Gpu>,
}

/// A case's inputs, which all its variants share.
pub struct Inputs {
    /// With its defaults.
    pub case: Case,
    /// Differently seeded, for calls to rotate among.
    pub versions: Vec<Data>,
    per_call: Vec<String>,
    /// One if the versions all have the same stored arrays, and otherwise all.
    stored_versions: usize,
    /// The stored inputs of each version, once a GPU variant has asked for them.
    #[cfg(feature = "gpu")]
    pub(super) on_device: std::sync::OnceLock<Vec<super::gpu::DeviceData>>,
}

impl Inputs {
    pub fn new(op: &OpInfo, case: Case, versions: Vec<Data>) -> Arc<Self> {
        let per_call = op.inputs.iter().filter(|input| input.per_call);
        let shares = |version: &Data| {
            let mut stored = version.arrays().filter(|(name, _)| !op.is_per_call(name)).peekable();
            let same = |(name, array): (&str, &_)| {
                versions[0].array(name).is_ok_and(|own| ptr::eq(own, array))
            };
            stored.peek().is_some() && stored.all(same)
        };
        Arc::new(Self {
            case,
            stored_versions: versions.len().min(if versions.iter().all(shares) {
                1
            } else {
                usize::MAX
            }),
            versions,
            per_call: per_call.map(|input| input.name.clone()).collect(),
            #[cfg(feature = "gpu")]
            on_device: Default::default(),
        })
    }

    /// The versions that have stored inputs of their own.
    pub(super) fn stored(&self) -> &[Data] {
        &self.versions[..self.stored_versions]
    }

    /// Which of those a version takes its stored inputs from.
    pub(super) fn stored_index(&self, version: usize) -> usize {
        version % self.stored_versions
    }

    pub fn is_per_call(&self, name: &str) -> bool {
        self.per_call.iter().any(|per_call| per_call == name)
    }
}

/// A variant with its types erased.
pub(super) trait Driver: Send + Sync {
    fn needs(&self, case: &Case, cost: &Cost, devices: &Devices) -> Result<Needs, Skip>;

    fn prepare(
        self: Arc<Self>,
        devices: &Devices,
        inputs: &Arc<Inputs>,
        needs: Needs,
    ) -> Result<Arc<dyn Prepared>>;
}

/// A variant whose stored inputs are in place and prepared.
pub trait Prepared: Send + Sync {
    /// Callers have their own scratch memory, and may run at once in regimes that do not prepare.
    fn caller(self: Arc<Self>) -> Result<Box<dyn Caller>>;
}

pub trait Caller: Send {
    /// Undoes what an earlier call changed. Comes before every call of a variant that mutates.
    fn reset(&mut self, version: usize, out: &mut Data) -> Result<()>;

    /// All that the regime's clock covers.
    fn call(&mut self, regime: Regime, version: usize, out: &mut Data) -> Result<()>;

    /// A reset and a call on poisoned memory, leaving the whole result in `out`.
    fn call_for_check(&mut self, regime: Regime, version: usize, out: &mut Data) -> Result<()>;

    /// Starts the clock on which calls record their phases.
    fn start_clock(&mut self, regime: Regime);

    fn clock(&mut self) -> &mut Clock;

    /// The nanoseconds that one call spends in kernels, where the device can tell.
    fn kernel_time(
        &mut self,
        _regime: Regime,
        _version: usize,
        _out: &mut Data,
    ) -> Result<Option<f64>> {
        Ok(None)
    }

    /// Those that would make a difference to the calls so far.
    fn geometries(&self) -> Vec<Geometry> {
        vec![Geometry::FULL]
    }

    fn set_geometry(&mut self, _geometry: Geometry) {}

    /// The share of the rows that a hybrid variant gives the GPU.
    fn gpu_share(&self, _regime: Regime) -> Option<f64> {
        None
    }

    /// The nanoseconds that its shaders took to compile.
    fn compile_time(&self) -> Option<f64> {
        None
    }

    fn settings(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}
