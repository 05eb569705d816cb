//! From samples to one reading a process, and from readings to a summary.

use std::collections::{BTreeMap, BTreeSet};

use super::estimate::{Estimate, Reading, median, variance};
use crate::model::{Block, Phases, Series, Summary};

/// A series that has times.
#[derive(Clone, Debug)]
pub struct Timed<'a> {
    pub series: &'a Series,
    /// The log of each process's time.
    pub readings: BTreeMap<u32, Reading>,
    /// The median of those logs.
    pub log: f64,
}

impl<'a> Timed<'a> {
    pub fn of(series: &'a Series) -> Option<Self> {
        if !series.is_ok() {
            return None;
        }
        let mut logs = BTreeMap::<u32, Vec<f64>>::new();
        for block in &series.blocks {
            logs.entry(block.process).or_default().extend(median(samples(block)).map(f64::ln));
        }
        let readings: BTreeMap<_, _> =
            logs.iter().filter_map(|(&process, logs)| Some((process, reading(logs)?))).collect();
        let log = median(readings.values().map(|reading| reading.log))?;
        Some(Self { series, readings, log })
    }

    pub fn nanoseconds(&self) -> f64 {
        self.log.exp()
    }

    /// Its log time by every process but one.
    pub fn log_without(&self, process: u32) -> Option<f64> {
        let others = self.readings.iter().filter(|(other, _)| **other != process);
        median(others.map(|(_, reading)| reading.log))
    }

    /// Each phase's typical share of a call, scaled so that they add up to the median.
    pub fn phases(&self) -> Phases {
        let total = |phases: &Phases| phases.values().sum::<f64>();
        let blocks = self.series.blocks.iter().map(|block| &block.phases_ns);
        let blocks: Vec<_> = blocks.filter(|phases| total(phases) > 0.0).collect();
        let share = |name: &String| {
            let shares = blocks.iter().map(|each| each.get(name).unwrap_or(&0.0) / total(each));
            Some((name.clone(), median(shares).filter(|&share| share > 0.0)?))
        };
        let names: BTreeSet<_> = blocks.iter().flat_map(|phases| phases.keys()).collect();
        let shares: Phases = names.into_iter().filter_map(share).collect();
        let scale = self.nanoseconds() / total(&shares);
        shares.into_iter().map(|(name, share)| (name, share * scale)).collect()
    }
}

/// A clock too coarse for the call gives 0, which has no log.
fn samples(block: &Block) -> impl Iterator<Item = f64> {
    block.samples_ns.iter().map(|&ns| f64::from(ns)).filter(|ns| ns.is_finite() && *ns > 0.0)
}

fn reading(block_logs: &[f64]) -> Option<Reading> {
    let logs = block_logs.iter().copied();
    Some(Reading { log: median(logs.clone())?, variance: variance(logs) / block_logs.len() as f64 })
}

/// The log of a series' time in one process, if that measured it.
pub fn process_log(series: &Series, process: u32) -> Option<f64> {
    let blocks = series.blocks.iter().filter(|block| block.process == process);
    median(blocks.filter_map(|block| median(samples(block)).map(f64::ln)))
}

/// The median over processes, with its interval. Absent for a series with no times.
pub fn summarize(series: &Series) -> Option<Summary> {
    let timed = Timed::of(series)?;
    let readings: Vec<_> = timed.readings.values().copied().collect();
    let [low, high] = Estimate::of(&readings)?.interval();
    let median_ns = timed.nanoseconds();
    let mut all: Vec<_> = series.blocks.iter().flat_map(samples).collect();
    all.sort_by(f64::total_cmp);
    let cpu_ns = median(series.blocks.iter().filter_map(|block| block.cpu_ns));
    Some(Summary {
        median_ns,
        interval_ns: [low.min(median_ns), high.max(median_ns)],
        phases_ns: timed.phases(),
        processes: readings.len(),
        p99_ns: (cpu_ns.is_some() && all.len() >= 100)
            .then(|| all[(all.len() * 99).div_ceil(100) - 1]),
        cpu_ns,
        samples: all.len(),
    })
}

/// Puts a block's median in place of its samples, and counts those that went. Spaced calls keep
/// theirs, for their p99.
pub fn thin(block: &mut Block) -> usize {
    let before = block.samples_ns.len();
    if block.cpu_ns.is_none() {
        block.samples_ns = median(samples(block)).map(|ns| ns as f32).into_iter().collect();
    }
    before - block.samples_ns.len()
}
