//! A backend for engines: exact nearest neighbours, on whichever side was measured to be faster.
//!
//! ```
//! use breakeven::data::Array;
//! use breakeven::scorer::{Options, Request, Scorer};
//!
//! let vectors = Array::from_slice(&[0.0f32, 0.0, 3.0, 4.0, 1.0, 1.0]).into_rows(2);
//! let scorer = Scorer::new(vectors, Options::default().policy("policy.json"))?;
//! let found = scorer.search(Request::nearest(&[3.0, 3.0], 2))?;
//! assert_eq!(found.rows, [1, 2]);
//! println!("on the {}, since {}", found.side, found.reason);
//! # anyhow::Ok(())
//! ```

mod forecast;
pub mod policy;
mod pool;
mod reason;
mod request;
#[cfg_attr(not(feature = "gpu"), path = "absent.rs")]
mod resident;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

pub use crate::kernels::distance::Metric;
pub use crate::kernels::neighbours::NO_ROW;
pub use crate::model::Side;
pub use policy::Policy;
pub use reason::Reason;
pub use request::{Neighbours, Request};

use crate::data::{Array, Dtype, Half};
use crate::kernels::distance::{LARGEST_COMPONENT, MOST_DIMENSIONS, Shape, find_unfit};
use crate::kernels::neighbours::{Method, Search, cpu};
use crate::processor;
use forecast::{Forecast, Route};
use pool::Pool;
use resident::Resident;

/// With no times to go by, tiles take over from this many queries.
const LEAST_TILED_QUERIES: usize = 8;

#[derive(Clone, Default)]
pub struct Options {
    metric: Metric,
    policy: Option<PathBuf>,
    #[cfg(feature = "gpu")]
    gpu: Option<crate::gpu::Gpu>,
}

impl Options {
    /// Left out, it is [`Metric::L2`].
    pub fn metric(mut self, metric: Metric) -> Self {
        self.metric = metric;
        self
    }

    /// The file that `breakeven export --format policy` wrote.
    pub fn policy(mut self, path: impl Into<PathBuf>) -> Self {
        self.policy = Some(path.into());
        self
    }

    /// A device that is already open, which scorers can share. It may be a software one.
    #[cfg(feature = "gpu")]
    pub fn gpu(mut self, gpu: crate::gpu::Gpu) -> Self {
        self.gpu = Some(gpu);
        self
    }
}

/// Holds vectors, and answers calls from any number of threads.
pub struct Scorer {
    vectors: Arc<Array>,
    /// What all its calls share.
    stored: Search,
    forecast: Result<Forecast, Reason>,
    resident: Result<Resident, Reason>,
    scratch: Pool<cpu::Scratch>,
}

impl Scorer {
    /// Takes rows of `f32` or of [`Half`]. Only they can be at fault: any trouble with the policy
    /// or the GPU sends calls to the CPU, and becomes their [`Reason`].
    pub fn new(vectors: impl Into<Arc<Array>>, options: Options) -> Result<Self> {
        let vectors = vectors.into();
        let stored = describe(&vectors, options.metric)?;
        let read = own_policy(&options).and_then(|policy| {
            let forecast = Forecast::new(&policy, &stored).map_err(bad_policy)?;
            Ok((policy, forecast))
        });
        let resident = Resident::new(&vectors, &options, read.as_ref().ok().map(|read| &read.0));
        let forecast = read.and_then(|(policy, forecast)| {
            resident.iter().try_for_each(|resident| resident.matches(&policy)).map(|()| forecast)
        });
        // A policy's fault is why no device was opened.
        let resident =
            resident.map_err(|reason| forecast.as_ref().err().cloned().unwrap_or(reason));
        Ok(Self { vectors, stored, forecast, resident, scratch: Pool::new() })
    }

    /// Fails only on a request that is not valid.
    pub fn search(&self, request: Request) -> Result<Neighbours> {
        let search = request.search(self.stored)?;
        let ((side, reason), len) =
            (self.choose(&search, request.side), search.shape.queries * search.k);
        let (rows, distances) = (vec![0; len], vec![0.0; len]);
        let mut found = Neighbours { rows, distances, k: search.k, side, reason };
        if side == Side::Gpu {
            let method = self.route(&search, side).method;
            let resident = self.resident.as_ref().map_err(Reason::clone);
            match resident.and_then(|resident| resident.run(search, method, &request, &mut found)) {
                Ok(()) => return Ok(found),
                Err(reason) => (found.side, found.reason) = (Side::Cpu, reason),
            }
        }
        let Route { method, threads, .. } = self.route(&search, Side::Cpu);
        let Request { queries, candidates, .. } = request;
        let call = cpu::Call { search, method, vectors: &self.vectors, queries, candidates };
        let threads = threads.min(rayon::current_num_threads());
        self.scratch.lend(Default::default, |scratch| {
            cpu::run(call, threads, scratch, &mut found.rows, &mut found.distances);
        });
        Ok(found)
    }

