//! Google Benchmark's JSON: each benchmark's real time, the median if it was repeated.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};
use serde::Deserialize;
use statrs::statistics::{Data, OrderStatistics};

use super::{Contents, reading, time, units};

#[derive(Deserialize)]
struct Document {
    context: Option<Context>,
    benchmarks: Vec<Row>,
}

#[derive(Deserialize)]
struct Context {
    date: Option<String>,
}

#[derive(Deserialize)]
struct Row {
    name: String,
    run_name: Option<String>,
    aggregate_name: Option<String>,
    real_time: Option<f64>,
    time_unit: Option<String>,
    error_message: Option<String>,
    skip_message: Option<String>,
}

pub fn read(text: &str) -> Result<Contents> {
    let Document { context, benchmarks } = serde_json::from_str(text)?;
    let (mut times, mut left_out) = (BTreeMap::<_, BTreeMap<_, Vec<f64>>>::new(), Vec::new());
    for row in &benchmarks {
        let name = row.run_name.as_ref().unwrap_or(&row.name);
        // The repetitions themselves if they are there, else the best summary of them.
        let kinds = [None, Some("median"), Some("mean")];
        let Some(kind) = kinds.iter().position(|it| *it == row.aggregate_name.as_deref()) else {
            continue;
        };
        let failure = row.error_message.as_ref().or(row.skip_message.as_ref());
        let Some(value) = row.real_time.filter(|_| failure.is_none()) else {
            left_out.push(format!(
                "{name:?} has no time ({:?})",
                failure.map_or("no real_time", |it| it)
            ));
            continue;
        };
        let unit = row.time_unit.as_deref().unwrap_or("ns");
        let scale =
            units::nanoseconds(unit).with_context(|| format!("{unit:?} is no unit of time"))?;
        times.entry(name).or_default().entry(kind).or_default().push(value * scale);
    }
    let median = |values| OrderStatistics::median(&mut Data::new(values));
    let readings = times
        .into_iter()
        .map(|(name, kinds)| reading(name, kinds.into_values().next().map(median), "ns"));
    let date = context.and_then(|context| context.date);
    let started = date.as_deref().and_then(time::parse).unwrap_or_default();
    let unread = date.filter(|_| started.is_empty());
    left_out.extend(unread.map(|date| format!("its date, {date:?}, is not as in 2026-01-31")));
    Ok(Contents { left_out, ..Contents::once(started, readings.collect()) })
}
