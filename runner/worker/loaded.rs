//! A case in memory, with the variants that have been asked to run on it.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rayon::ThreadPool;

use super::crowd::Crowd;
use super::local::Local;
use super::peer::{self, Peers, Remote};
use super::timing::{Pace, Subject, Timed};
use super::tuning::Tuning;
use super::{folder, plan, pools};
use crate::data::Data;
use crate::model::{Block, Cache, Case, Checked, Cost, Geometry, SeriesId, Side};
use crate::op::{Caller, Devices, Inputs, Needs, Operator, Skip};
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
    /// In place of those, where the case has several callers.
    crowds: HashMap<SeriesId, Crowd>,
    /// By variant, for those that were tuned.
    geometries: HashMap<String, Geometry>,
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
            crowds: HashMap::new(),
            geometries: HashMap::new(),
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
        let (mut checked, mut recalls) = (Checked::default(), Vec::<f64>::new());
        let (op, shared) = (self.operator.op.clone(), self.inputs.clone());
        for version in (0..count).rev() {
            let reference = self.references[version].clone();
            let check = |got: &Data| {
                op.check(&shared.case, &shared.versions[version], &reference, got)
                    .context("wrong answer")
            };
            if let Some(mut remote) = self.remote(series, means.peers)? {
                checked = check(&remote.outputs(version, &self.folders[version])?)?;
            } else if let Some(crowd) = self.crowd(series, means.pool)? {
                for got in crowd.outputs(version)? {
                    checked = check(got)?;
                }
            } else {
                let Local { caller, out, .. } = self.local(series, means.pool)?;
                means.pool.install(|| caller.call_for_check(series.regime, version, out))?;
                checked = check(out)?;
            }
            recalls.extend(checked.metrics.get(Checked::RECALL));
        }
        if !recalls.is_empty() {
            checked =
                checked.metric(Checked::RECALL, recalls.iter().sum::<f64>() / recalls.len() as f64);
        }
        self.remote(series, means.peers)?.as_mut().map(Remote::rest).transpose()?;
        // JSON has no NaN or infinity.
        checked.metrics.retain(|_, value| value.is_finite());
        Ok(checked)
    }

    pub fn sample(&mut self, series: &SeriesId, means: &mut Means) -> Result<Block> {
        self.timed(series, means, |timed| timed.turn())
    }

    pub fn glance(&mut self, series: &SeriesId, means: &mut Means) -> Result<Block> {
        let is_alone =
            series.side == Side::Cpu && series.threads == 1 && self.inputs.case.callers() == 1;
        self.timed(series, means, |timed| {
            if is_alone { pools::on_last_core(|| timed.glance()) } else { timed.glance() }
        })
    }

    pub fn profile(&mut self, series: &SeriesId, means: &mut Means) -> Result<Profile> {
        let kernel_ns = self.timed(series, means, |timed| timed.kernel_time())?;
        let (mut settings, mut compile_ns, mut metrics) = (BTreeMap::new(), None, BTreeMap::new());
        if let Some(remote) = self.remote(series, means.peers)? {
            settings.insert("peer".into(), remote.peer.hello.about.clone());
        } else if let Some(crowd) = self.crowd(series, means.pool)? {
            metrics.insert(Checked::P99.into(), crowd.p99_ns()?);
        } else {
            let Local { caller, .. } = self.local(series, means.pool)?;
            (settings, compile_ns) = (caller.settings(), caller.compile_time());
            metrics
                .extend(caller.gpu_share(series.regime).map(|it| (Checked::GPU_SHARE.into(), it)));
        }
        if let Some(geometry) = self.geometries.get(&series.variant) {
            metrics.insert("grid_divisor".into(), geometry.grid_divisor as f64);
            metrics.insert("small_groups".into(), geometry.small_groups.into());
        }
        let idle = self.inputs.case.idle_ns.map(Duration::from_nanos);
        settings.extend(idle.map(|it| ("idle".into(), humantime::format_duration(it).to_string())));
        if self.inputs.case.cache == Cache::Cold {
            settings.insert("cache".into(), Cache::Cold.to_string());
        }
        Ok(Profile { kernel_ns, compile_ns, settings, metrics })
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
            None if let Some(crowd) = self.crowd(series, means.pool)? => run(crowd),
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

    /// A variant's callers, tuned. They share one preparation of `inputs`.
    fn callers_on(
        &mut self,
        inputs: &Arc<Inputs>,
        series: &SeriesId,
        count: usize,
    ) -> Result<(Vec<Box<dyn Caller>>, Needs)> {
        let variant =
            plan::variant_of(&self.operator, series).context("there is no such variant")?;
        let needs = match variant.needs(&inputs.case, &self.cost, &self.devices) {
            Ok(needs) => needs,
            Err(Skip::Because(reason)) => bail!(reason),
            Err(Skip::Irrelevant) => bail!("the variant does not apply to this case"),
        };
        let prepared = variant.prepare(&self.devices, inputs, needs)?;
        let mut callers =
            (0..count).map(|_| prepared.clone().caller()).collect::<Result<Vec<_>>>()?;
        let gpu = self.devices.gpu.as_ref().filter(|_| series.side == Side::Gpu && !needs.mutates);
        if let Some(tuning) =
            gpu.and_then(|gpu| Tuning::of(gpu.adapter(), &inputs.case, &self.cost, &series.variant))
            && let Some(geometry) = tuning.choose(&mut *callers[0], &mut self.out)?
        {
            callers.iter_mut().for_each(|caller| caller.set_geometry(geometry));
            self.geometries.insert(series.variant.clone(), geometry);
        }
        Ok((callers, needs))
    }

    /// Nothing unless the case has several callers.
    fn crowd(&mut self, series: &SeriesId, pool: &ThreadPool) -> Result<Option<&mut Crowd>> {
        let (shared, count) = (self.inputs.clone(), self.inputs.case.callers());
        if count > 1 && !self.crowds.contains_key(series) {
            // Callers that upload and prepare in every call each need their own place to do it.
            let (groups, each) = if series.regime.prepares() { (count, 1) } else { (1, count) };
            let mut callers = Vec::new();
            for _ in 0..groups {
                let own = || {
                    Inputs::new(&self.operator.info, shared.case.clone(), shared.versions.clone())
                };
                let inputs = if groups > 1 { own() } else { shared.clone() };
                callers.extend(pool.install(|| self.callers_on(&inputs, series, each))?.0);
            }
            self.crowds.insert(
                series.clone(),
                Crowd::new(callers, series.threads, series.regime, self.folders.len())?,
            );
        }
        Ok(self.crowds.get_mut(series))
    }

    fn local(&mut self, series: &SeriesId, pool: &ThreadPool) -> Result<Local<'_>> {
        if !self.callers.contains_key(&series.variant) {
            let inputs = self.inputs.clone();
            let (mut callers, needs) = pool.install(|| self.callers_on(&inputs, series, 1))?;
            self.callers.insert(series.variant.clone(), (callers.remove(0), needs.mutates));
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