    fn choose(&self, search: &Search, asked: Option<Side>) -> (Side, Reason) {
        let choice = || match asked {
            Some(Side::Gpu) => self.gpu_admits(search).map(|()| (Side::Gpu, Reason::Asked)),
            Some(_) => Ok((Side::Cpu, Reason::Asked)),
            None => {
                let forecast = self.forecast.as_ref().map_err(Reason::clone)?;
                self.gpu_admits(search)?;
                let time = |side| forecast.fastest(search, side).ok_or_else(|| unmeasured(search));
                let (cpu_ns, gpu_ns) = (time(Side::Cpu)?.1, time(Side::Gpu)?.1);
                let side = if gpu_ns < cpu_ns { Side::Gpu } else { Side::Cpu };
                Ok((side, Reason::Measured { cpu_ns, gpu_ns }))
            }
        };
        choice().unwrap_or_else(|reason| (Side::Cpu, reason))
    }

    fn gpu_admits(&self, search: &Search) -> Result<(), Reason> {
        let resident = self.resident.as_ref().map_err(Reason::clone)?;
        resident.admits(search, self.route(search, Side::Gpu).method)
    }

    /// A side's fastest route by the policy, or else a likely one.
    fn route(&self, search: &Search, side: Side) -> Route {
        let measured = self.forecast.as_ref().ok().and_then(|times| times.fastest(search, side));
        let tiles = search.shape.queries >= LEAST_TILED_QUERIES && Method::Tiled.suits(search);
        let method = if tiles { Method::Tiled } else { Method::Scan };
        measured.map_or(Route { side, method, threads: usize::MAX }, |(route, _)| route)
    }
}

fn describe(vectors: &Array, metric: Metric) -> Result<Search> {
    let &[rows, dim @ 1..=MOST_DIMENSIONS] = vectors.shape() else {
        bail!("the vectors are {vectors:?}; give rows of 1 to {MOST_DIMENSIONS}, by `into_rows`");
    };
    let (dtype, shape) = (vectors.dtype(), Shape { rows, dim, queries: 1 });
    let unfit = match dtype {
        Dtype::F32 => find_unfit(vectors.cast(), LARGEST_COMPONENT),
        Dtype::F16 => vectors.cast::<Half>().par_iter().position_first(|half| !half.is_finite()),
        _ => bail!("the vectors are {dtype}; give f32 or f16"),
    };
    ensure!(
        unfit.is_none(),
        "vector {} has a component that is not a number within ±{LARGEST_COMPONENT:e}",
        unfit.unwrap_or_default() / dim
    );
    let stored = Search { shape, metric, dtype, k: 1, candidates: None };
    stored.validate().map(|()| stored)
}

/// The policy, if its times are for this processor.
fn own_policy(options: &Options) -> Result<Policy, Reason> {
    let policy =
        Policy::read(options.policy.as_ref().ok_or(Reason::NoPolicy)?).map_err(bad_policy)?;
    if !policy.optimized {
        return Err(Reason::BadPolicy("a debug build measured it; build with `--release`".into()));
    }
    let unknown = |error| Reason::OtherMachine(format!("this processor is unknown ({error})"));
    let (model, threads) = processor::identify().map_err(unknown)?;
    if (&model, threads) != (&policy.cpu, policy.threads) {
        return Err(Reason::OtherMachine(format!(
            "it measured {} threads of {}, and this is {threads} of {model}",
            policy.threads, policy.cpu
        )));
    }
    Ok(policy)
}

fn bad_policy(error: anyhow::Error) -> Reason {
    Reason::BadPolicy(format!("{error:#}"))
}

fn unmeasured(Search { shape, metric, dtype, candidates, .. }: &Search) -> Reason {
    let lists = if candidates.is_some() { ", in a bench with `candidates`" } else { "" };
    Reason::Unmeasured(format!(
        "`--set dim={} --set metric={metric} --set type={dtype}`{lists}",
        shape.dim
    ))
}
