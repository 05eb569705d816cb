//! A comparison, in words that the page, the summary, the terminal and annotations share.

use serde::Serialize;

use super::change::{ChangeRow, fails, worst_first};
use super::command;
use super::text::percent;
use crate::analysis::{self, Shift};
use crate::model::{Bench, Change, Comparison, Crossover, Run, SeriesChange};
use crate::model::{describe_params, units};

/// The slow-down for which the headline counts the series, with room for rounding.
const NOTABLE: f64 = 0.05 + 1e-9;
/// A self-test lists this many of the series that are hardest to judge.
const NOISIEST_LISTED: usize = 5;

#[derive(Serialize)]
pub struct Compared {
    /// `Slower than main at 1a2b3c4`.
    pub title: String,
    pub fails: bool,
    /// `2 regressed, 40 unchanged`.
    pub tally: String,
    /// What the comparison could have shown.
    pub reach: String,
    /// Flipped verdicts, moved crossovers, removed benches and loosened gates.
    pub notices: Vec<String>,
    /// Worst first.
    pub rows: Vec<ChangeRow>,
    /// The series that need no attention.
    pub rest: Vec<ChangeRow>,
    pub command: String,
}

impl Compared {
    pub fn new(run: &Run, comparison: &Comparison) -> Self {
        let mut changes: Vec<_> = comparison.changes.iter().collect();
        changes.sort_by(|a, b| worst_first(a, b));
        let mut listed = changes.partition_point(|change| change.outcome != Change::Unchanged);
        if comparison.self_test {
            let noise = |change: &SeriesChange| change.noise.unwrap_or(0.0);
            changes[listed..].sort_by(|a, b| noise(b).total_cmp(&noise(a)));
            listed = changes.len().min(listed + NOISIEST_LISTED);
        }
        let rows =
            |changes: &[&SeriesChange]| changes.iter().map(|it| ChangeRow::new(it)).collect();
        let tally = Change::ALL.iter().filter_map(|outcome| {
            let count = changes.iter().filter(|change| change.outcome == *outcome).count();
            (count > 0).then(|| format!("{count} {outcome}"))
        });
        let failing: Vec<_> = changes.iter().filter(|change| fails(change)).collect();
        let is_failing = |bench: &&Bench| failing.iter().any(|change| change.bench == bench.name());
        let benches: Vec<_> = run.benches.iter().filter(is_failing).collect();
        let shifts = analysis::shifts(run);
        Self {
            title: title(comparison, run.info.complete),
            fails: !failing.is_empty(),
            tally: tally.reduce(|a, b| format!("{a}, {b}")).unwrap_or("no series".into()),
            reach: reach(comparison),
            notices: shifts.iter().map(shift).chain(comparison.notices.clone()).collect(),
            rows: rows(&changes[..listed]),
            rest: rows(&changes[listed..]),
            command: command::compare(run, comparison, &benches),
        }
    }

    pub fn headline(&self) -> String {
        format!("{}: {}. {}", self.title, self.tally, self.reach).trim_end().into()
    }
}

fn title(comparison: &Comparison, is_complete: bool) -> String {
    let (label, changes) = (&comparison.label, &comparison.changes);
    let any = |outcome| changes.iter().any(|change| change.outcome == outcome);
    if comparison.self_test {
        let is_false = any(Change::Regressed) || any(Change::Improved);
        if is_false { "Self-test, with a false alarm" } else { "Self-test" }.into()
    } else if changes.iter().any(SeriesChange::blocks) {
        format!("Slower than {label}")
    } else if any(Change::Failed) {
        format!("Fails against {label}")
    } else if any(Change::Regressed) {
        format!("Slower than {label}, where that is allowed")
    } else if comparison.compared_nothing() {
        format!("Nothing was compared with {label}")
    } else if any(Change::Inconclusive) || !is_complete {
        format!("Not settled against {label}")
    } else {
        format!("No slow-down against {label}")
    }
}

fn reach(comparison: &Comparison) -> String {
    let paired = comparison.changes.iter().filter(|change| {
        !matches!(change.outcome, Change::Added | Change::Removed | Change::Failed)
    });
    let sorted = |figure: fn(&SeriesChange) -> Option<f64>| {
        let mut figures: Vec<_> = paired.clone().filter_map(figure).collect();
        figures.sort_by(f64::total_cmp);
        figures
    };
    let (noise, detectable) = (sorted(|it| it.noise), sorted(|it| it.detectable));
    let sharp = detectable.partition_point(|&least| least <= NOTABLE);
    let count = match paired.count() {
        0 => return String::new(),
        all => format!("{sharp} of {all} series could have shown a 5% change."),
    };
    let typical_and_worst =
        |sorted: &[f64]| Some([*sorted.get(sorted.len() / 2)?, *sorted.last()?].map(percent));
    match (typical_and_worst(&noise), typical_and_worst(&detectable)) {
        (Some([noise, most_noise]), Some([least, worst])) if comparison.self_test => format!(
            "This machine's noise is {noise} a round in a typical series, and {most_noise} at worst. \
             The smallest slow-down that it can catch is {least}, and {worst} at worst. {count}"
        ),
        _ => count,
    }
}

fn shift(shift: &Shift) -> String {
    let Shift { baseline: old, candidate: new } = shift;
    let name = format!("{} {}", new.bench, describe_params(&new.params));
    let name = name.trim_end();
    if shift.is_flip() {
        let [from, to] = [old, new].map(|it| format!("{} ({})", it.verdict, it.range));
        return format!("The verdict for {name} flipped from {from} to {to}.");
    }
    let place = |it: &Crossover| format!("{} {}", new.sweep, units::estimate(it.at));
    let moves = shift.moved_crossovers().into_iter().filter_map(|pair| match pair {
        [Some(from), Some(to)] => {
            Some(format!("{}, from {} to {}", from.regime, place(from), units::estimate(to.at)))
        }
        [Some(from), None] => Some(format!("{}, from {} to none", from.regime, place(from))),
        [None, to] => to.map(|to| format!("{}, from none to {}", to.regime, place(to))),
    });
    format!("The crossover of {name} moved: in {}.", moves.collect::<Vec<_>>().join("; in "))
}
