//! `results.json`. Scripts outside the project read it, so fields are only ever added.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::change::worst_first;
use super::plots::Plot;
use super::section::Section;
use crate::analysis::{shifts, summarize};
use crate::model::{CaseResult, Run, RunInfo, Series, SeriesChange};

const FORMAT: u32 = 1;

pub fn results(run: &Run, sections: &[Section], plots: &[Vec<Plot>]) -> Result<String> {
    let results = run.cases.iter().flat_map(|case| case.series.iter().map(|one| result(case, one)));
    let plots = sections.iter().zip(plots).flat_map(|(section, plots)| {
        let (bench, params) = (&section.verdict.bench, &section.verdict.params);
        plots.iter().map(move |plot| {
            json!({ "bench": bench, "params": params, "kind": plot.kind, "file": plot.file })
        })
    });
    let mut changes: Vec<_> = run.comparison.iter().flat_map(|it| &it.changes).collect();
    changes.sort_by(|a, b| worst_first(a, b));
    let document = json!({
        "format": FORMAT,
        "run": run_info(&run.info),
        "machine": run.machine,
        "cases": run.cases.iter().map(case).collect::<Value>(),
        "results": results.collect::<Value>(),
        "verdicts": sections.iter().map(|section| &section.verdict).collect::<Vec<_>>(),
        "baseline": baseline(run),
        "comparisons": changes.into_iter().map(change).collect::<Value>(),
        "plots": plots.collect::<Value>(),
    });
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

/// The PNG files that an earlier `results.json` lists. Any other file lists none.
pub fn plot_files(document: &[u8]) -> Vec<String> {
    #[derive(Deserialize)]
    struct Document {
        format: u32,
        plots: Vec<Entry>,
    }
    #[derive(Deserialize)]
    struct Entry {
        file: String,
    }
    match serde_json::from_slice(document) {
        Ok(Document { format: FORMAT, plots }) => plots.into_iter().map(|plot| plot.file).collect(),
        _ => Vec::new(),
    }
}

fn run_info(info: &RunInfo) -> Value {
    let commit = info.commit.as_ref();
    json!({
        "id": info.id,
        "commit": commit.map(|commit| &commit.hash),
        "branch": commit.and_then(|commit| commit.branch.as_ref()),
        "dirty": info.dirty,
        "complete": info.complete,
        "started": info.started,
        "seconds": info.seconds,
        "flags": info.flags,
    })
}

fn baseline(run: &Run) -> Option<Value> {
    let comparison = run.comparison.as_ref()?;
    Some(json!({
        "label": comparison.label,
        "commit": comparison.commit.as_ref().map(|commit| &commit.hash),
        "self_test": comparison.self_test,
        "notices": comparison.notices,
        "shifts": shifts(run),
    }))
}

fn change(change: &SeriesChange) -> Value {
    json!({
        "bench": change.bench,
        "params": change.params,
        "variant": change.series.variant,
        "side": change.series.side,
        "regime": change.series.regime,
        "threads": change.series.threads,
        "outcome": change.outcome,
        "ratio": change.ratio,
        "interval": change.interval,
        "baseline_ns": change.baseline_ns,
        "candidate_ns": change.candidate_ns,
        "rounds": change.rounds,
        "noise": change.noise,
        "detectable": change.detectable,
        "phase": change.phase,
        "reason": change.reason,
        "gated": change.gated,
        "accepted": change.accepted,
        "blocks": change.blocks(),
    })
}

fn case(result: &CaseResult) -> Value {
    json!({
        "bench": result.case.bench,
        "op": result.case.op,
        "params": result.case.params,
        "cost": result.cost,
        "facts": result.facts,
        "versions": result.versions,
        "refined": result.refined,
    })
}

fn result(result: &CaseResult, series: &Series) -> Value {
    let summary = summarize(series);
    let summary = summary.as_ref();
    let is_peer = result.case.peers.contains_key(&series.id.variant);
    json!({
        "bench": result.case.bench,
        "op": result.case.op,
        "params": result.case.params,
        "refined": result.refined,
        "variant": series.id.variant,
        "side": if is_peer { "peer" } else { series.id.side.name() },
        "counts_for": series.id.side,
        "has_recall": result.case.admits(series),
        "regime": series.id.regime,
        "threads": series.id.threads,
        "settings": series.settings,
        "status": series.status,
        "reason": series.reason,
        "median_ns": summary.map(|summary| summary.median_ns),
        "interval_ns": summary.map(|summary| summary.interval_ns),
        "phases_ns": summary.map_or(json!({}), |summary| json!(summary.phases_ns)),
        "processes": summary.map_or(0, |summary| summary.processes),
        "samples": summary.map_or(0, |summary| summary.samples),
        "p99_ns": summary.and_then(|summary| summary.p99_ns),
        "cpu_ns": summary.and_then(|summary| summary.cpu_ns),
        "kernel_ns": series.kernel_ns,
        "compile_ns": series.compile_ns,
        "answer": series.checked.answer,
        "metrics": series.checked.metrics,
    })
}
