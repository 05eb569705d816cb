//! `breakeven import`.

use std::path::PathBuf;

use anyhow::Result;

use super::exit::{Exit, Outcome, bad_input};
use crate::formats::import;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Args {
    /// CSV files with the columns commit,time,value
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// The database of runs
    #[arg(long, value_name = "FILE", default_value = ".breakeven/results.db")]
    db: PathBuf,
}

pub fn run(args: &Args) -> Outcome {
    let files = args.files.iter().map(|path| import::read(path));
    let files = files.collect::<Result<Vec<_>>>().map_err(bad_input)?;
    let mut store = Store::open(&args.db).map_err(bad_input)?;
    let add = |into: &crate::store::Import| files.iter().map(|it| into.readings(&it.entries)).sum();
    let added: usize = store.import(add)?;
    for (path, file) in args.files.iter().zip(&files) {
        file.left_out.iter().for_each(|note| eprintln!("{}: {note}", path.display()));
    }
    super::print(&format!("Imported {added} points."));
    Ok(Exit::Done)
}
