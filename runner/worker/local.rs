//! A variant in this process, as the timing loop sees it.

use std::time::Duration;

use anyhow::Result;
use rustix::time::{ClockId, clock_gettime};

use super::timing::{Sample, Subject, calls_within};
use crate::data::Data;
use crate::model::Regime;
use crate::op::Caller;

/// Shorter calls are batched, since a Mac's clock ticks every 42 ns.
const SHORTEST_SAMPLE_NS: f64 = 20_000.0;

pub struct Local<'a> {
    pub caller: &'a mut dyn Caller,
    pub mutates: bool,
    pub regime: Regime,
    pub versions: usize,
    /// The pause before each call.
    pub idle: Option<Duration>,
    pub out: &'a mut Data,
}

impl Local<'_> {
    fn reset(&mut self, version: usize) -> Result<()> {
        if self.mutates { self.caller.reset(version, self.out) } else { Ok(()) }
    }
}

impl Subject for Local<'_> {
    fn batch(&self, call_ns: f64) -> usize {
        if self.mutates { 1 } else { calls_within(SHORTEST_SAMPLE_NS, call_ns) }
    }

    fn sample(&mut self, mut version: usize, calls: usize) -> Result<Sample> {
        self.reset(version)?;
        // Threads that go on spinning after a call use the processor too, so the pause counts.
        let cpu_start = self.idle.map(|idle| {
            let before = cpu_time();
            std::thread::sleep(idle);
            before
        });
        self.caller.start_clock(self.regime);
        for _ in 0..calls {
            self.caller.call(self.regime, version, self.out)?;
            version = if version + 1 == self.versions { 0 } else { version + 1 };
        }
        let phases = self.caller.clock().stop(calls);
        Ok(Sample::new(phases, cpu_start.map(|start| (cpu_time() - start).as_nanos() as f64)))
    }

    fn kernel_time(&mut self, version: usize) -> Result<Option<f64>> {
        self.reset(version)?;
        self.caller.kernel_time(self.regime, version, self.out)
    }
}

fn cpu_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default()
}
