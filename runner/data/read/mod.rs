//! Readers of users' files.
//!
//! Each kind of input has a module, which takes parts from whatever format a file is in and
//! joins them. `docs/files.md` says what is accepted and what is refused.

mod arrays;
mod cell;
mod dictionary;
mod documents;
mod edges;
mod format;
mod keys;
pub mod labelled;
mod matrix_market;
pub mod npy;
mod numbers;
mod parquet;
mod sample;
mod select;
mod table;
mod text;
mod vectors;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

pub use cell::quoted;
pub use sample::sample;

use super::Files;
use crate::model::{FileInput, InputKind, OpInfo};
use format::Format;

/// Reads each of a case's file inputs whole, except those of which `op` takes only the path.
pub fn files(inputs: &BTreeMap<String, FileInput>, op: &OpInfo) -> Result<Files> {
    let mut files = Files::new();
    let mut key_columns = BTreeMap::new();
    for (name, input) in inputs {
        let info = op.input_named(name);
        let info = info.with_context(|| format!("`{}` has no input `{name}`", op.name))?;
        ensure!(!input.paths.is_empty(), "input `{name}` names no file");
        let file = match info.kind {
            InputKind::Numbers => numbers::read(input)?,
            InputKind::Vectors => vectors::read(input)?,
            InputKind::Edges => edges::read(input)?,
            InputKind::Matrix => matrix_market::read_matrix(input)?,
            InputKind::Text => documents::read(input)?,
            InputKind::Keys => {
                key_columns.insert(name.clone(), keys::read(input)?);
                continue;
            }
            InputKind::Path => continue,
        };
        files.insert(name.clone(), file);
    }
    files.extend(keys::encode(key_columns)?);
    for file in files.values() {
        ensure!(!file.array.is_empty(), "{} has no rows", file.origin);
    }
    Ok(files)
}

/// What was read from one file, or from all of an input's files.
struct Source<Part> {
    parts: Vec<Part>,
    /// The column, if only some of the file was taken; for all files, their names too.
    origin: String,
    file_type: String,
}

/// Reads an input's files in order, and names the file in any error.
fn each_file<Part>(
    input: &FileInput,
    mut read: impl FnMut(&Path, Format) -> Result<Source<Part>>,
) -> Result<Source<Part>> {
    let (mut parts, mut types, mut column) = (Vec::new(), Vec::new(), None);
    for path in &input.paths {
        let source = Format::of(path).and_then(|format| read(path, format));
        let source = source.map_err(|error| anyhow!("{}: {error:#}", path.display()))?;
        parts.extend(source.parts);
        column.get_or_insert(source.origin);
        if !source.file_type.is_empty() && !types.contains(&source.file_type) {
            types.push(source.file_type);
        }
    }
    Ok(Source { parts, origin: origin(input, column), file_type: types.join(", ") })
}

fn origin(input: &FileInput, column: Option<String>) -> String {
    let mut origin = input.paths[0].file_name().unwrap_or_default().display().to_string();
    if let Some(column) = column.filter(|column| !column.is_empty()) {
        origin = format!("{column} of {origin}");
    }
    if input.paths.len() > 1 {
        origin += &format!(" and {} more", input.paths.len() - 1);
    }
    origin
}

/// Refuses to mix, say, dates with text or milliseconds with microseconds. Each unit comes with
/// its column's origin.
fn ensure_one_unit<'a>(mut units: impl Iterator<Item = (Option<&'a str>, &'a str)>) -> Result<()> {
    let Some(first) = units.next() else { return Ok(()) };
    let Some(other) = units.find(|other| other.0 != first.0) else { return Ok(()) };
    let [first, other] = [first, other]
        .map(|(unit, origin)| format!("{} in {origin}", unit.unwrap_or("plain numbers or text")));
    bail!("{first} cannot be compared with {other}; save them as one type")
}

/// The NULL rows of parts laid end to end, from each part's row count and own NULL rows.
fn joined_nulls<'a>(parts: impl Iterator<Item = (usize, &'a [usize])>) -> Vec<usize> {
    let (mut joined, mut start) = (Vec::new(), 0);
    for (rows, nulls) in parts {
        joined.extend(nulls.iter().map(|row| start + row));
        start += rows;
    }
    joined
}
