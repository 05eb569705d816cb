//! `breakeven export`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::exit::{Exit, Outcome, bad_input};
use super::report::DEFAULT_DB;
use crate::formats::export;
use crate::model::Run;
use crate::store::{Store, run_file};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A run file, for `breakeven import`
    Run,
    /// A row for each series
    Csv,
    /// JUnit XML, in which wrong answers and regressions fail
    Junit,
    /// Bencher Metric Format
    Bencher,
    /// JSON for that action's `customSmallerIsBetter` tool
    GithubActionBenchmark,
    /// The times by which the scorer chooses between the CPU and the GPU
    Policy,
}

#[derive(clap::Args)]
pub struct Args {
    /// A run's id, or the start of it [default: the latest run]
    run: Option<String>,

    /// What to write on standard output
    #[arg(long)]
    format: Format,

    /// The database of runs
    #[arg(long, value_name = "FILE", default_value = DEFAULT_DB)]
    db: PathBuf,
}

pub fn run(args: &Args) -> Outcome {
    let store = Store::open_existing(&args.db).map_err(bad_input)?;
    let run = store.load_run(args.run.as_deref()).map_err(bad_input)?;
    if args.run.is_none() {
        // A command that failed before it measured has stored no run.
        super::note(&format!("The latest run is {}, from {}", run.info.id, run.info.started));
    }
    if !run.info.complete {
        super::note("warning: this run stopped early, so some series are missing");
    }
    let bytes = render(args.format, run).map_err(bad_input)?;
    match std::io::stdout().write_all(&bytes) {
        // As after `| head`: the reader's choice.
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => {}
        written => written.context("cannot write to standard output")?,
    }
    Ok(Exit::Done)
}

fn render(format: Format, run: Run) -> Result<Vec<u8>> {
    let text = match format {
        Format::Run => {
            let fix = format!("add `>run{}` to the command", run_file::EXTENSION);
            ensure!(!std::io::stdout().is_terminal(), "a run file is not text; {fix}");
            return run_file::write(run);
        }
        Format::Csv => export::csv(&run),
        Format::Junit => export::junit(&run),
        Format::Policy => export::policy(&run),
        Format::Bencher => export::bencher(&run),
        Format::GithubActionBenchmark => export::github_action_benchmark(&run),
    };
    text.map(String::into_bytes)
}
