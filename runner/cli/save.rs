//! `breakeven save`.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::Context;

use super::exit::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Where the copy goes
    file: PathBuf,
}

/// Cargo gives a bench's program a name with a hash in it, which `breakeven.toml` cannot know.
pub fn run(Args { file }: &Args) -> Outcome {
    let copy = || {
        let folder = std::path::absolute(file)?.with_file_name("");
        fs::create_dir_all(&folder)?;
        // By renaming, since the file may be a program that is running, even this one.
        let partial = tempfile::NamedTempFile::new_in(folder)?;
        fs::copy(env::current_exe()?, &partial)?;
        anyhow::Ok(partial.persist(file)?)
    };
    copy().with_context(|| format!("cannot write {}", file.display()))?;
    Ok(Exit::Done)
}
