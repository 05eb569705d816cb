//! criterion: the files that it leaves in `target/criterion`, or what it printed.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Contents, reading, units};
use crate::model::Reading;

#[derive(Deserialize)]
struct Estimates {
    mean: Estimate,
    /// Absent under flat sampling.
    slope: Option<Estimate>,
}

#[derive(Deserialize)]
struct Estimate {
    point_estimate: f64,
    confidence_interval: Interval,
}

#[derive(Deserialize)]
struct Interval {
    lower_bound: f64,
    upper_bound: f64,
}

#[derive(Deserialize)]
struct Benchmark {
    full_id: String,
}

/// The estimate that criterion prints, named by the `benchmark.json` beside it.
pub fn estimates(path: &Path, text: &str) -> Result<Contents> {
    let Estimates { mean, slope } = serde_json::from_str(text)?;
    let beside = fs::read(path.with_file_name("benchmark.json")).map_err(anyhow::Error::from);
    let benchmark = beside.and_then(|bytes| Ok(serde_json::from_slice::<Benchmark>(&bytes)?));
    let name = benchmark.context("cannot read the benchmark.json that belongs beside it")?.full_id;
    let Estimate { point_estimate, confidence_interval: ends } = slope.unwrap_or(mean);
    let interval = Some([ends.lower_bound, ends.upper_bound]);
    let reading = Reading { interval, ..reading(name, Some(point_estimate), "ns") };
    Ok(Contents::once(String::new(), vec![reading]))
}

/// Nothing if no line is as in `name  time:  [320.62 ps 323.90 ps 327.55 ps]`.
pub fn console(text: &str) -> Option<Contents> {
    let above = [""].into_iter().chain(text.lines());
    let result = |(above, line): (&str, &str)| {
        let (name, times) = line.rsplit_once("time:")?;
        let times = times.trim().strip_prefix('[')?.strip_suffix(']')?;
        let words: Vec<_> = times.split_whitespace().collect();
        let time = |[figure, unit]: &[&str; 2]| {
            Some(figure.parse::<f64>().ok()? * units::nanoseconds(unit)?)
        };
        let times: Option<Vec<_>> = words.as_chunks().0.iter().map(time).collect();
        let [low, value, high] = times?[..] else { return None };
        // A long name has a line to itself.
        let name = if name.trim().is_empty() { above } else { name };
        Some(Reading { interval: Some([low, high]), ..reading(name.trim(), Some(value), "ns") })
    };
    let readings: Vec<_> = above.zip(text.lines()).filter_map(result).collect();
    (!readings.is_empty()).then(|| Contents::once(String::new(), readings))
}
