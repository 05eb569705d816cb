//! Each series of a run, joined with what a comparison made of it.

use std::collections::BTreeMap;

use crate::analysis::summarize;
use crate::model::{CaseResult, Params, Run, Series, SeriesChange, SeriesId, Summary};

pub struct Entry<'a> {
    pub bench: &'a str,
    pub params: &'a Params,
    pub id: &'a SeriesId,
    /// These three are absent for a series that only the baseline has.
    pub case: Option<&'a CaseResult>,
    pub series: Option<&'a Series>,
    pub summary: Option<Summary>,
    pub change: Option<&'a SeriesChange>,
}

impl Entry<'_> {
    pub fn reason(&self) -> Option<&str> {
        let compared = self.change.and_then(|change| change.reason.as_deref());
        compared.or(self.series.and_then(|series| series.reason.as_deref()))
    }
}

pub fn entries<'a>(run: &'a Run) -> Vec<Entry<'a>> {
    // Parameters can be floats, which have no order of their own.
    let key =
        |bench: &'a str, params: &Params, id: &'a SeriesId| (bench, format!("{params:?}"), id);
    let changes = run.comparison.iter().flat_map(|comparison| &comparison.changes);
    let mut changes: BTreeMap<_, _> = changes
        .map(|change| (key(&change.bench, &change.params, &change.series), change))
        .collect();
    let mut entries = Vec::new();
    for result in &run.cases {
        let (bench, params) = (&result.case.bench, &result.case.params);
        entries.extend(result.series.iter().map(|series| Entry {
            bench,
            params,
            id: &series.id,
            case: Some(result),
            series: Some(series),
            summary: summarize(series),
            change: changes.remove(&key(bench, params, &series.id)),
        }));
    }
    entries.extend(changes.into_values().map(|change| Entry {
        bench: &change.bench,
        params: &change.params,
        id: &change.series,
        case: None,
        series: None,
        summary: None,
        change: Some(change),
    }));
    entries
}
