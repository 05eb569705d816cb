//! A sweep's measurements in full, as text for the page's tables.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::plots::phase_order;
use super::section::Section;
use super::text::plural;
use crate::analysis::summarize;
use crate::model::{
    Case, CaseResult, Regime, Series, Side, Status, Summary, describe_params, units,
};

#[derive(Serialize)]
pub struct Table {
    cases: Vec<CaseRows>,
    /// What was read for each case of the grid.
    facts: Vec<(String, String)>,
    /// Each variant, what it does, and how it ran.
    variants: Vec<(String, String)>,
}

#[derive(Serialize)]
struct CaseRows {
    title: String,
    remarks: String,
    series: Vec<SeriesRow>,
}

#[derive(Serialize)]
struct SeriesRow {
    variant: String,
    regime: Regime,
    threads: Option<usize>,
    /// The fastest of its regime.
    best: bool,
    status: Status,
    reason: String,
    timing: Option<Timing>,
    kernel: String,
    answer: String,
}

#[derive(Serialize)]
struct Timing {
    median: String,
    interval: String,
    phases: String,
    /// The figures that only spaced calls have.
    spaced: String,
}

impl Table {
    pub fn new(section: &Section) -> Self {
        let read = section.cases().filter(|case| !case.refined && !case.facts.is_empty());
        let facts = read.map(|result| (title(section, result), pairs(&result.facts)));
        Self {
            cases: section.cases().map(|result| case_rows(section, result)).collect(),
            facts: facts.collect(),
            variants: variants(section),
        }
    }
}

/// The parameters that set a case apart within its sweep.
fn title(section: &Section, result: &CaseResult) -> String {
    let mut own = result.case.params.clone();
    own.retain(|name, _| !section.verdict.params.contains_key(name));
    if own.is_empty() { result.case.to_string() } else { describe_params(&own) }
}

fn case_rows(section: &Section, result: &CaseResult) -> CaseRows {
    let remarks = [
        (result.cost.input_bytes() > 0)
            .then(|| format!("{} of input", units::bytes(result.cost.input_bytes()))),
        (result.versions > 1)
            .then(|| format!("rotating among {}", plural(result.versions, "version"))),
        section.fits_cache(result).then(|| "fits the CPU cache".into()),
        result.refined.then(|| "added to narrow a crossover".into()),
    ];
    let mut timed: Vec<_> =
        result.series.iter().map(|series| (series, summarize(series))).collect();
    let median = |summary: &Option<Summary>| summary.as_ref().map_or(f64::MAX, |it| it.median_ns);
    timed.sort_by(|(a, a_summary), (b, b_summary)| {
        let by_regime = (a.id.side, a.id.regime).cmp(&(b.id.side, b.id.regime));
        by_regime.then(median(a_summary).total_cmp(&median(b_summary)))
    });
    let regimes = timed.chunk_by(|a, b| a.0.id.regime == b.0.id.regime);
    let ranked = regimes.flat_map(|regime| regime.iter().enumerate());
    let rows = ranked.map(|(rank, (series, summary))| series_row(series, summary.as_ref(), rank));
    CaseRows {
        title: title(section, result),
        remarks: remarks.into_iter().flatten().collect::<Vec<_>>().join(", "),
        series: rows.collect(),
    }
}

fn series_row(series: &Series, summary: Option<&Summary>, rank: usize) -> SeriesRow {
    let metrics = series.checked.metrics.iter();
    let metrics = metrics.map(|(name, value)| format!("; {name}: {}", units::significant(*value)));
    SeriesRow {
        variant: series.id.variant.clone(),
        regime: series.id.regime,
        threads: (series.id.side == Side::Cpu).then_some(series.id.threads),
        best: rank == 0 && summary.is_some(),
        status: series.status,
        reason: series.reason.clone().unwrap_or("no samples were taken".into()),
        timing: summary.map(timing),
        kernel: series.kernel_ns.map(units::nanoseconds).unwrap_or_default(),
        answer: pairs(&series.checked.answer) + &metrics.collect::<String>(),
    }
}

fn timing(summary: &Summary) -> Timing {
    let mut phases: Vec<_> = summary.phases_ns.iter().collect();
    phases.sort_by_key(|(name, _)| phase_order(name));
    let phases = phases.iter().map(|(name, ns)| format!("{name} {}", units::nanoseconds(**ns)));
    let spaced = [("p99", summary.p99_ns), ("CPU time", summary.cpu_ns)];
    let spaced = spaced
        .iter()
        .filter_map(|(name, ns)| Some(format!("{name} {}", units::nanoseconds((*ns)?))));
    Timing {
        spaced: spaced.collect::<Vec<_>>().join(", "),
        median: units::nanoseconds(summary.median_ns),
        interval: summary.interval_ns.map(units::nanoseconds).join(" – "),
        phases: phases.collect::<Vec<_>>().join(", "),
    }
}

fn variants(section: &Section) -> Vec<(String, String)> {
    let Case { kernels, peers, .. } = &section.bench.template;
    let built_in = section.op().into_iter().flat_map(|op| &op.variants);
    let listed = (built_in.map(|variant| (&variant.name, &*variant.about)))
        .chain(kernels.keys().map(|name| (name, "The suite's own kernel")))
        .chain(peers.keys().map(|name| (name, "An outside program")));
    let described = listed.filter_map(|(name, about)| {
        let is_own = |series: &&Series| {
            let suffix = series.id.variant.strip_prefix(name);
            suffix.is_some_and(|it| ["", "_1t", "_mt"].contains(&it) || it.starts_with('['))
        };
        let own: Vec<_> =
            section.cases().flat_map(|result| &result.series).filter(is_own).collect();
        let settings = own.iter().flat_map(|series| &series.settings);
        let settings: BTreeSet<_> =
            settings.map(|(name, how)| format!(" · {name}: {how}")).collect();
        let about = about.to_owned() + &settings.into_iter().collect::<String>();
        (!own.is_empty()).then(|| (name.clone(), about))
    });
    described.collect()
}

/// `rows: 5366; type: text`, with every number exact.
fn pairs<'a>(map: impl IntoIterator<Item = (&'a String, &'a Value)>) -> String {
    let pair = |(name, value): (&String, &Value)| match value {
        Value::String(text) => format!("{name}: {text}"),
        Value::Object(inner) => format!("{name}: ({})", pairs(inner)),
        other => format!("{name}: {other}"),
    };
    map.into_iter().map(pair).collect::<Vec<_>>().join("; ")
}
