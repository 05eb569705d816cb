//! `breakeven report`.

use std::path::PathBuf;

use anyhow::Result;

use super::exit::{Exit, Outcome, bad_input};
use crate::model::Run;
use crate::report;
use crate::store::Store;

pub const DEFAULT_DB: &str = ".breakeven/results.db";

#[derive(clap::Args)]
pub struct Places {
    /// The database of runs
    #[arg(long, value_name = "FILE", default_value = DEFAULT_DB)]
    pub db: PathBuf,

    /// The folder for index.html, summary.md, results.json and the plots
    #[arg(long, value_name = "DIR", default_value = "reports/latest")]
    pub out: PathBuf,
}

impl Places {
    /// Prints the verdicts, and writes the report.
    pub fn publish(&self, run: &Run) -> Result<()> {
        super::print(&report::terminal(run));
        report::write(run, &self.out)?;
        eprintln!("Report: {}", self.out.join("index.html").display());
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// A run's id, or the start of it [default: the latest run]
    run: Option<String>,

    #[command(flatten)]
    places: Places,
}

pub fn run(args: &Args) -> Outcome {
    let store = Store::open_existing(&args.places.db).map_err(bad_input)?;
    let run = store.load_run(args.run.as_deref()).map_err(bad_input)?;
    report::check_folder(&args.places.out).map_err(bad_input)?;
    args.places.publish(&run)?;
    Ok(Exit::Done)
}
