//! A worker process: it answers the conductor's requests, and is the only place that reads a clock
//! around an op.

mod crowd;
mod files;
mod folder;
mod loaded;
mod local;
mod materialize;
mod peer;
mod plan;
mod pools;
mod rotation;
mod stdio;
mod timing;
mod tuning;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, to_value};

use self::files::FileCache;
use self::loaded::{Loaded, Means};
use self::peer::Peers;
use self::pools::Pools;
use crate::declared;
use crate::gpu::{Gpu, GpuOptions};
use crate::machine::{self, Waker};
use crate::model::{SeriesId, Side};
use crate::op::{Devices, Registry};
use crate::protocol::{self, Hello, Reply, Request};

/// Answers requests on standard input until the conductor ends this process, or dies.
pub fn serve(registry: &Registry) -> Result<()> {
    let (requests, mut replies) = stdio::connect()?;
    let mut worker = Worker {
        registry,
        devices: Devices::default(),
        files: FileCache::default(),
        pools: Pools::default(),
        peers: Peers::default(),
        waker: None,
        loaded: None,
    };
    for request in requests {
        let reply = match request.and_then(|request| worker.answer(request)) {
            Ok(value) => Reply::Ok(value),
            Err(error) => Reply::Error(format!("{error:#}")),
        };
        // If the conductor has gone, the thread that reads requests cleans up and exits.
        _ = protocol::write_line(&mut replies, &reply);
    }
    Ok(())
}

struct Worker<'r> {
    registry: &'r Registry,
    devices: Devices,
    files: FileCache,
    pools: Pools,
    peers: Peers,
    waker: Option<Waker>,
    loaded: Option<Loaded>,
}

impl Worker<'_> {
    fn answer(&mut self, request: Request) -> Result<Value> {
        Ok(match request {
            Request::Hello { protocol, adapter, scratch } => {
                ensure!(protocol >= 1, "there is no protocol {protocol}");
                self.peers = Peers::within(scratch);
                self.devices.gpu = Gpu::open(&GpuOptions { adapter, ..GpuOptions::default() })?;
                // Cargo watches this variable, so a new stamp also forces a new build.
                let stamp = option_env!("BREAKEVEN_STAMP").map(String::from);
                to_value(Hello { protocol: protocol::VERSION, stamp })?
            }
            Request::Describe => to_value(self.registry.catalog())?,
            Request::Fingerprint => {
                to_value(machine::fingerprint(self.devices.gpu.as_ref().map(Gpu::adapter))?)?
            }
            Request::Ceilings => {
                let gpu = self.devices.gpu.as_ref();
                to_value(self.pools.get(pools::threads(None))?.install(|| machine::ceilings(gpu))?)?
            }
            Request::Plan { case } => {
                let operator = declared::operator(self.registry, &case, &self.devices)?;
                let Self { files, peers, devices, .. } = self;
                to_value(plan::plan(operator, &case, files, peers, devices)?)?
            }
            Request::Materialize { case, folder } => {
                let operator = declared::operator(self.registry, &case, &self.devices)?;
                to_value(materialize::materialize(&operator, &case, &mut self.files, &folder)?)?
            }
            Request::Load { case, cost, versions, gpu_flops } => {
                self.unload()?;
                if let (None, Some(gpu), Some(flops)) = (&self.waker, &self.devices.gpu, gpu_flops)
                {
                    self.waker = Some(Waker::new(gpu, flops)?);
                }
                let mut operator = declared::operator(self.registry, &case, &self.devices)?;
                declared::add_kernels(&mut operator, &case, &cost, &self.devices)?;
                self.loaded = Some(Loaded::load(operator, &self.devices, case, cost, &versions)?);
                Value::Null
            }
            Request::Check { series, brief: false } => self.with_series(&series, Loaded::check)?,
            Request::Check { series, brief: true } => {
                self.with_series(&series, Loaded::check_briefly)?
            }
            Request::Sample { series, brief: true } => {
                if !self.loaded.as_ref().is_some_and(|loaded| loaded.has_sampled(&series)) {
                    self.awake(&series)?;
                }
                self.with_series(&series, Loaded::glance)?
            }
            Request::Sample { series, brief: false } => {
                self.awake(&series)?.with_series(&series, Loaded::sample)?
            }
            Request::Profile { series } => {
                self.awake(&series)?.with_series(&series, Loaded::profile)?
            }
            Request::Unload => to_value(self.unload()?)?,
        })
    }

    fn awake(&mut self, series: &SeriesId) -> Result<&mut Self> {
        if let (Side::Gpu, Some(waker)) = (series.side, &mut self.waker)
            && self.loaded.as_ref().is_some_and(Loaded::wants_gpu_awake)
        {
            waker.wake()?;
        }
        Ok(self)
    }

    fn with_series<T: serde::Serialize>(
        &mut self,
        series: &SeriesId,
        step: fn(&mut Loaded, &SeriesId, &mut Means) -> Result<T>,
    ) -> Result<Value> {
        let loaded = self.loaded.as_mut().context("no case is loaded")?;
        let mut means = Means { pool: self.pools.get(series.threads)?, peers: &mut self.peers };
        Ok(to_value(step(loaded, series, &mut means)?)?)
    }

    fn unload(&mut self) -> Result<()> {
        self.peers.unload()?;
        match (self.loaded.take().map(drop), &self.devices.gpu) {
            (Some(()), Some(gpu)) => gpu.release(),
            _ => Ok(()),
        }
    }
}
