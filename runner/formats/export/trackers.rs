//! JSON for services that track one figure a series from commit to commit.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use crate::analysis::summarize;
use crate::model::{Run, Summary, units};

/// Bencher Metric Format. `latency` is Bencher's built-in measure, in nanoseconds.
pub fn bencher(run: &Run) -> Result<String> {
    let entry = |(name, summary): (String, Summary)| {
        let [low, high] = summary.interval_ns;
        let latency =
            json!({ "value": summary.median_ns, "lower_value": low, "upper_value": high });
        (name, json!({ "latency": latency }))
    };
    pretty(tracked(run)?.into_iter().map(entry).collect::<Map<_, _>>().into())
}

/// The input of github-action-benchmark's `customSmallerIsBetter` tool.
pub fn github_action_benchmark(run: &Run) -> Result<String> {
    let entry = |(name, summary): (String, Summary)| {
        let [low, high] = summary.interval_ns;
        let reach = (high - summary.median_ns).max(summary.median_ns - low);
        let [low, high] = summary.interval_ns.map(units::nanoseconds);
        json!({
            "name": name,
            "unit": "ns",
            "value": summary.median_ns,
            "range": format!("± {}", units::significant(reach)),
            "extra": format!("95% interval: {low} to {high}\nmachine: {}", run.machine.id),
        })
    };
    pretty(tracked(run)?.into_iter().map(entry).collect())
}

/// The timed series of the grid. Points that narrow a crossover differ from run to run.
fn tracked(run: &Run) -> Result<Vec<(String, Summary)>> {
    let mut names = BTreeSet::new();
    let mut tracked = Vec::new();
    for result in run.cases.iter().filter(|result| !result.refined) {
        for series in &result.series {
            let name = format!("{} {}", result.case, series.id);
            ensure!(names.insert(name.clone()), "two series are called `{name}`; rename a bench");
            tracked.extend(summarize(series).map(|summary| (name, summary)));
        }
    }
    ensure!(!tracked.is_empty(), "run {} has no timings; name another run", run.info.id);
    Ok(tracked)
}

fn pretty(document: Value) -> Result<String> {
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}
