//! How long a case will take to measure: from typical rates at first, then from its sweep's last case.

use std::collections::HashMap;
use std::time::Duration;

use super::PlannedCase;
use crate::model::{CaseResult, Machine, SeriesId, Side, describe_params};

/// A series' checks, warm-up and samples, in all processes.
const CALLS: f64 = 16.0;
const LEAST_SERIES_SECONDS: f64 = 0.07;

/// Calls that add up to much less than this are overhead, and say nothing of the machine's rates.
const TELLING_SECONDS: f64 = 0.02;

#[derive(Default)]
pub struct Forecast {
    sweeps: HashMap<(usize, String), Correction>,
}

/// What is paid once a case, such as compiling shaders, must not be scaled up with its size.
struct Correction {
    overhead_seconds: f64,
    slowness: f64,
}

impl Forecast {
    pub fn seconds(&self, case: &PlannedCase, machine: &Machine) -> f64 {
        let running = || case.plan.series.iter().filter(|series| series.skip.is_none());
        let calls: f64 = running().map(|series| typical_call(case, &series.id, machine)).sum();
        match self.sweeps.get(&case.sweep()) {
            Some(learnt) => learnt.overhead_seconds + CALLS * calls * learnt.slowness,
            None => running().count() as f64 * LEAST_SERIES_SECONDS + CALLS * calls,
        }
    }

    pub(super) fn learn(
        &mut self,
        case: &PlannedCase,
        machine: &Machine,
        result: &CaseResult,
        took: Duration,
    ) {
        let (mut typical, mut measured) = (0.0, 0.0);
        for series in &result.series {
            if let Some(&sample_ns) = series.blocks.last().and_then(|block| block.samples_ns.last())
            {
                typical += typical_call(case, &series.id, machine);
                measured += f64::from(sample_ns) / 1e9;
            }
        }
        let slowness = (measured + TELLING_SECONDS) / (typical + TELLING_SECONDS);
        let overhead_seconds = (took.as_secs_f64() - CALLS * typical * slowness).max(0.0);
        self.sweeps.insert(case.sweep(), Correction { overhead_seconds, slowness });
    }
}

impl PlannedCase {
    pub(super) fn sweep(&self) -> (usize, String) {
        (self.bench, describe_params(&self.sweep_params))
    }
}

fn typical_call(case: &PlannedCase, series: &SeriesId, machine: &Machine) -> f64 {
    let cost = &case.plan.cost;
    let bytes_per_second = if cost.scattered { 1.5e9 } else { 12e9 };
    let one_thread =
        (cost.bytes() + 2 * cost.file_bytes) as f64 / bytes_per_second + cost.flops / 60e9;
    match series.side {
        _ if cost.file_bytes > 0 => one_thread,
        Side::Gpu if !machine.has_gpu() => one_thread * 12.0,
        Side::Gpu => cost.bytes() as f64 / 12e9 + cost.flops / 1e12,
        _ => one_thread / (series.threads as f64).sqrt(),
    }
}
