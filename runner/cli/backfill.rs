//! `breakeven backfill`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::anyhow;

use super::exit::{Exit, Outcome, bad_input, failed};
use super::past::{Past, describe, or_step_over};
use super::report::DEFAULT_DB;
use super::run::{has_failure, measure, new_info};
use super::selection::Selection;
use crate::baseline::Mainline;
use crate::history::coarse_to_fine;
use crate::model::{Bench, Commit, Machine, RunInfo};
use crate::report::text::plural;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Args {
    /// First-parent commits, as in `v1.0..main`; one commit stands for all up to it
    range: String,

    #[command(flatten)]
    selection: Selection,

    /// Stop after measuring this many commits
    #[arg(long, value_name = "COUNT")]
    limit: Option<usize>,

    /// Start no further commit after this long, as in `2h`
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    time_limit: Option<Duration>,

    /// The database of runs
    #[arg(long, value_name = "FILE", default_value = DEFAULT_DB)]
    db: PathBuf,
}

#[derive(Default)]
struct Tally {
    measured: usize,
    known: usize,
    stepped_over: usize,
    has_failure: bool,
}

pub fn run(args: &Args) -> Outcome {
    let _machine = super::take_machine()?;
    let (past, start) = (Past::open(&args.selection)?, Instant::now());
    let hashes = past.project.range(&args.range)?;
    let mainline = Mainline::find(Path::new("."), None)?;
    let mut store = Store::open(&args.db).map_err(bad_input)?;
    let (mut today, mut tally) = (None::<(Vec<Bench>, Machine)>, Tally::default());

    for hash in coarse_to_fine(hashes.len()).into_iter().map(|at| &hashes[at]) {
        let is_known = |store: &Store, (benches, machine): &(Vec<Bench>, Machine)| {
            let known = store.benches_measured(hash, &machine.id, &args.selection.flags());
            known.map(|known| benches.iter().all(|it| known.iter().any(|name| name == it.name())))
        };
        let branch = mainline.rank(hash).and(mainline.branch.clone());
        let commit = Commit { branch, ..past.project.baseline(Some(hash))? };
        // The first commit that builds says what the benches are, and what machine this is.
        let today = match &mut today {
            Some(today) => today,
            unknown => match or_step_over(&commit, past.ready(&commit))? {
                Some(version) => unknown.insert(past.benches(&version)?),
                None => {
                    tally.stepped_over += 1;
                    continue;
                }
            },
        };
        if is_known(&store, today)? {
            tally.known += 1;
            continue;
        }
        if args.limit.is_some_and(|limit| tally.measured >= limit)
            || args.time_limit.is_some_and(|limit| start.elapsed() >= limit)
        {
            break;
        }

        let planned = past.ready(&commit).and_then(|it| Ok((past.plan(&it, &today.0)?, it)));
        let Some((planned, _version)) = or_step_over(&commit, planned)? else {
            tally.stepped_over += 1;
            continue;
        };
        // The commit may have only some of the benches.
        if is_known(&store, &(planned.benches.clone(), planned.machine.clone()))? {
            tally.known += 1;
            continue;
        }
        super::note(&format!("Commit {}", describe(&commit)));
        let info = new_info(SystemTime::now(), &args.selection);
        let info = RunInfo { commit: Some(commit), dirty: false, ..info };
        let (run, measured) = measure(planned, info, &mut store, Instant::now(), None)?;
        measured?;
        tally.measured += 1;
        tally.has_failure |= has_failure(&run);
    }
    tally.conclude(hashes.len())
}

impl Tally {
    fn conclude(&self, all: usize) -> Outcome {
        let Self { measured, known, stepped_over, .. } = *self;
        let next = match all - measured - known - stepped_over {
            0 => "`breakeven history` shows what changed",
            _ => "The same command goes on from here",
        };
        super::print(&format!(
            "Of {}: {measured} measured, {known} measured before, {stepped_over} stepped over. {next}.",
            plural(all, "commit")
        ));
        if stepped_over == all {
            return Err(failed(anyhow!("no commit in the range can be measured")));
        }
        Ok(if self.has_failure { Exit::Failed } else { Exit::Done })
    }
}
