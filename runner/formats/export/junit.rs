//! JUnit XML: a suite for each bench and a test for each series. A test fails where the command did.

use std::collections::BTreeMap;

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;

use super::entries::{Entry, entries};
use crate::model::{Change, Run, Status, describe_params};
use crate::report::change::ChangeRow;
use crate::report::text::one_line;

#[derive(Serialize)]
struct Test {
    name: String,
    /// One call's median.
    seconds: String,
    /// `failure`, `error` or `skipped`.
    element: Option<&'static str>,
    message: String,
}

pub fn junit(run: &Run) -> Result<String> {
    let mut suites = BTreeMap::<String, Vec<Test>>::new();
    for entry in entries(run) {
        let test = test(&entry);
        // Points that narrow a crossover differ from run to run, and would look like new tests.
        if entry.case.is_none_or(|result| !result.refined) || test.element == Some("error") {
            suites.entry(one_line(entry.bench)).or_default().push(test);
        }
    }
    if !run.info.complete {
        suites.entry("breakeven".into()).or_default().push(Test {
            name: "the run finished".into(),
            seconds: "0".into(),
            element: Some("error"),
            message: "it stopped early, so some series are missing".into(),
        });
    }
    let context = context! { suites => Serde(&suites) };
    // The name's extension turns on escaping.
    let template = include_str!("../../../reports/junit.xml");
    Ok(Environment::new().render_named_str("junit.xml", template, context)? + "\n")
}

fn test(entry: &Entry) -> Test {
    let status = entry.series.map(|series| series.status);
    let element = match entry.change {
        Some(change) if change.blocks() => Some("failure"),
        Some(change) if change.outcome == Change::Failed => Some("error"),
        _ if status == Some(Status::Failed) => Some("error"),
        _ => (status != Some(Status::Ok)).then_some("skipped"),
    };
    let compared = entry.change.map(|change| ChangeRow::new(change).sentence());
    let message = compared.as_deref().or(entry.reason()).unwrap_or_default();
    Test {
        name: one_line(format!("{} {}", describe_params(entry.params), entry.id).trim_start()),
        seconds: format!("{:.9}", entry.summary.as_ref().map_or(0.0, |it| it.median_ns / 1e9)),
        element,
        message: one_line(message),
    }
}
