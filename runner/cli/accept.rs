//! `breakeven accept`.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::exit::{Exit, Outcome, bad_input};
use super::lineup::find_project;
use super::report::DEFAULT_DB;
use crate::model::{
    Acceptance, Accepted, AcceptedSeries, Change, Comparison, SeriesChange, describe_params,
};
use crate::store::Store;
use crate::suite::{Only, accepted};

#[derive(clap::Args)]
pub struct Args {
    /// A comparison's run id, or the start of it [default: the latest run]
    run: Option<String>,

    /// Why the slow-down is worth it, for the reviewer
    #[arg(long, value_name = "TEXT")]
    reason: String,

    /// Accept only the benches whose name or op matches; `*` stands for any text
    #[arg(long, value_name = "PATTERN")]
    only: Vec<String>,

    /// The database of runs
    #[arg(long, value_name = "FILE", default_value = DEFAULT_DB)]
    db: PathBuf,
}

pub fn run(args: &Args) -> Outcome {
    let (reason, here) = (args.reason.trim(), Path::new(""));
    if reason.is_empty() {
        return Err(bad_input(anyhow!("--reason is blank; say why the slow-down is worth it")));
    }
    let only = Only::parse(&args.only).map_err(bad_input)?;
    let store = Store::open_existing(&args.db).map_err(bad_input)?;
    let run = store.load_run(args.run.as_deref()).map_err(bad_input)?;
    let comparison = (run.comparison.as_ref().filter(|comparison| !comparison.self_test))
        .with_context(|| format!("run {} has no baseline; run `breakeven compare`", run.info.id))
        .map_err(bad_input)?;
    let earlier = in_force(accepted::read(here).map_err(bad_input)?, comparison)?;

    let is_picked = |change: &&SeriesChange| {
        let mut benches = run.benches.iter().filter(|bench| bench.name() == change.bench);
        benches.any(|bench| only.picks(bench.name(), &bench.template.op))
    };
    let slower = comparison.changes.iter().filter(|change| is_slower(change, comparison));
    let series: Vec<_> = slower.filter(is_picked).filter_map(|it| entry(it, &earlier)).collect();
    if series.is_empty() {
        return Err(bad_input(anyhow!("run {} has no regression left to accept", run.info.id)));
    }
    let acceptance = Acceptance {
        id: uuid::Uuid::now_v7().to_string(),
        reason: reason.into(),
        baseline: Some(comparison.baseline_name().into()),
        series,
    };
    let written = accepted::append(here, &acceptance)?;
    super::print(&format!("{written}\nAdded to {}; commit it with the change.", accepted::FILE));
    Ok(Exit::Done)
}

fn in_force(acceptances: Vec<Acceptance>, comparison: &Comparison) -> Outcome<Vec<Acceptance>> {
    let Some(commit) = &comparison.commit else {
        return Ok(accepted::in_force(acceptances, comparison, None));
    };
    let project = find_project()?;
    let source = project.source(commit)?;
    Ok(accepted::in_force(acceptances, comparison, Some(&project.unpack(&source)?)))
}

/// Where a variant regressed, its unsettled series that look slower would block the next comparison.
fn is_slower(change: &SeriesChange, comparison: &Comparison) -> bool {
    let is_sibling = |other: &SeriesChange| {
        other.blocks()
            && other.bench == change.bench
            && other.series.variant == change.series.variant
    };
    change.blocks()
        || change.outcome == Change::Inconclusive
            && change.interval.is_some_and(|[low, _]| low > 1.0)
            && comparison.changes.iter().any(is_sibling)
}

/// The top of the interval, so that measuring the same change again passes.
fn entry(change: &SeriesChange, earlier: &[Acceptance]) -> Option<AcceptedSeries> {
    let SeriesChange { bench, params, series, .. } = change;
    let ratio = change.interval.map(|[_, high]| high).or(change.ratio)?;
    let slower = ratio / Accepted::of(earlier, bench, params, series).ratio - 1.0;
    (slower > 1e-9).then(|| AcceptedSeries {
        bench: bench.clone(),
        params: Some(describe_params(params)),
        variant: Some(series.variant.clone()),
        regime: Some(series.regime),
        slower: (slower * 1000.0).ceil() / 1000.0,
    })
}
