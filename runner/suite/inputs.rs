//! `inputs.NAME`: which files, and which of their columns.

use std::path::{self, Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::fault::{Faults, Parsed};
use super::node::{self, Entry, Node, Place, Value};
use super::param;
use crate::model::{Columns, FileInput};

pub const EXAMPLE: &str = r#"inputs.NAME = { file = "data.csv", column = "price" }"#;

/// An input whose files have not been looked for yet.
pub struct Input {
    place: Place,
    file: Option<Node>,
    columns: Option<Columns>,
    header: Option<bool>,
    /// One of its keys was at fault, and may have been meant as `file`.
    broken: bool,
}

impl Input {
    pub fn new(place: &Place) -> Self {
        Self { place: place.clone(), file: None, columns: None, header: None, broken: false }
    }

    /// Takes the keys of `entry`'s table, and keeps the rest as they were.
    pub fn update(&mut self, entry: &Entry, faults: &mut Faults) {
        let Some(table) = faults.keep(entry.node.table(EXAMPLE)) else {
            self.broken = true;
            return;
        };
        let within = format!("input `{}`", entry.key);
        self.broken |=
            faults.unknown_keys(table, &["file", "column", "columns", "header"], &within);
        if let (Some(_), Some(range)) = (node::get(table, "column"), node::get(table, "columns")) {
            let fault = range.place.fault(format!("{within} has both `column` and `columns`"));
            faults.add(fault.label("keep one of them"));
        }
        for Entry { key, node, .. } in table {
            match key.as_str() {
                "file" => self.file = Some(node.clone()),
                "column" => self.columns = faults.keep(column(node)),
                "columns" => self.columns = faults.keep(column_range(node)),
                "header" => self.header = faults.keep(param::flag(node)),
                _ => {}
            }
        }
    }

    pub fn resolve(&self, name: &str, faults: &mut Faults) -> Option<FileInput> {
        if self.file.is_none() && !self.broken {
            let fault = self.place.fault(format!("input `{name}` has no `file`"));
            faults.add(fault.note(format!("for example: {EXAMPLE}")));
        }
        let paths = faults.keep(find_files(self.file.as_ref()?))?;
        Some(FileInput { paths, columns: self.columns.clone(), header: self.header })
    }
}

fn column(node: &Node) -> Parsed<Columns> {
    match &node.value {
        Value::Text(name) => Ok(Columns::Name(name.clone())),
        Value::Number(_) => Ok(Columns::Index(param::count("column", node, 0)? as usize)),
        _ => Err(node.expected("a column's name or number").note("a range goes in `columns`")),
    }
}

fn column_range(node: &Node) -> Parsed<Columns> {
    if let [first, end] = node.items("columns")? {
        let range = [param::count("column", first, 0)?, param::count("column", end, 0)?];
        if range[0] < range[1] {
            return Ok(Columns::Range(range.map(|index| index as usize)));
        }
    }
    Err(node.expected("a range of columns").note("[0, 128] is columns 0 to 127"))
}

/// The absolute paths that `node` names, sorted.
pub fn find_files(node: &Node) -> Parsed<Vec<PathBuf>> {
    let file = node.text("a path")?;
    let fault = |cause: String| node.place.fault(format!("cannot use `{file}`: {cause}"));
    let folder = path::absolute(Path::new(".").join(&node.place.source.folder))
        .map_err(|error| fault(error.to_string()))?;
    let Some(folder_name) = folder.to_str() else {
        return Err(fault(format!("the name of {} is not UTF-8", folder.display())));
    };
    // A file that is really called `a[1].csv` is not a pattern.
    let literal: PathBuf = folder.join(file).components().collect();
    if literal.is_file() {
        return Ok(vec![literal]);
    }
    if literal.is_dir() {
        return Err(fault("it is a folder".into()).note("name its files with a glob: data/*.csv"));
    }
    let pattern = Path::new(&Pattern::escape(folder_name)).join(file);
    let paths = expand(&pattern.to_string_lossy()).map_err(|error| fault(error.to_string()))?;
    if paths.is_empty() {
        let fault = node.place.fault(format!("no file matches `{file}`"));
        return Err(fault.note(format!("looked for {}", literal.display())));
    }
    Ok(paths)
}

fn expand(pattern: &str) -> anyhow::Result<Vec<PathBuf>> {
    // As in a shell, `*` passes over hidden files, such as the `._data.csv` that macOS leaves.
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let mut paths = glob::glob_with(pattern, options)?.collect::<Result<Vec<_>, _>>()?;
    paths.retain(|path| !path.is_dir());
    paths.sort();
    Ok(paths)
}
