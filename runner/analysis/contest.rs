//! The best GPU variant against the best CPU variant, on one case in one regime.
//!
//! The fastest of several tied variants is partly the luckiest. So each process is judged on the
//! variants that the other processes pick, and no sample both picks a variant and scores it.

use std::collections::BTreeSet;

use super::estimate::{CONFIDENCE, Estimate, Reading};
use super::summary::Timed;
use crate::model::{CaseResult, Duel, Outcome, Regime, Series, Side, Status};

/// The regime in which a CPU variant opposes the GPU's `regime`.
pub fn opponent_regime(case: &CaseResult, cpu_variant: &str, regime: Regime) -> Regime {
    let is_unprepared = |series: &Series| {
        series.id.variant == cpu_variant && series.id.regime == Regime::HostUnprepared
    };
    if regime.prepares() && case.series.iter().any(is_unprepared) {
        Regime::HostUnprepared
    } else {
        Regime::Host
    }
}

/// The CPU series that oppose the GPU's `regime`, whatever their status.
pub fn opponents(case: &CaseResult, regime: Regime) -> Vec<&Series> {
    let opposes = |series: &&Series| {
        series.id.side == Side::Cpu
            && !series.is_unavailable()
            && case.case.admits(series)
            && series.id.regime == opponent_regime(case, &series.id.variant, regime)
    };
    case.series.iter().filter(opposes).collect()
}

/// The GPU series of a regime, whatever their status.
pub fn challengers(case: &CaseResult, regime: Regime) -> Vec<&Series> {
    let runs_in = |series: &&Series| {
        series.id.side == Side::Gpu && series.id.regime == regime && case.case.admits(series)
    };
    case.series.iter().filter(runs_in).collect()
}

/// Absent unless both sides were timed in one process. It is undecided with a single process, or
/// where a variant that has no time could have changed the outcome.
pub fn duel(case: &CaseResult, regime: Regime, margin: f64) -> Option<Duel> {
    let contest = Contest::of(case, regime)?;
    Some(contest.duel(contest.against(margin)))
}

#[derive(Clone, Debug)]
pub struct Contest<'a> {
    /// Each side's timed series, fastest first. Neither is empty.
    pub gpus: Vec<Timed<'a>>,
    pub cpus: Vec<Timed<'a>>,
    /// Of the CPU's time over the GPU's.
    pub speedup: Estimate,
    /// Series without a time that might have been their side's fastest.
    pub absent: Vec<&'a Series>,
}

impl<'a> Contest<'a> {
    pub fn of(case: &'a CaseResult, regime: Regime) -> Option<Self> {
        Self::between(&challengers(case, regime), &opponents(case, regime))
    }

    pub fn between(gpu: &[&'a Series], cpu: &[&'a Series]) -> Option<Self> {
        let ((gpus, gpus_absent), (cpus, mut absent)) = (ranked(gpu), ranked(cpu));
        // A skipped GPU variant is one that this adapter cannot run, which is a fair way to lose.
        absent.extend(gpus_absent.into_iter().filter(|series| series.status != Status::Skipped));
        let speedup = Estimate::of(&paired_readings(&gpus, &cpus))?;
        Some(Self { gpus, cpus, speedup, absent })
    }

    pub fn gpu(&self) -> &Timed<'a> {
        &self.gpus[0]
    }

    pub fn cpu(&self) -> &Timed<'a> {
        &self.cpus[0]
    }

    /// Only the noise limits what it says.
    pub fn is_complete(&self) -> bool {
        self.absent.is_empty() && self.speedup.is_repeated()
    }

    /// A side cannot be beaten while one of its variants is absent.
    pub fn against(&self, level: f64) -> Outcome {
        let lacks = |side| self.absent.iter().any(|series| series.id.side == side);
        match self.speedup.against(level, CONFIDENCE) {
            Outcome::Wins if lacks(Side::Cpu) => Outcome::Undecided,
            Outcome::Loses if lacks(Side::Gpu) => Outcome::Undecided,
            outcome => outcome,
        }
    }

    pub fn duel(&self, outcome: Outcome) -> Duel {
        Duel {
            gpu: self.gpu().series.id.clone(),
            cpu: self.cpu().series.id.clone(),
            speedup: self.speedup.value(),
            interval: self.speedup.interval(),
            outcome,
        }
    }
}

/// The series that have times, fastest first, and those that have none.
fn ranked<'a>(side: &[&'a Series]) -> (Vec<Timed<'a>>, Vec<&'a Series>) {
    let (mut timed, mut absent) = (Vec::new(), Vec::new());
    for &series in side {
        match Timed::of(series) {
            Some(times) => timed.push(times),
            None => absent.push(series),
        }
    }
    timed.sort_by(|a, b| a.log.total_cmp(&b.log));
    (timed, absent)
}

/// The variant that `process` is judged on.
pub fn pick<'s, 'a>(side: &'s [Timed<'a>], process: u32) -> Option<&'s Timed<'a>> {
    // A series that only this process timed has nothing else to be judged by.
    let log = |timed: &Timed| timed.log_without(process).unwrap_or(timed.log);
    side.iter().min_by(|a, b| log(a).total_cmp(&log(b)))
}

pub fn processes(side: &[Timed]) -> BTreeSet<u32> {
    side.iter().flat_map(|timed| timed.readings.keys().copied()).collect()
}

/// A process that did not time both picks is left out: a stand-in would be a weaker rival.
fn paired_readings(gpus: &[Timed], cpus: &[Timed]) -> Vec<Reading> {
    let paired = |process: u32| {
        let gpu = pick(gpus, process)?.readings.get(&process)?;
        let cpu = pick(cpus, process)?.readings.get(&process)?;
        Some(Reading { log: cpu.log - gpu.log, variance: cpu.variance + gpu.variance })
    };
    processes(gpus).into_iter().filter_map(paired).collect()
}
