//! What became of each series of a case.

use std::collections::BTreeSet;

use super::Sides;
use super::pair::{CasePair, Pair, position};
use crate::analysis::{Trial, summarize};
use crate::model::{CaseResult, Change, Phases, Series, SeriesChange, SeriesId, Status, family};

/// Each side's timings, as a run would hold them.
pub fn results(case: &CasePair) -> Sides<CaseResult> {
    let mut results = case.results.clone();
    // The built-in variants are the same code on both sides, and the baseline's verdict needs them.
    let shared = results.candidate.series.iter().filter(|series| !is_compared(case, &series.id));
    results.baseline.series.extend(shared.cloned());
    results.map(|mut result| {
        for series in result.series.iter_mut().filter(|it| it.is_ok() && it.blocks.is_empty()) {
            series.abandon(Status::Skipped, "the comparison ended without a time for it");
        }
        result
    })
}

pub fn changes(case: &CasePair, trial: &Trial) -> Vec<SeriesChange> {
    let Sides { baseline, candidate } = &case.results;
    let kept = candidate.series.iter().enumerate().filter_map(|(index, series)| {
        let before = position(baseline, &series.id).map(|index| &baseline.series[index]);
        let pair = case.pairs.iter().find(|pair| pair.series.candidate == index);
        let admits = |series| candidate.case.admits(series);
        let judged = pair
            .filter(|_| series.is_ok() && admits(series) && before.is_none_or(admits))
            .map(|&pair| judge(case, pair, trial));
        match judged {
            Some(change) if change.rounds > 0 || before.is_some_and(Series::is_ok) => Some(change),
            _ => {
                let (outcome, reason) = one_sided(case, before, series)?;
                let sides = Sides { baseline: before, candidate: Some(series) };
                Some(describe(case, &series.id, sides, outcome, Some(reason)))
            }
        }
    });
    let is_removed = |series: &&Series| {
        series.status != Status::Skipped && position(candidate, &series.id).is_none()
    };
    let removed = baseline.series.iter().filter(is_removed).map(|series| {
        let sides = Sides { baseline: Some(series), candidate: None };
        let reason = "the candidate has no such series".into();
        describe(case, &series.id, sides, Change::Removed, Some(reason))
    });
    kept.chain(removed).collect()
}

/// What goes through the gate uncompared, which a reviewer must know.
pub fn gaps(cases: &[CasePair]) -> Vec<String> {
    let mut gaps = BTreeSet::new();
    for case in cases {
        let bench = case.bench().name();
        let gap = |what: &str| format!("{what} bench \"{bench}\", so a slow-down may not show.");
        let failed = case.results.baseline.series.iter().filter(|it| it.status == Status::Failed);
        gaps.extend(failed.map(|it| gap(&format!("The baseline fails {} in", it.id.variant))));
        if case.refusal.is_some() && case.terms.baseline_benches.iter().any(|it| it.name() == bench)
        {
            gaps.insert(gap("The baseline cannot run all of"));
        }
        for name in case.results.candidate.case.own_code().filter(|name| never_runs(cases, name)) {
            gaps.insert(gap(&format!("Neither side runs {name} in")));
        }
    }
    gaps.into_iter().collect()
}

/// A kernel or a peer may well be for some cases only.
fn never_runs(cases: &[CasePair], name: &str) -> bool {
    let results = cases.iter().flat_map(|case| case.results.as_ref().in_order(false));
    let mut own = results.flat_map(|it| &it.series).filter(|it| family(&it.id.variant) == name);
    own.all(|series| series.status == Status::Skipped)
}

/// Whether a gated series still lacks its first rounds, or looks slower and is not yet confirmed.
pub fn awaits_judgement(case: &CasePair, trial: &Trial) -> bool {
    case.bench().gate && case.pairs.iter().any(|pair| trial.awaits_judgement(pair.subject))
}

fn is_compared(case: &CasePair, series: &SeriesId) -> bool {
    !case.terms.declared_only || case.planned.candidate.case.declares(&series.variant)
}

/// For a series of the candidate's that only one side can run.
fn one_sided(case: &CasePair, before: Option<&Series>, now: &Series) -> Option<(Change, String)> {
    let why = |series: &Series| series.reason.clone().unwrap_or_default();
    let admits = |series| case.results.candidate.case.admits(series);
    let added = |reason| Some((Change::Added, reason));
    match (now.status, before) {
        (Status::Failed, _) => Some((Change::Failed, why(now))),
        (Status::Skipped, Some(before)) if before.is_ok() => {
            Some((Change::Failed, format!("the baseline runs it, but it is skipped: {}", why(now))))
        }
        (Status::Skipped, _) => None,
        (Status::Ok, _) if !admits(now) => {
            let (was, is) = before
                .filter(|it| it.is_ok() && admits(it))
                .map(Series::recall)
                .zip(now.recall())?;
            Some((
                Change::Failed,
                format!("its recall fell from {:.3} to {is:.3}", was.unwrap_or(1.0)),
            ))
        }
        (Status::Ok, Some(before)) if !admits(before) => {
            added("the baseline lacks its recall".into())
        }
        (Status::Ok, _) if !is_compared(case, &now.id) => None,
        (Status::Ok, Some(before)) if before.status == Status::Skipped => {
            added(format!("the baseline skips it: {}", why(before)))
        }
        (Status::Ok, Some(before)) => added(format!("the baseline fails it: {}", why(before))),
        (Status::Ok, None) => added(match &case.refusal {
            Some(refusal) => format!("the baseline cannot run it: {refusal}"),
            None => "the baseline has no such series".into(),
        }),
    }
}

fn judge(case: &CasePair, pair: Pair, trial: &Trial) -> SeriesChange {
    let (sides, found) = (case.series(pair), trial.conclusion(pair.subject));
    let id = &sides.candidate.id;
    let reason = match &sides.baseline.reason {
        Some(failure) => Some(format!("the baseline failed: {failure}")),
        None => found.reason,
    };
    let phases = || sides.map(|series| summarize(series).map(|summary| summary.phases_ns));
    let phase = match (found.outcome, phases()) {
        (Change::Regressed, Sides { baseline: Some(from), candidate: Some(to) })
        | (Change::Improved, Sides { baseline: Some(to), candidate: Some(from) }) => {
            most_grown(&from, &to)
        }
        _ => None,
    };
    SeriesChange {
        ratio: found.ratio,
        interval: found.interval,
        rounds: found.rounds,
        noise: found.noise,
        detectable: found.detectable,
        phase,
        accepted: found.within_acceptance.then(|| case.accepted(id).reasons.join("; ")),
        ..describe(case, id, sides.map(Some), found.outcome, reason)
    }
}

fn most_grown(from: &Phases, to: &Phases) -> Option<String> {
    let growth = to.iter().map(|(name, time)| (name, time - from.get(name).unwrap_or(&0.0)));
    growth.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(name, _)| name.clone())
}

fn describe(
    case: &CasePair,
    series: &SeriesId,
    sides: Sides<Option<&Series>>,
    outcome: Change,
    reason: Option<String>,
) -> SeriesChange {
    let times = sides.map(|series| Some(summarize(series?)?.median_ns));
    SeriesChange {
        bench: case.bench().name().into(),
        params: case.results.candidate.case.params.clone(),
        series: series.clone(),
        outcome,
        ratio: None,
        interval: None,
        baseline_ns: times.baseline,
        candidate_ns: times.candidate,
        rounds: 0,
        noise: None,
        detectable: None,
        phase: None,
        reason,
        gated: case.bench().gate,
        accepted: None,
    }
}
