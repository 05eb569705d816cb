//! A peer in one regime, as the timing loop and the oracle see it.

use std::path::Path;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::Running;
use crate::data::Data;
use crate::model::Regime;
use crate::protocol::peer::{self, Request};
use crate::worker::folder;
use crate::worker::timing::{Sample, Subject, calls_within};

/// A peer sleeps between samples, and waking must not count.
const SHORTEST_SAMPLE_NS: f64 = 500_000.0;

pub struct Remote<'a> {
    pub peer: &'a mut Running,
    pub regime: Regime,
    pub idle_ns: Option<u64>,
}

impl Remote<'_> {
    /// They pass through a new folder in `scratch`, so none can be stale.
    pub fn outputs(&mut self, version: usize, scratch: &Path) -> Result<Data> {
        let (outputs, regime) = (TempDir::with_prefix_in("outputs-", scratch)?, self.regime);
        self.peer.ask::<()>(&Request::Check { regime, version, folder: outputs.path().into() })?;
        folder::load(outputs.path())
    }

    pub fn rest(&mut self) -> Result<()> {
        self.peer.ask(&Request::Rest)
    }
}

impl Subject for Remote<'_> {
    fn batch(&self, call_ns: f64) -> usize {
        calls_within(SHORTEST_SAMPLE_NS, call_ns)
    }

    fn sample(&mut self, version: usize, calls: usize) -> Result<Sample> {
        let Self { regime, idle_ns, .. } = *self;
        let peer::Sample { phases_ns, cpu_ns } =
            self.peer.ask(&Request::Sample { regime, version, calls, idle_ns })?;
        ensure!(
            phases_ns.values().all(|&time| time >= 0.0) && phases_ns.values().sum::<f64>() > 0.0,
            "the peer's `phases_ns` are no time: {phases_ns:?}"
        );
        Ok(Sample::new(phases_ns, idle_ns.and(cpu_ns)))
    }

    fn kernel_time(&mut self, version: usize) -> Result<Option<f64>> {
        self.peer.ask(&Request::Profile { version })
    }
}
