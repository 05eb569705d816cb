//! The workers of a run, started as they are needed and replaced when they fail.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::process::{self, Launch};
use crate::machine::Scratch;
use crate::model::{Catalog, Ceilings, Machine};
use crate::protocol::{Process, Refusal, Request};

/// For requests that belong to no bench.
const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Crew {
    launch: Launch,
    // Before the folder, so that no worker is writing to it when it is removed.
    workers: HashMap<u32, Process>,
    scratch: Arc<Scratch>,
}

impl Crew {
    /// The worker that plans cases and makes their inputs.
    pub(super) const FIRST: u32 = 0;

    pub fn new(launch: Launch) -> Result<Self> {
        let scratch = Scratch::new(&std::env::temp_dir(), "breakeven-inputs-")
            .context("cannot create a temporary folder; set TMPDIR")?;
        Ok(Self { launch, workers: HashMap::new(), scratch: scratch.into() })
    }

    /// Another crew in the same folder, which any worker of either removes after a kill.
    pub(super) fn beside(&self, launch: &Launch) -> Self {
        Self { launch: launch.clone(), workers: HashMap::new(), scratch: self.scratch.clone() }
    }

    /// Whether an error is a worker's answer to a bad request, and not a hang or a crash.
    pub fn refused(error: &anyhow::Error) -> bool {
        error.is::<Refusal>()
    }

    pub fn catalog(&mut self) -> Result<Catalog> {
        self.ask(Self::FIRST, &Request::Describe, TIMEOUT)
    }

    pub fn fingerprint(&mut self) -> Result<Machine> {
        self.ask(Self::FIRST, &Request::Fingerprint, TIMEOUT)
    }

    pub fn ceilings(&mut self) -> Result<Ceilings> {
        self.ask(Self::FIRST, &Request::Ceilings, TIMEOUT)
            .context("cannot measure the machine's ceilings")
    }

    /// Ends every worker, and starts later ones by `launch`. The folder stays.
    pub(super) fn renew(&mut self, launch: &Launch) {
        self.workers.clear();
        self.launch.clone_from(launch);
    }

    pub(super) fn dismiss(&mut self, worker: u32) {
        self.workers.remove(&worker);
    }

    /// A folder for one case's inputs.
    pub(super) fn case_folder(&self) -> Result<TempDir> {
        Ok(TempDir::with_prefix_in("case-", self.scratch.path())?)
    }

    /// Any error retires the worker, since its device or memory may be spoilt.
    pub(super) fn ask<T: DeserializeOwned>(
        &mut self,
        worker: u32,
        request: &Request,
        timeout: Duration,
    ) -> Result<T> {
        let process = match self.workers.entry(worker) {
            Entry::Occupied(process) => process.into_mut(),
            Entry::Vacant(place) => {
                place.insert(process::start(&self.launch, self.scratch.path())?)
            }
        };
        process.ask(request, timeout).inspect_err(|_| drop(self.workers.remove(&worker)))
    }
}
