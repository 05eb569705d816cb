//! Outside programs as variants. A worker starts them, gives them turns, and judges their outputs.
//!
//! They stay in the worker's process group, so whatever ends a hung worker ends them too.

mod launch;
mod subject;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;

use self::launch::{Launcher, Started};
pub use self::subject::Remote;
use super::pools;
use crate::model::{Case, Cost, CustomOp, Param, Peer, Series, Side};
use crate::op::Operator;
use crate::protocol::Process;
use crate::protocol::peer::{Hello, Job, Plan, Request};

/// They outlast cases, since some take seconds to start.
#[derive(Default)]
pub struct Peers {
    launcher: Launcher,
    /// By name, each with the declaration and the threads that it was started for.
    started: HashMap<String, ((Peer, usize), Started)>,
}

pub struct Running {
    process: Process,
    pub hello: Hello,
    is_loaded: bool,
}

impl Running {
    /// The conductor keeps the time-out.
    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        self.process.ask(request, Duration::MAX)
    }
}

pub fn job(operator: &Operator, case: &Case, cost: &Cost) -> Job {
    let mut params = case.params.clone();
    let values = operator.contract(case, cost).map(|contract| contract.values).unwrap_or_default();
    for (name, value) in values.into_iter().filter(|(_, value)| value.is_finite()) {
        params.entry(name.into()).or_insert(Param::Float(value));
    }
    params.entry("recall".into()).or_insert(Param::Float(case.least_recall()));
    let op = if case.op == CustomOp::NAME { &case.bench } else { &case.op };
    Job { op: op.clone(), params, threads: pools::threads(case.threads) }
}

impl Peers {
    /// `scratch` is removed when the run ends.
    pub fn within(scratch: PathBuf) -> Self {
        Self { launcher: Launcher::within(scratch), started: HashMap::new() }
    }

    /// A peer's side, and why it cannot run the job, if it cannot.
    pub fn plan(&mut self, name: &str, peer: &Peer, job: &Job) -> Result<(Side, Option<String>)> {
        let (side, skip) = match self.get(name, peer, job)? {
            Started::Missing(reason) => (Side::Cpu, Some(reason.clone())),
            Started::Running(peer) => {
                (peer.hello.side, peer.ask::<Plan>(&Request::Plan(job))?.skip)
            }
        };
        Ok((side, skip.map(|reason| format!("{}{reason}", Series::UNAVAILABLE))))
    }

    /// The peer, once it holds the inputs in `versions`.
    pub fn loaded(
        &mut self,
        name: &str,
        peer: &Peer,
        job: &Job,
        (operator, versions): (&Operator, &[PathBuf]),
    ) -> Result<&mut Running> {
        let running = match self.get(name, peer, job)? {
            Started::Missing(reason) => return Err(anyhow!("{reason}")),
            Started::Running(running) => running,
        };
        if !running.is_loaded {
            let versions = versions.iter().map(|version| version.join("inputs")).collect();
            let per_call = operator.info.inputs.iter().filter(|input| input.per_call);
            let per_call = per_call.map(|input| &*input.name).collect();
            running.ask::<()>(&Request::Load { job, versions, per_call })?;
            running.is_loaded = true;
        }
        Ok(running)
    }

    pub fn unload(&mut self) -> Result<()> {
        for (name, (_, started)) in &mut self.started {
            if let Started::Running(running) = started
                && std::mem::take(&mut running.is_loaded)
            {
                running.ask::<()>(&Request::Unload).with_context(|| format!("peer `{name}`"))?;
            }
        }
        Ok(())
    }

    /// Libraries size their thread pools once, so other threads take a new process.
    fn get(&mut self, name: &str, peer: &Peer, job: &Job) -> Result<&mut Started> {
        let wanted = (peer.clone(), job.threads);
        if self.started.get(name).is_none_or(|(key, _)| *key != wanted) {
            self.started.remove(name);
            let started = self.launcher.start(peer, job.threads)?;
            self.started.insert(name.into(), (wanted, started));
        }
        Ok(&mut self.started.get_mut(name).expect("inserted above").1)
    }
}
