//! github-action-benchmark: its `data.js`, and the JSON of its custom tools.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::{Contents, reading, time};
use crate::model::{Commit, Direction, Imported, Occasion, Reading};

pub const SCRIPT: &str = "window.BENCHMARK_DATA";

#[derive(Deserialize)]
struct Data {
    entries: BTreeMap<String, Vec<Entry>>,
}

#[derive(Deserialize)]
struct Entry {
    commit: Head,
    /// In Unix milliseconds.
    date: u64,
    tool: String,
    benches: Vec<Bench>,
}

#[derive(Deserialize)]
struct Head {
    id: String,
    message: Option<String>,
    timestamp: Option<String>,
}

#[derive(Deserialize)]
struct Bench {
    name: String,
    #[serde(deserialize_with = "Option::deserialize")]
    value: Option<f64>,
    unit: String,
    #[serde(default)]
    range: Value,
}

pub fn history(text: &str) -> Result<Contents> {
    let data: Data = serde_json::from_str(text)?;
    let mut contents = Contents::default();
    for (suite, entries) in data.entries {
        for Entry { commit, date, tool, benches } in entries {
            let commit = Commit {
                hash: commit.id,
                time: commit.timestamp.as_deref().and_then(time::parse).unwrap_or_default(),
                subject: commit.message.unwrap_or_default().lines().take(1).collect(),
                ..Commit::default()
            };
            let started =
                time::from_milliseconds(date).with_context(|| format!("{date} is no date"))?;
            let occasion = Occasion { started, commit: Some(commit), ..Occasion::default() };
            let direction =
                if tool == "customBiggerIsBetter" { Direction::Higher } else { Direction::Lower };
            let read = |bench: &Bench| {
                let plain = bench.reading();
                // Catch2's deviation has a unit of its own, which the action drops.
                let interval = plain.interval.filter(|_| tool != "catch2");
                Reading { name: format!("{suite} / {}", bench.name), interval, direction, ..plain }
            };
            contents
                .entries
                .push(Imported { occasion, readings: benches.iter().map(read).collect() });
        }
    }
    Ok(contents)
}

pub fn custom(text: &str) -> Result<Contents> {
    let benches: Vec<Bench> = serde_json::from_str(text)?;
    Ok(Contents::once(String::new(), benches.iter().map(Bench::reading).collect()))
}

impl Bench {
    fn reading(&self) -> Reading {
        let interval = self.value.zip(self.reach()).map(|(value, by)| [value - by, value + by]);
        Reading { interval, ..reading(&self.name, self.value, &self.unit) }
    }

    /// From `3`, `"± 3"`, `"+/- 3"` or `"±5%"`.
    fn reach(&self) -> Option<f64> {
        let Value::String(text) = &self.range else { return self.range.as_f64() };
        let text = text.trim_start_matches(['±', '+', '/', '-', ' ']).trim_end();
        match text.strip_suffix('%') {
            Some(percent) => Some(percent.trim().parse::<f64>().ok()? / 100.0 * self.value?),
            None => text.parse().ok(),
        }
    }
}
