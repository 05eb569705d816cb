//! Reasons to take a verdict with care.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::Finding;
use super::reason::{describe_absence, percent};
use super::roofline::roofline;
use super::survey::Survey;
use crate::model::{AdapterClass, Machine, Outcome, Param, Regime, Series};

/// A variant whose ceilings account for less of its time than this may be badly written.
const FAR_FROM_CEILING: f64 = 1.0 / 3.0;

/// What the sweep lacks, whatever the adapter.
pub fn omissions(survey: &Survey) -> Vec<String> {
    let mut caveats = absences(survey);
    caveats.extend(short_of_recall(survey));
    let grid = survey.grid().iter().filter_map(Param::as_number);
    let missed: Vec<_> = grid.filter(|&x| survey.cases.iter().all(|case| case.0 != x)).collect();
    if let Some((&first, rest)) = missed.split_first().filter(|_| !survey.cases.is_empty()) {
        caveats.push(format!("Nothing was measured {}.", survey.at_each(first, rest)));
    }
    caveats
}

fn short_of_recall(survey: &Survey) -> Option<String> {
    let short = survey
        .cases
        .iter()
        .flat_map(|(_, it)| it.series.iter().filter(|series| !it.case.admits(series)));
    let names: BTreeSet<_> = short.map(|series| format!("`{}`", series.id.variant)).collect();
    let (names, least) =
        (names.into_iter().reduce(|a, b| a + ", " + &b)?, survey.bench.template.least_recall());
    Some(format!("Left out where their recall is under {least}: {names}."))
}

/// The variants that failed or were skipped, each with the first reason given. Those alike share
/// a sentence.
fn absences(survey: &Survey) -> Vec<String> {
    let mut absent = BTreeMap::<_, (&Series, Vec<f64>)>::new();
    for &(x, case) in &survey.cases {
        for series in case.series.iter().filter(|series| !series.is_ok()) {
            let key = (&series.id.variant, series.status);
            absent.entry(key).or_insert((series, Vec::new())).1.push(x);
        }
    }
    let mut absent: Vec<_> = absent.into_values().collect();
    absent.iter_mut().for_each(|(_, places)| places.dedup());
    let mut sentences = Vec::new();
    while !absent.is_empty() {
        let (first, places) = absent.remove(0);
        let alike = absent.extract_if(.., |(other, at)| {
            (other.status, &other.reason, &*at) == (first.status, &first.reason, &places)
        });
        let others: Vec<_> = alike.map(|(other, _)| other).collect();
        let place = survey.at_each(places[0], &places[1..]);
        sentences.push(format!("{}.", describe_absence(first, &others, &place)));
    }
    sentences
}

pub fn virtual_adapter(machine: &Machine) -> Option<String> {
    let adapter = machine.adapter.as_ref().filter(|each| each.class == AdapterClass::Virtual)?;
    Some(format!("{} is a virtual adapter: the same GPU on bare metal may differ.", adapter.name))
}

/// The side that came second may have its code to blame.
pub fn far_from_ceiling(finding: &Finding, machine: &Machine) -> Option<String> {
    let loser = if finding.is_win() { finding.contest.cpu() } else { finding.contest.gpu() };
    let place = roofline(machine, finding.point.case, loser.series)?;
    // No ceiling is measured for scattered accesses, or for preparation.
    let is_comparable = !place.scattered && !loser.series.id.regime.prepares();
    (is_comparable && place.explained < FAR_FROM_CEILING).then(|| {
        format!(
            "The machine's ceilings account for {} of the time of `{}`, so its code, not the \
             hardware, may be the cause.",
            percent(place.explained),
            loser.series.id.variant,
        )
    })
}

/// A peer's set-up is off the clock, even where the other variants pay for theirs.
pub fn unpaid_preparation(finding: &Finding) -> Option<String> {
    let (case, opponent) = (finding.point.case, &finding.contest.cpu().series.id.variant);
    let others_pay = case.series.iter().any(|it| it.id.regime == Regime::HostUnprepared);
    (finding.curve.regime.prepares() && others_pay && case.case.peers.contains_key(opponent)).then(
        || format!("The GPU pays for its preparation here, and the peer `{opponent}` does not."),
    )
}

/// Points that the range of a win covers without proof.
pub fn undecided_within_win(finding: &Finding) -> Option<String> {
    let span = finding.wins().filter(|_| finding.is_win())?;
    let covered = |x: f64| x >= span.from && span.to.is_none_or(|to| x <= to);
    let open: Vec<_> = (finding.curve.points.iter())
        .filter(|point| point.outcome == Outcome::Undecided && !point.case.refined)
        .map(|point| point.x)
        .filter(|&x| covered(x))
        .collect();
    let (&first, rest) = open.split_first()?;
    Some(format!("The win is not confirmed {}.", finding.survey.at_each(first, rest)))
}
