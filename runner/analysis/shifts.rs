//! The verdicts that a change flipped, and the crossovers that it moved.

use serde::Serialize;

use super::verdict::verdicts;
use crate::model::{Change, Crossover, Run, SeriesChange, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Shift {
    pub baseline: Verdict,
    pub candidate: Verdict,
}

impl Shift {
    pub fn is_flip(&self) -> bool {
        self.baseline.verdict != self.candidate.verdict
    }

    /// The baseline's and the candidate's, where their intervals are apart or one side has none.
    pub fn moved_crossovers(&self) -> Vec<[Option<&Crossover>; 2]> {
        let (before, after) = (&self.baseline.crossovers, &self.candidate.crossovers);
        let alike =
            |a: &Crossover, b: &Crossover| a.regime == b.regime && a.winner_above == b.winner_above;
        let stays = |a: &Crossover, among: &[Crossover]| {
            let meets =
                |b: &Crossover| a.interval[0] <= b.interval[1] && b.interval[0] <= a.interval[1];
            among.iter().any(|b| alike(a, b) && meets(b))
        };
        let mut new: Vec<_> = after.iter().filter(|each| !stays(each, before)).collect();
        let mut moved = Vec::new();
        for old in before.iter().filter(|each| !stays(each, after)) {
            let successor = new.iter().position(|each| alike(old, each));
            moved.push([Some(old), successor.map(|index| new.remove(index))]);
        }
        moved.extend(new.into_iter().map(|each| [None, Some(each)]));
        moved
    }
}

/// Flips first. A verdict near its margin wavers with noise alone, so a sweep counts only if one of
/// its series is known to have changed.
pub fn shifts(run: &Run) -> Vec<Shift> {
    let Some(comparison) = &run.comparison else { return Vec::new() };
    let baseline = Run {
        machine: run.machine.clone(),
        ops: run.ops.clone(),
        benches: run.benches.clone(),
        cases: comparison.baseline_cases.clone(),
        ..Run::default()
    };
    let is_known = |change: &&SeriesChange| {
        !matches!(change.outcome, Change::Unchanged | Change::Inconclusive)
    };
    let known: Vec<_> = comparison.changes.iter().filter(is_known).collect();
    let has_cause = |verdict: &Verdict| {
        known.iter().any(|change| {
            change.bench == verdict.bench
                && verdict.params.iter().all(|(name, value)| change.params.get(name) == Some(value))
        })
    };
    let mut shifts: Vec<_> = std::iter::zip(verdicts(&baseline), verdicts(run))
        .map(|(baseline, candidate)| Shift { baseline, candidate })
        .filter(|shift| shift.baseline.regime.is_some() && has_cause(&shift.candidate))
        .filter(|shift| shift.is_flip() || !shift.moved_crossovers().is_empty())
        .collect();
    shifts.sort_by_key(|shift| !shift.is_flip());
    shifts
}
