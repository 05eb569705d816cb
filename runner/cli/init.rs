//! `breakeven init`.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::Context;

use super::exit::{Exit, Outcome, bad_input};
use crate::model::Catalog;
use crate::suite;

/// Each file, its text, and what is left to do if the project has its own.
const STARTER: [[&str; 3]; 5] = [
    [
        "breakeven.toml",
        include_str!("../../suites/starter/breakeven.toml"),
        "; its `suites` should list bench/suite.toml",
    ],
    ["bench/suite.toml", include_str!("../../suites/starter/suite.toml"), ""],
    ["bench/mine.wgsl", include_str!("../../suites/starter/mine.wgsl"), ""],
    [".github/workflows/breakeven.yml", include_str!("../../suites/starter/workflow.yml"), ""],
    [
        ".gitignore",
        include_str!("../../suites/starter/gitignore"),
        "; it should list /.breakeven and /reports/latest",
    ],
];

const NEXT: &str = "
`breakeven run` measures the kernel against the CPU. Commit, change it, and run `breakeven compare`.
Before you push, fill in THE_OWNER and THE_COMMIT in the workflow.";

pub fn run(catalog: &Catalog) -> Outcome {
    let schema = suite::schema(catalog);
    for [path, text, advice] in
        STARTER.into_iter().chain([["bench/suite.schema.json", &schema, ""]])
    {
        let is_new = create(Path::new(path), text).with_context(|| format!("cannot write {path}"));
        super::print(&if is_new.map_err(bad_input)? {
            format!("wrote {path}")
        } else {
            format!("kept  {path}, which was there{advice}")
        });
    }
    super::print(NEXT);
    Ok(Exit::Done)
}

/// Returns false, and writes nothing, if anything has that name.
fn create(path: &Path, text: &str) -> io::Result<bool> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        file => file?.write_all(text.as_bytes()).map(|()| true),
    }
}
