//! `breakeven.toml`: a project's suites, and how its checkout becomes a worker.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use super::fault::{Faults, Parsed};
use super::node::{self, Entry, Node};
use super::source;

const FILE: &str = "breakeven.toml";
const KEYS: [&str; 3] = ["suites", "build", "worker"];

#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    /// A shell command, run in the project's folder.
    pub build: String,
    /// The program that it makes, within that folder.
    pub worker: PathBuf,
}

#[derive(Default)]
pub struct ProjectFile {
    pub suites: Option<Node>,
    pub recipe: Option<Recipe>,
}

pub fn is_project(folder: &Path) -> bool {
    folder.join(FILE).exists()
}

/// Nothing if `folder` has no `breakeven.toml`, or one with neither `build` nor `worker`.
pub fn read_recipe(folder: &Path) -> Result<Option<Recipe>> {
    let mut faults = Faults::default();
    let recipe = read(folder, &mut faults).recipe;
    faults.into_result().map(|()| recipe)
}

pub fn read(folder: &Path, faults: &mut Faults) -> ProjectFile {
    let path = folder.join(FILE);
    let source = path.exists().then(|| faults.keep(source::read(&path))).flatten();
    let Some(entries) = source.and_then(|source| node::parse(&source, faults)) else {
        return ProjectFile::default();
    };
    // A misspelt key would also be reported as a missing one.
    let misspelt = faults.unknown_keys(&entries, &KEYS, FILE);
    let recipe = if misspelt { None } else { faults.keep(recipe(&entries)).flatten() };
    ProjectFile { suites: node::get(&entries, "suites").cloned(), recipe }
}

fn recipe(entries: &[Entry]) -> Parsed<Option<Recipe>> {
    let alone = |node: &Node, title, example| {
        Err(node.place.fault(title).note(format!("for example: {example}")))
    };
    match (node::get(entries, "build"), node::get(entries, "worker")) {
        (None, None) => Ok(None),
        (Some(build), None) => {
            alone(build, "`build` needs `worker`", r#"worker = "target/release/bench""#)
        }
        (None, Some(worker)) => {
            alone(worker, "`worker` needs `build`", r#"build = "cargo build --release""#)
        }
        (Some(build), Some(worker)) => {
            Ok(Some(Recipe { build: build.text("a shell command")?.into(), worker: path(worker)? }))
        }
    }
}

/// A program outside the checkout would be the same one for both sides.
fn path(worker: &Node) -> Parsed<PathBuf> {
    let path = Path::new(worker.text("a program's path")?);
    let stays_within = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if path.file_name().is_some() && path.components().all(stays_within) {
        return Ok(path.into());
    }
    let fault = worker.expected("a program's path within the project's folder");
    Err(fault.note("cargo builds into `target` there, even in a workspace member"))
}
