//! A table of `commit,time,value`: one series, named after its file.

use std::cmp::Ordering;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Contents, reading, time};
use crate::data::read::labelled::{self, Labelled};
use crate::data::read::quoted;
use crate::model::{Commit, Imported, Occasion};

pub fn read(path: &Path) -> Result<Contents> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut contents = Contents::default();
    for Labelled { line, labels: [hash, time], value } in
        labelled::read(path, ["commit", "time"], "value")?
    {
        let commit = commit(hash, &time).with_context(|| format!("line {line}"))?;
        if !value.is_finite() {
            contents.left_out.push(format!("line {line} has no finite value"));
            continue;
        }
        // No `started`, since the rows' order counts and not their times.
        let occasion = Occasion { commit: Some(commit), ..Occasion::default() };
        let reading = reading(&*name, Some(value), "");
        contents.entries.push(Imported { occasion, readings: vec![reading] });
    }
    if is_newest_first(&contents.entries) {
        contents.entries.reverse();
    }
    Ok(contents)
}

/// Commits' times are not always in order, so most rows decide.
fn is_newest_first(entries: &[Imported]) -> bool {
    let commits = entries.iter().flat_map(|entry| &entry.occasion.commit);
    let times: Vec<_> = commits.map(|commit| &commit.time).filter(|it| !it.is_empty()).collect();
    let count = |order| times.windows(2).filter(|pair| pair[0].cmp(pair[1]) == order).count();
    2 * times.len() > entries.len() && count(Ordering::Greater) > 2 * count(Ordering::Less)
}

fn commit(hash: String, time: &str) -> Result<Commit> {
    ensure!(!hash.is_empty(), "the commit is empty; name it, or remove the row");
    ensure!(
        !(hash.contains("E+") && hash.parse::<f64>().is_ok()),
        "a spreadsheet has turned the commit into the number {hash}; export that column as text"
    );
    let parsed = if time.is_empty() { Some(String::new()) } else { time::parse(time) };
    let time = parsed.with_context(|| {
        let shown = quoted(time.as_bytes());
        format!("{shown} is not a time; write it as 2026-01-31T09:00:00Z, or leave it empty")
    })?;
    Ok(Commit { hash, time, ..Commit::default() })
}
