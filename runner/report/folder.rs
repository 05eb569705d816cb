//! Puts a finished report in its folder, and takes the previous one's plots out.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{DOCUMENTS, RESULTS, json};
use crate::machine::Scratch;

/// Creates the folder and proves that a report can be written there.
pub fn check_folder(dir: &Path) -> Result<()> {
    let check = || {
        DOCUMENTS.iter().try_for_each(|name| check_replaceable(dir, name))?;
        Ok(fs::write(staging_folder(dir)?.path().join(RESULTS), "{}")?)
    };
    explain(check(), dir)
}

/// Writes every file aside, and only then renames them into place, in the order given.
pub fn publish(dir: &Path, files: &[(String, Vec<u8>)]) -> Result<()> {
    explain(replace(dir, files), dir)
}

/// Replaces one file, and leaves the rest of the report as it is.
pub fn add(dir: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let add = || {
        let staging = staging_folder(dir)?;
        fs::write(staging.path().join(name), bytes)?;
        fs::rename(staging.path().join(name), dir.join(name))
            .with_context(|| format!("replacing {name}"))
    };
    explain(add(), dir)
}

fn replace(dir: &Path, files: &[(String, Vec<u8>)]) -> Result<()> {
    let staging = staging_folder(dir)?;
    for (name, bytes) in files {
        check_replaceable(dir, name)?;
        fs::write(staging.path().join(name), bytes).with_context(|| format!("writing {name}"))?;
    }
    let previous = json::plot_files(&fs::read(dir.join(RESULTS)).unwrap_or_default());
    for (name, _) in files {
        fs::rename(staging.path().join(name), dir.join(name))
            .with_context(|| format!("replacing {name}"))?;
    }
    // Going by the folder's own entries, a doctored list can reach nothing outside it.
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        let is = |name: &String| name.ends_with(".png") && path.file_name() == Some(name.as_ref());
        if previous.iter().any(is) && !files.iter().any(|(name, _)| is(name)) && path.is_file() {
            fs::remove_file(&path).with_context(|| format!("removing {}", path.display()))?;
        }
    }
    Ok(())
}

/// Inside `dir`, since a rename cannot cross file systems.
fn staging_folder(dir: &Path) -> Result<Scratch> {
    fs::create_dir_all(dir)?;
    Ok(Scratch::new(dir, ".breakeven-staging-")?)
}

fn check_replaceable(dir: &Path, name: &str) -> Result<()> {
    ensure!(!dir.join(name).is_dir(), "{name} there is a folder");
    Ok(())
}

fn explain(result: Result<()>, dir: &Path) -> Result<()> {
    result.with_context(|| {
        format!("cannot write the report to {} (choose another folder with --out)", dir.display())
    })
}
