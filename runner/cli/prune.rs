//! `breakeven prune`.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::exit::{Exit, Outcome, bad_input};
use super::report::DEFAULT_DB;
use crate::model::units;
use crate::report::text::plural;
use crate::store::{Pruned, Store};

#[derive(clap::Args)]
pub struct Args {
    /// Thin the runs that started longer ago than this, as in `90d`
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    older_than: Duration,

    /// The database of runs
    #[arg(long, value_name = "FILE", default_value = DEFAULT_DB)]
    db: PathBuf,
}

pub fn run(Args { older_than, db }: &Args) -> Outcome {
    let size = || units::bytes(fs::metadata(db).map_or(0, |file| file.len()));
    // Opening for writing would create it.
    let opened = Store::open_existing(db).and_then(|_| Store::open(db));
    let before = size();
    let Pruned { runs, samples } = opened.map_err(bad_input)?.prune(*older_than)?;
    let (samples, runs, after) = (plural(samples, "sample"), plural(runs, "run"), size());
    super::print(&format!(
        "Dropped {samples} from {runs}. The database was {before}, and is {after}."
    ));
    Ok(Exit::Done)
}
