//! A case in memory, with the variants that have been asked to run on it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rayon::ThreadPool;

use super::local::Local;
use super::peer::{self, Peers, Remote};
use super::timing::{Pace, Subject, Timed};
use super::tuning::Tuning;
use super::{folder, plan, pools};
use crate::data::Data;
use crate::model::{Block, Cache, Case, Checked, Cost, SeriesId, Side};
use crate::op::{Caller, Devices, Inputs, Operator, Skip};
use crate::protocol::Profile;

/// What a series runs on.
pub struct Means<'a> {
    pub pool: &'a ThreadPool,
    pub peers: &'a mut Peers,
}

pub struct Loaded {
    operator: Operator,
    devices: Devices,
    cost: Cost,
    inputs: Arc<Inputs>,
    /// Of the first versions. Any others are copies of those.
    references: Vec<Data>,
    /// Where the versions came from, for peers to load.
    folders: Vec<PathBuf>,
    /// Variants take turns with one output, which saves memory.
    out: Data,
    /// By variant, each with whether it mutates. Its regimes share it.
    callers: HashMap<String, (Box<dyn Caller>, bool)>,
    /// By variant, for those that were tuned.
    grid_divisors: HashMap<String, usize>,
    paces: HashMap<SeriesId, Pace>,
    /// Series that read one copy of the inputs share a place in the rotation, so that none starts
    /// on what another has just left in a cache.
    places: HashMap<Holder, usize>,
}

/// Who holds the copy of the inputs that a series reads.
#[derive(PartialEq, Eq, Hash)]
enum Holder {
    Host,
    Device,
    Peer(String),
}

impl Loaded {
    pub fn load(
        operator: Operator,
        devices: &Devices,
        case: Case,
        cost: Cost,
        versions: &[PathBuf],
    ) -> Result<Self> {
        let (mut inputs, mut references) = (Vec::<Data>::new(), Vec::new());
        for version in versions {
            let first = inputs.first().filter(|_| cost.picked_bytes.is_some());
            let stored = first.map(|first| first.only(|name| !operator.info.is_per_call(name)));
            inputs.push(folder::load_beside(stored.unwrap_or_default(), &version.join("inputs"))?);
            if !versions[..references.len()].contains(version) {
                references.push(folder::load(&version.join("reference"))?);
            }
        }
        Ok(Self {
            devices: devices.clone(),
            cost,
            inputs: Inputs::new(&operator.info, case, inputs),
            operator,
            folders: versions.into(),
            references,
            out: Data::new(),
            callers: HashMap::new(),
            grid_divisors: HashMap::new(),
            paces: HashMap::new(),
            places: HashMap::new(),
        })
    }

    /// Spaced calls are to find the GPU as they leave it.
    pub fn wants_gpu_awake(&self) -> bool {
        self.inputs.case.idle_ns.is_none()
    }

    pub fn has_sampled(&self, series: &SeriesId) -> bool {
        self.paces.get(series).is_some_and(Pace::is_known)
    }

    /// Checks every version, and returns the first one's answer.
    pub fn check(&mut self, series: &SeriesId, means: &mut Means) -> Result<Checked> {
        self.check_first(self.references.len(), series, means)
    }

    /// Checks the first version. The others still get one call before any is timed, since the
    /// first call on a version binds its buffers.
    pub fn check_briefly(&mut self, series: &SeriesId, means: &mut Means) -> Result<Checked> {
        if !self.paces.contains_key(series) {
            if self.inputs.case.idle_ns.is_some() {
                return self.check(series, means);
            }
            let others = 1..self.references.len();
            self.timed(series, means, |timed| {
                others
                    .into_iter()
                    .try_for_each(|version| timed.subject.sample(version, 1).map(drop))
            })?;
        }
        self.check_first(1, series, means)
    }

    fn check_first(
        &mut self,
        count: usize,
        series: &SeriesId,
        means: &mut Means,
    ) -> Result<Checked> {
        let mut checked = Checked::default();
        for version in (0..count).rev() {
            let of_peer = match self.remote(series, means.peers)? {
                Some(mut remote) => Some(remote.outputs(version, &self.folders[version])?),
                None => {
                    let Local { caller, out, .. } = self.local(series, means.pool)?;
                    means.pool.install(|| caller.call_for_check(series.regime, version, out))?;
                    None
                }
            };
            let (inputs, reference) = (&self.inputs.versions[version], &self.references[version]);
            let got = of_peer.as_ref().unwrap_or(&self.out);
            checked = (self.operator.op.check(&self.inputs.case, inputs, reference, got))
                .context("wrong answer")?;
        }
        self.remote(series, means.peers)?.as_mut().map(Remote::rest).transpose()?;
        if let Some(&divisor) = self.grid_divisors.get(&series.variant) {
            checked = checked.metric("grid_divisor", divisor as f64);
        }
        // JSON has no NaN or infinity.
        checked.metrics.retain(|_, value| value.is_finite());
        Ok(checked)
    }

