//! The file of accepted slow-downs, which is reviewed with the code.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::fault::{Faults, Parsed};
use super::node::{self, Entry, Node, Value};
use super::param;
use super::source::{self, Source};
use crate::model::{Acceptance, AcceptedSeries, Comparison, Regime};

pub const FILE: &str = "breakeven-accepted.toml";

const HEADER: &str = "\
# Intended slow-downs, from `breakeven accept`. An entry counts only until the baseline has it too.
";
const KEYS: [&str; 4] = ["reason", "id", "baseline", "series"];
const SERIES_KEYS: [&str; 5] = ["bench", "params", "variant", "regime", "slower"];
const SERIES_EXAMPLE: &str = r#"{ bench = "NAME", slower = "12%" }"#;

/// The acceptances of the project in `folder`, oldest first.
pub fn read(folder: &Path) -> Result<Vec<Acceptance>> {
    let mut faults = Faults::default();
    let source = open(folder, &mut faults);
    let top = source.and_then(|source| node::parse(&source, &mut faults)).unwrap_or_default();
    faults.unknown_keys(&top, &["accepted"], FILE);
    let tables = match node::get(&top, "accepted") {
        Some(Node { value: Value::List(tables), .. }) => tables,
        other => other.map(std::slice::from_ref).unwrap_or_default(),
    };
    let mut acceptances = Vec::<Acceptance>::new();
    for table in tables {
        // Entries multiply, so one that a merge has doubled would clear far more than was meant.
        let read = acceptance(table, &mut faults).and_then(|read| {
            if acceptances.iter().all(|earlier| earlier.id != read.id) {
                return Ok(read);
            }
            let fault = table.place.fault("an earlier entry has this `id` too");
            Err(fault.note("remove this entry, or give it another if it is another slow-down"))
        });
        acceptances.extend(faults.keep(read));
    }
    faults.into_result().map(|()| acceptances)
}

/// Those that clear a slow-down in this comparison: the ones that came after its baseline, whose
/// files, if it is a commit, are in `baseline_folder`. So none clears a later change.
pub fn in_force(
    mut acceptances: Vec<Acceptance>,
    comparison: &Comparison,
    baseline_folder: Option<&Path>,
) -> Vec<Acceptance> {
    let spent = baseline_folder.and_then(|folder| read(folder).ok());
    acceptances.retain(|acceptance| {
        let is_new = |spent: &Vec<Acceptance>| spent.iter().all(|it| it.id != acceptance.id);
        acceptance.baseline.as_deref() == Some(comparison.baseline_name())
            || spent.as_ref().is_some_and(is_new)
    });
    acceptances
}

/// Adds to the end of the file, which otherwise stays as it was edited. Returns what it added.
pub fn append(folder: &Path, acceptance: &Acceptance) -> Result<String> {
    let mut faults = Faults::default();
    let earlier = open(folder, &mut faults);
    faults.into_result()?;
    let earlier = earlier.as_ref().map_or(HEADER, |source| &source.text);
    let (path, added) = (folder.join(FILE), to_toml(acceptance));
    // Whole or not at all, and in UTF-8 whatever it was saved in.
    let partial = path.with_extension("partial");
    fs::write(&partial, format!("{}\n\n{added}", earlier.trim_end()))
        .and_then(|()| fs::rename(partial, &path))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(added)
}

fn open(folder: &Path, faults: &mut Faults) -> Option<Rc<Source>> {
    let path = folder.join(FILE);
    path.exists().then(|| faults.keep(source::read(&path))).flatten()
}

fn to_toml(acceptance: &Acceptance) -> String {
    let pair = |key: &str, value: &str| format!("{key} = {}", toml::Value::from(value));
    let line = |series: &AcceptedSeries| {
        let slower = format!("{:.1}%", 100.0 * series.slower);
        let values = [
            Some(&*series.bench),
            series.params.as_deref(),
            series.variant.as_deref(),
            series.regime.map(Regime::name),
            Some(&*slower),
        ];
        let pairs = SERIES_KEYS.iter().zip(values).filter_map(|(key, it)| Some(pair(key, it?)));
        format!("  {{ {} }},\n", pairs.collect::<Vec<_>>().join(", "))
    };
    format!(
        "[[accepted]]\n{}\n{}\n{}series = [\n{}]\n",
        pair("reason", &acceptance.reason),
        pair("id", &acceptance.id),
        acceptance.baseline.iter().map(|name| pair("baseline", name) + "\n").collect::<String>(),
        acceptance.series.iter().map(line).collect::<String>()
    )
}

fn acceptance(table: &Node, faults: &mut Faults) -> Parsed<Acceptance> {
    let entries = table.table("[[accepted]]")?;
    faults.unknown_keys(entries, &KEYS, "[[accepted]]");
    let text = |key| required(table, entries, key)?.text("text").map(String::from);
    let mut series = Vec::new();
    for item in required(table, entries, "series")?.items("series")? {
        let read = one_series(item, faults);
        series.extend(faults.keep(read));
    }
    let baseline = node::get(entries, "baseline").map(|_| text("baseline")).transpose()?;
    Ok(Acceptance { reason: text("reason")?, id: text("id")?, baseline, series })
}

fn one_series(table: &Node, faults: &mut Faults) -> Parsed<AcceptedSeries> {
    let entries = table.table(SERIES_EXAMPLE)?;
    faults.unknown_keys(entries, &SERIES_KEYS, "`series`");
    let text = |node: &Node| node.text("text").map(String::from);
    let optional = |key| node::get(entries, key).map(text).transpose();
    let regimes: Vec<_> = Regime::ALL.iter().map(|regime| regime.name()).collect();
    let regime = node::get(entries, "regime").map(|node| param::choice("regime", node, &regimes));
    let slower = required(table, entries, "slower")?;
    Ok(AcceptedSeries {
        bench: text(required(table, entries, "bench")?)?,
        params: optional("params")?,
        variant: optional("variant")?,
        regime: regime.transpose()?.map(|at| Regime::ALL[at]),
        slower: param::percentage(slower)
            .filter(|&fraction| fraction >= 0.0)
            .ok_or_else(|| slower.expected(r#"a percentage such as "12%""#))?,
    })
}

fn required<'a>(table: &Node, entries: &'a [Entry], key: &str) -> Parsed<&'a Node> {
    node::get(entries, key).ok_or_else(|| table.place.fault(format!("this entry has no `{key}`")))
}
