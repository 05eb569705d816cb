//! A case in memory, with the variants that have been asked to run on it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rayon::ThreadPool;

use super::timing::{Pace, Timed};
use super::{folder, plan};
use crate::data::Data;
use crate::model::{Block, Case, Checked, Cost, SeriesId};
use crate::op::{Caller, Devices, Inputs, Operator, Skip};
use crate::protocol::Profile;

pub struct Loaded {
    operator: Operator,
    devices: Devices,
    cost: Cost,
    inputs: Arc<Inputs>,
    references: Vec<Data>,
    /// Variants take turns with one output, which saves memory.
    out: Data,
    /// By variant, each with whether it mutates. Its regimes share it.
    callers: HashMap<String, (Box<dyn Caller>, bool)>,
    paces: HashMap<SeriesId, Pace>,
}

impl Loaded {
    pub fn load(
        operator: Operator,
        devices: &Devices,
        case: Case,
        cost: Cost,
        versions: &[PathBuf],
    ) -> Result<Self> {
        let load = |part| {
            versions.iter().map(|version| folder::load(&version.join(part))).collect::<Result<_>>()
        };
        Ok(Self {
            devices: devices.clone(),
            cost,
            inputs: Inputs::new(&operator.info, case, load("inputs")?),
            operator,
            references: load("reference")?,
            out: Data::new(),
            callers: HashMap::new(),
            paces: HashMap::new(),
        })
    }

    /// Spaced calls are to find the GPU as they leave it.
    pub fn wants_gpu_awake(&self) -> bool {
        self.inputs.case.idle_ns.is_none()
    }

    /// Checks every version, and returns the first one's answer.
    pub fn check(&mut self, series: &SeriesId, pool: &ThreadPool) -> Result<Checked> {
        let mut checked = Checked::default();
        for version in (0..self.references.len()).rev() {
            let Timed { caller, out, .. } = self.timed(series, pool)?;
            pool.install(|| caller.call_for_check(series.regime, version, out))?;
            let (inputs, reference) = (&self.inputs.versions[version], &self.references[version]);
            checked = self
                .operator
                .op
                .check(&self.inputs.case, inputs, reference, &self.out)
                .context("wrong answer")?;
        }
        // JSON has no NaN or infinity.
        checked.metrics.retain(|_, value| value.is_finite());
        Ok(checked)
    }

    pub fn sample(&mut self, series: &SeriesId, pool: &ThreadPool) -> Result<Block> {
        let mut timed = self.timed(series, pool)?;
        pool.install(|| timed.turn())
    }

    pub fn profile(&mut self, series: &SeriesId, pool: &ThreadPool) -> Result<Profile> {
        let mut timed = self.timed(series, pool)?;
        let kernel_ns = pool.install(|| timed.kernel_time())?;
        let mut settings = timed.caller.settings();
        settings.extend(
            timed.idle.map(|idle| ("idle".into(), humantime::format_duration(idle).to_string())),
        );
        Ok(Profile { kernel_ns, compile_ns: timed.caller.compile_time(), settings })
    }

    fn timed(&mut self, series: &SeriesId, pool: &ThreadPool) -> Result<Timed<'_>> {
        if !self.callers.contains_key(&series.variant) {
            let variant =
                plan::variant_of(&self.operator, series).context("there is no such variant")?;
            let (devices, inputs) = (&self.devices, &self.inputs);
            let needs = match variant.needs(&inputs.case, &self.cost, devices) {
                Ok(needs) => needs,
                Err(Skip::Because(reason)) => bail!(reason),
                Err(Skip::Irrelevant) => bail!("the variant does not apply to this case"),
            };
            let caller = pool.install(|| variant.prepare(devices, inputs, needs)?.caller())?;
            self.callers.insert(series.variant.clone(), (caller, needs.mutates));
        }
        let (caller, mutates) = self.callers.get_mut(&series.variant).expect("inserted above");
        Ok(Timed {
            caller: &mut **caller,
            mutates: *mutates,
            regime: series.regime,
            versions: self.references.len(),
            idle: self.inputs.case.idle_ns.map(Duration::from_nanos),
            out: &mut self.out,
            pace: self.paces.entry(series.clone()).or_default(),
        })
    }
}
