//! Trends, and all that feeds them: run files, other tools' files, the data branch and past commits.

mod detecting;
mod importing;
mod past;
mod run_files;
mod syncing;
mod trends;

use std::path::Path;

use breakeven::model::{Commit, Run};
use breakeven::store::Store;
use serde_json::Value;

use crate::made_up::MadeUp;
use crate::project::Finished;

const DB: &str = ".breakeven/results.db";

/// A run of one series that takes `ns`, on `main`. Later numbers start later.
fn made_up(number: usize, hash: &str, bench: &str, ns: f64) -> Run {
    let bench = MadeUp::new(bench).sweep("size", [1024]).noise(0.003, number as u64);
    let mut run = bench.cpu("simd_1t", move |_| ns).run();
    run.benches[0].template.op = "scan".into();
    run.cases[0].case.op = "scan".into();
    run.info.id = format!("run-{number:04}");
    run.info.started = format!("2026-01-01T{:02}:{:02}:00Z", number / 60, number % 60);
    run.info.commit =
        Some(Commit { hash: hash.into(), branch: Some("main".into()), ..Commit::default() });
    run
}

fn store(folder: &Path, runs: impl IntoIterator<Item = Run>) {
    let mut store = Store::open(&folder.join(DB)).unwrap();
    store.import(|into| runs.into_iter().try_for_each(|run| into.run(run).map(drop))).unwrap();
}

fn json(finished: Finished) -> Value {
    serde_json::from_str(&finished.exits(0).stdout).unwrap()
}

/// The commits of a series' changes.
fn commits(series: &Value) -> Vec<&str> {
    let changes = series["changes"].as_array().unwrap();
    changes.iter().map(|change| change["commit"].as_str().unwrap()).collect()
}

fn csv(values: impl IntoIterator<Item = f64>) -> String {
    let rows = values.into_iter().enumerate().map(|(at, value)| format!("c{at},,{value}\n"));
    format!("commit,time,value\n{}", rows.collect::<String>())
}
