//! Other tools' results, as readings for the history.

mod csv;
mod time;

use std::path::Path;

use anyhow::{Context, Result};

use crate::model::Imported;

/// What one file holds.
#[derive(Debug, Default, PartialEq)]
pub struct Contents {
    pub entries: Vec<Imported>,
    /// A sentence on each thing in the file that is not among them.
    pub left_out: Vec<String>,
}

pub fn read(path: &Path) -> Result<Contents> {
    csv::read(path).with_context(|| path.display().to_string())
}
