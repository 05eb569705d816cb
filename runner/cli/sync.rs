//! `breakeven sync`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::exit::{Exit, Outcome, bad_input};
use super::report::DEFAULT_DB;
use crate::baseline::{DataBranch, Mainline};
use crate::history::Timeline;
use crate::model::Occasion;
use crate::report::text::plural;
use crate::store::{Store, run_file};

/// Other writers get their turn after this many runs.
const BATCH: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Also add this database's runs of the main trend to the data branch
    #[arg(long)]
    push: bool,

    /// The remote's branch that holds the run files
    #[arg(long, value_name = "NAME", default_value = "breakeven-data")]
    data_branch: String,

    /// The branch whose runs are pushed [default: the default branch]
    #[arg(long, value_name = "NAME", requires = "push")]
    branch: Option<String>,

    /// The database of runs
    #[arg(long, value_name = "FILE", default_value = DEFAULT_DB)]
    db: PathBuf,
}

pub fn run(args: &Args) -> Outcome {
    let here = Path::new(".");
    let mut data = DataBranch::open(here, &args.data_branch).map_err(bad_input)?;
    let mut store = Store::open(&args.db).map_err(bad_input)?;
    let occasions = store.occasions()?;
    if args.push {
        let mainline = Mainline::find(here, args.branch.as_deref())?;
        let pushed = push(&store, &Timeline::new(&occasions, &mainline), &mut data)?;
        super::print(&format!("Pushed {} to {}.", plural(pushed, "run"), args.data_branch));
    }
    let pulled = pull(&mut store, &occasions, &data)?;
    super::print(&format!("Imported {} from {}.", plural(pulled, "run"), args.data_branch));
    Ok(Exit::Done)
}

fn push(store: &Store, timeline: &Timeline, data: &mut DataBranch) -> Result<usize> {
    timeline.notes().iter().for_each(|note| super::note(note));
    let on_trend =
        timeline.occasions.iter().enumerate().filter(|(at, _)| timeline.place(*at).is_some());
    let ids: Vec<_> =
        on_trend.filter_map(|(_, it)| it.run.as_ref()).filter(|id| !data.has(id)).collect();
    data.add(ids.iter().map(|&id| Ok((id.clone(), run_file::write(store.load_shard(id)?)?))))?;
    Ok(ids.len())
}

fn pull(store: &mut Store, occasions: &[Occasion], data: &DataBranch) -> Result<usize> {
    let known: HashSet<_> = occasions.iter().filter_map(|it| it.run.as_ref()).collect();
    let missing: Vec<_> = data.ids().filter(|id| !known.contains(id)).collect();
    let mut pulled = 0;
    for batch in missing.chunks(BATCH) {
        let mut runs = Vec::new();
        for id in batch {
            // One file that this release cannot read must not stop every later job.
            match run_file::read(&data.read(id)?).with_context(|| format!("run {id:?} is left out"))
            {
                Ok(run) => runs.push(run),
                Err(error) => super::note(&format!("warning: {error:#}")),
            }
        }
        let added = |into: &crate::store::Import| {
            runs.into_iter().map(|run| into.run(run).map(usize::from)).sum()
        };
        pulled += store.import::<usize>(added)?;
    }
    Ok(pulled)
}
