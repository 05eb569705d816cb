//! `breakeven run`.

use std::time::{Duration, Instant, SystemTime};

use super::exit::{Exit, Outcome, bad_input, failed};
use super::progress::Display;
use super::report::Places;
use super::selection::{Planned, Selection};
use crate::measure::{Schedule, Watch};
use crate::model::{Run, RunInfo, Shard, Status, VerdictKind};
use crate::store::Store;
use crate::{analysis, baseline, report};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    places: Places,

    /// Skip the cases that would take the run beyond this, as in `5m`
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    time_limit: Option<Duration>,

    /// Exit 4 if a verdict is inconclusive
    #[arg(long)]
    strict: bool,
}

pub fn run(args: &Args) -> Outcome {
    let _machine = super::take_machine()?;
    let (start, started) = (Instant::now(), SystemTime::now());
    let planned = args.selection.plan()?;
    report::check_folder(&args.places.out).map_err(bad_input)?;
    let mut store = Store::open(&args.places.db).map_err(bad_input)?;

    let info = new_info(started, &args.selection);
    let (run, measured) = measure(planned, info, &mut store, start, args.time_limit)?;
    // Whatever finished is reported, however the run ended.
    let published = args.places.publish(&run);
    measured.and(published).map_err(failed)?;
    Ok(exit(&run, args.strict))
}

/// Gives the run, which is stored as far as it got, and how it ended.
pub fn measure(
    planned: Planned,
    info: RunInfo,
    store: &mut Store,
    start: Instant,
    time_limit: Option<Duration>,
) -> Outcome<(Run, anyhow::Result<()>)> {
    let Planned { mut crew, mut machine, ops, benches, cases } = planned;
    let mut progress = Display::start(&machine, cases.len());
    machine.ceilings = crew.ceilings().map_err(failed)?;
    let mut run = Run { info, machine, ops, benches, ..Run::default() };
    store.begin_run(&run)?;

    let deadline = time_limit.and_then(|limit| start.checked_add(limit));
    let schedule = Schedule {
        crew: &mut crew,
        store,
        run: &mut run,
        progress: &mut progress,
        deadline,
        watch: Watch::default(),
    };
    let measured = schedule.measure(cases);
    drop((crew, progress));

    run.info.complete = measured.is_ok();
    run.info.seconds = start.elapsed().as_secs_f64();
    let stored = store.finish_run(&run.info);
    Ok((run, measured.and(stored)))
}

pub fn new_info(started: SystemTime, selection: &Selection) -> RunInfo {
    let (commit, dirty) = baseline::checkout_state();
    let id = uuid::Uuid::now_v7().to_string();
    let shard = |(part, parts)| Shard { id: id.clone(), part, parts, benches: Vec::new() };
    RunInfo {
        shards: selection.shard().map(shard).into_iter().collect(),
        id,
        started: humantime::format_rfc3339_seconds(started).to_string(),
        commit,
        dirty,
        flags: selection.flags(),
        ..RunInfo::default()
    }
}

pub fn has_failure(run: &Run) -> bool {
    run.cases.iter().flat_map(|case| &case.series).any(|series| series.status == Status::Failed)
}

fn exit(run: &Run, strict: bool) -> Exit {
    let inconclusive = || {
        analysis::verdicts(run).iter().any(|verdict| verdict.verdict == VerdictKind::Inconclusive)
    };
    if has_failure(run) {
        Exit::Failed
    } else if strict && inconclusive() {
        Exit::Inconclusive
    } else {
        Exit::Done
    }
}