    pub fn sample(&mut self, series: &SeriesId, means: &mut Means) -> Result<Block> {
        self.timed(series, means, |timed| timed.turn())
    }

    pub fn glance(&mut self, series: &SeriesId, means: &mut Means) -> Result<Block> {
        let is_alone = series.side == Side::Cpu && series.threads == 1;
        self.timed(series, means, |timed| {
            if is_alone { pools::on_last_core(|| timed.glance()) } else { timed.glance() }
        })
    }

    pub fn profile(&mut self, series: &SeriesId, means: &mut Means) -> Result<Profile> {
        let kernel_ns = self.timed(series, means, |timed| timed.kernel_time())?;
        let (mut settings, compile_ns) = match self.remote(series, means.peers)? {
            Some(remote) => ([("peer".into(), remote.peer.hello.about.clone())].into(), None),
            None => {
                let Local { caller, .. } = self.local(series, means.pool)?;
                (caller.settings(), caller.compile_time())
            }
        };
        let idle = self.inputs.case.idle_ns.map(Duration::from_nanos);
        settings.extend(idle.map(|it| ("idle".into(), humantime::format_duration(it).to_string())));
        if self.inputs.case.cache == Cache::Cold {
            settings.insert("cache".into(), Cache::Cold.to_string());
        }
        Ok(Profile { kernel_ns, compile_ns, settings })
    }

    fn timed<T: Send>(
        &mut self,
        series: &SeriesId,
        means: &mut Means,
        step: impl FnOnce(&mut Timed) -> Result<T> + Send,
    ) -> Result<T> {
        let (versions, spaced) = (self.folders.len(), self.inputs.case.idle_ns.is_some());
        let mut pace = self.paces.remove(series).unwrap_or_default();
        let holder = match series.regime {
            _ if self.inputs.case.peers.contains_key(&series.variant) => {
                Holder::Peer(series.variant.clone())
            }
            regime if regime.is_on_device() => Holder::Device,
            _ => Holder::Host,
        };
        // It starts after the versions that the checks have read.
        let mut calls = self.places.get(&holder).copied().unwrap_or(self.references.len());
        let run = |subject: &mut dyn Subject| {
            step(&mut Timed { subject, versions, spaced, pace: &mut pace, calls: &mut calls })
        };
        let done = match self.remote(series, means.peers)? {
            Some(mut remote) => run(&mut remote).and_then(|done| remote.rest().map(|()| done)),
            None => {
                let mut local = self.local(series, means.pool)?;
                means.pool.install(|| run(&mut local))
            }
        };
        self.paces.insert(series.clone(), pace);
        self.places.insert(holder, calls);
        done
    }

    /// Nothing unless the series is a peer's.
    fn remote<'p>(&self, series: &SeriesId, peers: &'p mut Peers) -> Result<Option<Remote<'p>>> {
        let (case, name) = (&self.inputs.case, &series.variant);
        let Some(peer) = case.peers.get(name) else { return Ok(None) };
        let job = peer::job(&self.operator, case, &self.cost);
        let peer = peers.loaded(name, peer, &job, (&self.operator, &self.folders))?;
        Ok(Some(Remote { peer, regime: series.regime, idle_ns: case.idle_ns }))
    }

    fn local(&mut self, series: &SeriesId, pool: &ThreadPool) -> Result<Local<'_>> {
        if !self.callers.contains_key(&series.variant) {
            let variant =
                plan::variant_of(&self.operator, series).context("there is no such variant")?;
            let (devices, inputs) = (&self.devices, &self.inputs);
            let needs = match variant.needs(&inputs.case, &self.cost, devices) {
                Ok(needs) => needs,
                Err(Skip::Because(reason)) => bail!(reason),
                Err(Skip::Irrelevant) => bail!("the variant does not apply to this case"),
            };
            let mut caller = pool.install(|| variant.prepare(devices, inputs, needs)?.caller())?;
            let gpu = devices.gpu.as_ref().filter(|_| series.side == Side::Gpu && !needs.mutates);
            if let Some(tuning) = gpu.and_then(|gpu| {
                Tuning::of(gpu.adapter(), &inputs.case, &self.cost, &series.variant)
            }) && let Some(divisor) =
                pool.install(|| tuning.apply(&mut *caller, &mut self.out))?
            {
                self.grid_divisors.insert(series.variant.clone(), divisor);
            }
            self.callers.insert(series.variant.clone(), (caller, needs.mutates));
        }
        let (caller, mutates) = self.callers.get_mut(&series.variant).expect("inserted above");
        Ok(Local {
            caller: &mut **caller,
            mutates: *mutates,
            regime: series.regime,
            versions: self.folders.len(),
            idle: self.inputs.case.idle_ns.map(Duration::from_nanos),
            out: &mut self.out,
        })
    }
}
