//! `breakeven report`.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::exit::{Exit, Outcome, bad_input};
use crate::measure::Interrupted;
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

    /// In GitHub Actions: also write the step summary and annotations
    #[arg(long)]
    github: bool,
}

impl Places {
    /// Prints the verdicts, and writes the report.
    pub fn publish(&self, run: &Run) -> Result<()> {
        let text = report::terminal(run);
        super::print(&if self.github { report::github::inert(&text) } else { text });
        let told = if self.github { tell_github(run) } else { Ok(()) };
        // A fault in the history must not cost the run its report.
        match super::history::read(&self.db, None, &[], true) {
            Ok(trends) if trends.lines.iter().any(|line| line.points.len() > 1) => {
                report::write_with_trends(run, &trends, &self.out)?;
            }
            Ok(_) => report::write(run, &self.out)?,
            Err(error) => {
                if !error.is::<Interrupted>() {
                    super::note(&format!("warning: the report has no history: {error:#}"));
                }
                report::write(run, &self.out)?;
            }
        }
        super::note(&format!("Report: {}", self.out.join("index.html").display()));
        told
    }
}

fn tell_github(run: &Run) -> Result<()> {
    let workspace = std::env::var_os("GITHUB_WORKSPACE").unwrap_or(".".into());
    super::print(&report::github::annotations(run, workspace.as_ref()));
    let Some(file) = std::env::var_os("GITHUB_STEP_SUMMARY") else {
        super::note("warning: GITHUB_STEP_SUMMARY is not set, so --github writes no step summary");
        return Ok(());
    };
    let summary = report::summary(run)?;
    let opened = File::options().create(true).append(true).open(&file);
    opened
        .and_then(|mut file| file.write_all(summary.as_bytes()))
        .with_context(|| format!("cannot write the step summary to {}", file.display()))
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
