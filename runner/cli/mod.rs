//! The command line: a file for each command, which reads flags, calls the library and prints.

mod accept;
mod backfill;
mod bisect;
mod cargo_bench;
mod check;
mod compare;
mod completions;
mod doctor;
mod exit;
mod export;
mod history;
mod import;
mod init;
mod lineup;
mod list;
mod past;
mod progress;
mod prune;
mod report;
mod run;
mod save;
mod schema;
mod selection;
mod sync;
mod table;
mod version;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub use self::cargo_bench::bench_main;
use self::exit::{Exit, Outcome};
use crate::machine::Lock;
use crate::op::Registry;
use crate::worker;

/// Finds the size from which a GPU pays for a database operator, and says why.
#[derive(Parser)]
#[command(name = "breakeven", version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Measure suites, store the timings, print the verdicts and write the report
    Run(run::Args),
    /// Measure this checkout in turns with a baseline, and exit 1 if it is slower
    Compare(compare::Args),
    /// Record the slow-downs of the last comparison as intended, in a file to commit
    Accept(accept::Args),
    /// Write a stored run's report again, measuring nothing
    Report(report::Args),
    /// Write a starter suite, kernel, breakeven.toml and workflow here, overwriting nothing
    Init,
    /// Print the JSON Schema of suites, for editors
    Schema,
    /// Print a stored run in another tool's format
    Export(export::Args),
    /// Add run files, or other tools' results, to the database
    Import(import::Args),
    /// Show the commits at which each series changed
    History(history::Args),
    /// Find the commit that made a series slower, by paired comparisons
    Bisect(bisect::Args),
    /// Measure past commits, coarse to fine; run it again to go on
    Backfill(backfill::Args),
    /// Import the runs on the remote's data branch, and with --push add yours
    Sync(sync::Args),
    /// Thin the raw samples of old runs, keeping their summaries
    Prune(prune::Args),
    /// List the ops, or describe one
    List(list::Args),
    /// Validate suites and their files, and print their cases, memory and expected time
    Check(check::Args),
    /// Show adapters, limits, ceilings, and what would make timings noisy
    Doctor(doctor::Args),
    /// Copy this program to a file, so that a bench target can be the `worker` of breakeven.toml
    Save(save::Args),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Args),
    /// Serve a conductor on standard input and output
    #[command(hide = true)]
    Worker,
}

/// The whole command line, for a program that has these ops. It starts itself as its workers.
pub fn main(registry: Registry) -> ExitCode {
    run_command(&registry, std::env::args_os().collect())
}

fn run_command(registry: &Registry, args: Vec<OsString>) -> ExitCode {
    let outcome: Outcome = match Cli::parse_from(args).command {
        Command::Run(args) => run::run(&args),
        Command::Compare(args) => compare::run(&args),
        Command::Accept(args) => accept::run(&args),
        Command::Report(args) => report::run(&args),
        Command::Init => init::run(&registry.catalog()),
        Command::Schema => schema::run(&registry.catalog()),
        Command::Export(args) => export::run(&args),
        Command::Import(args) => import::run(&args),
        Command::History(args) => history::run(&args),
        Command::Bisect(args) => bisect::run(&args),
        Command::Backfill(args) => backfill::run(&args),
        Command::Sync(args) => sync::run(&args),
        Command::Prune(args) => prune::run(&args),
        Command::List(args) => list::run(&args, &registry.catalog()),
        Command::Check(args) => check::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Save(args) => save::run(&args),
        Command::Worker => worker::serve(registry).map(|()| Exit::Done).map_err(Into::into),
        Command::Completions(args) => completions::run(&args),
    };
    exit::code(outcome)
}

/// Waits until no other run is measuring. Keep the lock until this one has ended.
fn take_machine() -> Outcome<Lock> {
    Lock::take(note).map_err(exit::bad_input)
}

/// Prints progress or an error. Unlike `eprintln!`, it survives a closed pipe or a full disk.
fn note(text: &str) {
    _ = writeln!(std::io::stderr(), "{text}");
}

/// Prints a result. A closed pipe, as after `| head`, is the reader's choice and no error.
fn print(text: &str) {
    _ = writeln!(std::io::stdout(), "{}", text.trim_end());
}
