//! `breakeven import`.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::exit::{Exit, Outcome, bad_input};
use super::lineup::find_project;
use super::report::DEFAULT_DB;
use crate::formats::import::{self, File, Options};
use crate::model::Commit;
use crate::report::text::{one_line, plural};
use crate::store::{Import, Store};

#[derive(clap::Args)]
pub struct Args {
    /// Run files; CSV with commit,time,value; the results of github-action-benchmark, criterion,
    /// Google Benchmark, nvbench or Bencher; or a folder of run files or criterion results
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// The commit that was measured, for files that name none
    #[arg(long, value_name = "REV")]
    commit: Option<String>,

    /// A name for the machine that another tool ran on; each has its own trends
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,

    /// The unit of values that have none, such as `ms` or `rows/s`
    #[arg(long)]
    unit: Option<String>,

    /// More is better, although the unit is no rate
    #[arg(long)]
    higher_is_better: bool,

    /// The database of runs
    #[arg(long, value_name = "FILE", default_value = DEFAULT_DB)]
    db: PathBuf,
}

pub fn run(args: &Args) -> Outcome {
    let options = Options {
        commit: args.commit.as_deref().map(commit).transpose()?,
        machine: args.machine.clone(),
        unit: args.unit.clone(),
        higher_is_better: args.higher_is_better,
    };
    let paths = args.files.iter().map(|path| import::find(path));
    let paths = paths.collect::<Result<Vec<_>>>().map_err(bad_input)?.concat();
    let mut store = Store::open(&args.db).map_err(bad_input)?;
    let summary = store.import(|into| add(into, &paths, &options)).map_err(bad_input)?;
    super::print(&summary);
    Ok(Exit::Done)
}

/// Outside a checkout, whatever is given is the commit's name.
fn commit(revision: &str) -> Outcome<Commit> {
    match find_project() {
        Ok(project) => Ok(project.baseline(Some(revision))?),
        Err(_) => Ok(Commit { hash: revision.into(), ..Commit::default() }),
    }
}

fn add(into: &Import, paths: &[PathBuf], options: &Options) -> Result<String> {
    // What was new, and what was there already.
    let (mut runs, mut points, mut lacks_commit) = ([0; 2], [0; 2], false);
    let mut tables = HashMap::new();
    for path in paths {
        match import::read(path, options)? {
            File::Run(run) => runs[usize::from(!into.run(*run)?)] += 1,
            File::Readings(contents) => {
                let all: usize = contents.entries.iter().map(|entry| entry.readings.len()).sum();
                let name = &contents.entries[0].readings[0].name;
                if path.file_stem().is_some_and(|stem| stem == name.as_str())
                    && let Some(other) = tables.insert(name.clone(), path).filter(|it| *it != path)
                {
                    bail!(
                        "{} and {} would be one series, {name:?}; rename one, or import them one \
                         at a time, each with its --machine NAME if their machines differ",
                        other.display(),
                        path.display()
                    );
                }
                let new =
                    into.readings(&contents.entries).with_context(|| path.display().to_string())?;
                points = [points[0] + new, points[1] + all - new];
                lacks_commit |= contents.entries.iter().any(|it| it.occasion.commit.is_none());
                for note in &contents.left_out {
                    super::note(&one_line(&format!("warning: {}: {note}", path.display())));
                }
            }
        }
    }
    if lacks_commit {
        super::note("warning: some results name no commit; give --commit, so that a change can");
    }
    let kinds = [(runs, "run file"), (points, "point")].into_iter().filter(|(it, _)| *it != [0; 2]);
    let lines = kinds.map(|([new, known], noun)| match known {
        0 => format!("Imported {}.\n", plural(new, noun)),
        _ => format!("Imported {}; the database already had {known}.\n", plural(new, noun)),
    });
    Ok(lines.collect())
}
