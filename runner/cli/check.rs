//! `breakeven check`.

use std::collections::BTreeSet;
use std::time::Duration;

use super::exit::{Exit, Outcome};
use super::selection::{Planned, Selection};
use super::table::table;
use crate::measure::{Forecast, PlannedCase};
use crate::model::{Machine, units};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args) -> Outcome {
    let Planned { machine, benches, cases, .. } = args.selection.plan()?;
    let heading = ["case", "series", "memory", "time", "skipped"].map(String::from);
    let rows = table("", [heading].into_iter().chain(cases.iter().map(|case| row(case, &machine))));
    let memory = units::bytes(cases.iter().map(|case| case.plan.memory_bytes).max().unwrap_or(0));
    let seconds: f64 = cases.iter().map(|case| Forecast::default().seconds(case, &machine)).sum();
    let time = humantime::format_duration(Duration::from_secs(seconds.ceil() as u64));
    let narrowing = if machine.has_gpu() { ", and more to narrow the crossovers" } else { "" };
    let (cases, benches) = (cases.len(), benches.len());
    super::print(&format!(
        "{rows}\nBenches: {benches}. Cases: {cases}. Memory: at most {memory}. Time: roughly {time}{narrowing}."
    ));
    Ok(Exit::Done)
}

fn row(case: &PlannedCase, machine: &Machine) -> [String; 5] {
    let series = &case.plan.series;
    let skips = series
        .iter()
        .filter_map(|series| Some(format!("{}: {}", series.id.variant, series.skip.as_ref()?)));
    [
        case.empty_result().case.to_string(),
        series.iter().filter(|series| series.skip.is_none()).count().to_string(),
        units::bytes(case.plan.memory_bytes),
        format!("{:.1} s", Forecast::default().seconds(case, machine)),
        Vec::from_iter(skips.collect::<BTreeSet<_>>()).join("; "),
    ]
}
