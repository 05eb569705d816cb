//! `PYTHONPATH` for another commit's peers, which must not import the working tree's code.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Project;

#[derive(Default)]
pub struct PythonPath {
    /// Nothing if the variable is not set.
    pub value: Option<OsString>,
    /// Entries that stay in the working tree since the commit lacks them, as with ignored folders.
    pub shared: Vec<PathBuf>,
}

impl PythonPath {
    /// `folder` is the project's, as the commit has it.
    pub fn within(project: &Project, folder: &Path) -> Result<Self> {
        let Some(given) = env::var_os("PYTHONPATH") else { return Ok(Self::default()) };
        let mut entries: Vec<_> = env::split_paths(&given).collect();
        let mut shared = Vec::new();
        // A relative entry starts from the peer's folder, which is its own commit's already.
        for entry in entries.iter_mut().filter(|entry| entry.is_absolute()) {
            match project.relative(entry) {
                Some(relative) if folder.join(&relative).exists() => *entry = folder.join(relative),
                relative => shared.extend(relative),
            }
        }
        let value = env::join_paths(entries)
            .with_context(|| format!("cannot put {} in PYTHONPATH", folder.display()))?;
        Ok(Self { value: Some(value), shared })
    }
}
