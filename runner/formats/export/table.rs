//! CSV: a row for each series, with a column for each parameter and phase that the run has.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};

use super::entries::{Entry, entries};
use crate::model::Run;

pub fn csv(run: &Run) -> Result<String> {
    let entries = entries(run);
    let phases = entries.iter().flat_map(|entry| &entry.summary).flat_map(|it| it.phases_ns.keys());
    let phases: BTreeSet<_> = phases.collect();
    let params: BTreeSet<_> = entries.iter().flat_map(|entry| entry.params.keys()).collect();

    let mut writer = csv::Writer::from_writer(Vec::new());
    for (index, entry) in entries.iter().enumerate() {
        let (names, cells): (Vec<_>, Vec<_>) =
            row(run, entry, &params, &phases).into_iter().unzip();
        if index == 0 {
            writer.write_record(names)?;
        }
        writer.write_record(cells.iter().map(cell))?;
    }
    anyhow::ensure!(!entries.is_empty(), "run {} has no series; name another run", run.info.id);
    Ok(String::from_utf8(writer.into_inner()?)?)
}

fn row(
    run: &Run,
    entry: &Entry,
    params: &BTreeSet<&String>,
    phases: &BTreeSet<&String>,
) -> Vec<(String, Value)> {
    let mut row = Vec::new();
    let mut put = |name: &str, value| row.push((name.to_string(), value));
    let (summary, series) = (entry.summary.as_ref(), entry.series);
    put("bench", json!(entry.bench));
    put("op", json!(entry.case.map(|result| &result.case.op)));
    for &name in params {
        put(&format!("params.{name}"), json!(entry.params.get(name)));
    }
    put("variant", json!(entry.id.variant));
    put("side", json!(entry.id.side));
    put("regime", json!(entry.id.regime));
    put("threads", json!(entry.id.threads));
    put("status", json!(series.map(|series| series.status)));
    put("reason", json!(entry.reason()));
    put("median_ns", json!(summary.map(|summary| summary.median_ns)));
    put("low_ns", json!(summary.map(|summary| summary.interval_ns[0])));
    put("high_ns", json!(summary.map(|summary| summary.interval_ns[1])));
    put("kernel_ns", json!(series.and_then(|series| series.kernel_ns)));
    for &name in phases {
        put(&format!("phases_ns.{name}"), json!(summary.and_then(|it| it.phases_ns.get(name))));
    }
    if run.comparison.is_some() {
        let interval = entry.change.and_then(|change| change.interval);
        put("outcome", json!(entry.change.map(|change| change.outcome)));
        put("ratio", json!(entry.change.and_then(|change| change.ratio)));
        put("ratio_low", json!(interval.map(|[low, _]| low)));
        put("ratio_high", json!(interval.map(|[_, high]| high)));
        put("baseline_ns", json!(entry.change.and_then(|change| change.baseline_ns)));
    }
    put("refined", json!(entry.case.is_some_and(|result| result.refined)));
    put("run", json!(run.info.id));
    put("started", json!(run.info.started));
    put("commit", json!(run.info.commit.as_ref().map(|commit| &commit.hash)));
    put("machine", json!(run.machine.id));
    row
}

/// An apostrophe keeps a spreadsheet from running text as a formula.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
