//! Bencher Metric Format: measures by name, within benchmarks by name.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

use super::{Contents, reading};
use crate::model::Reading;

#[derive(Deserialize)]
struct Metric {
    value: f64,
    lower_value: Option<f64>,
    upper_value: Option<f64>,
}

pub fn read(text: &str) -> Result<Contents> {
    let benchmarks: BTreeMap<String, BTreeMap<String, Metric>> = serde_json::from_str(text)?;
    let mut readings = Vec::new();
    for (benchmark, measures) in &benchmarks {
        for (measure, metric) in measures {
            // Bencher's built-in measures have fixed units.
            let (name, unit) = match measure.as_str() {
                "latency" => (benchmark.clone(), "ns"),
                "throughput" => (format!("{benchmark} {measure}"), "ops/s"),
                _ => (format!("{benchmark} {measure}"), ""),
            };
            let interval = metric.lower_value.zip(metric.upper_value).map(Into::into);
            readings.push(Reading { interval, ..reading(name, Some(metric.value), unit) });
        }
    }
    Ok(Contents::once(String::new(), readings))
}
