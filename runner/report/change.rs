//! What became of one series in a comparison, in words.

use std::cmp::Ordering;

use serde::Serialize;

use super::text::{percent, plural};
use crate::model::{Change, SeriesChange, describe_params, units};

#[derive(Clone, Serialize)]
pub struct ChangeRow {
    pub outcome: Change,
    /// The outcome, with why a regression does not block.
    pub label: String,
    /// Whether it fails the comparison.
    pub fails: bool,
    pub bench: String,
    pub case: String,
    pub series: String,
    /// `1.124× (1.101 to 1.147)`.
    pub ratio: String,
    /// `63 µs → 70.8 µs`.
    pub times: String,
    pub detail: String,
}

impl ChangeRow {
    pub fn new(change: &SeriesChange) -> Self {
        let label = match change.outcome {
            Change::Regressed if change.accepted.is_some() => "regressed (accepted)",
            Change::Regressed if !change.gated => "regressed (not gated)",
            outcome => outcome.name(),
        };
        let interval = change.interval.map(|[low, high]| format!(" ({low:.3} to {high:.3})"));
        let ratio = change.ratio.map(|it| format!("{it:.3}×{}", interval.unwrap_or_default()));
        let times = [change.baseline_ns, change.candidate_ns];
        let [from, to] = times.map(|time| time.map_or("none".into(), units::nanoseconds));
        Self {
            outcome: change.outcome,
            label: label.into(),
            fails: fails(change),
            bench: change.bench.clone(),
            case: format!("{} {}", change.bench, describe_params(&change.params)).trim_end().into(),
            series: change.series.to_string(),
            ratio: ratio.unwrap_or_default(),
            times: if times == [None; 2] { String::new() } else { format!("{from} → {to}") },
            detail: detail(change),
        }
    }

    /// All but the series' name, for where there is no table.
    pub fn sentence(&self) -> String {
        let parts = [&self.label, &self.ratio, &self.times, &self.detail];
        let parts = parts.into_iter().filter(|part| !part.is_empty());
        parts.cloned().collect::<Vec<_>>().join(", ")
    }
}

pub fn fails(change: &SeriesChange) -> bool {
    change.outcome == Change::Failed || change.blocks()
}

/// By outcome, then what blocks, then the largest change.
pub fn worst_first(a: &SeriesChange, b: &SeriesChange) -> Ordering {
    let class = |change: &SeriesChange| (change.outcome, !change.blocks());
    let size = |change: &SeriesChange| {
        let ratio = change.ratio.unwrap_or(1.0);
        if change.outcome == Change::Improved { ratio.recip() } else { ratio }
    };
    class(a).cmp(&class(b)).then(size(b).total_cmp(&size(a)))
}

fn detail(change: &SeriesChange) -> String {
    let is_settled = change.outcome == Change::Unchanged;
    let reach = change.noise.zip(change.detectable).filter(|_| is_settled);
    let parts = [
        change.phase.as_ref().map(|phase| format!("mostly in `{phase}`")),
        change.accepted.as_ref().map(|reason| format!("accepted: {reason}")),
        change.reason.clone(),
        reach.map(|(noise, detectable)| {
            let rounds = plural(change.rounds, "round");
            format!("{} noise, so {rounds} would show {}", percent(noise), percent(detectable))
        }),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
