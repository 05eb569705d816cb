//! Which of a file's columns an input takes.

use anyhow::{Result, bail, ensure};

use super::cell::quoted;
use crate::model::{Columns, InputKind};

/// What edge lists call their two ends.
const ENDS: [[&str; 2]; 5] =
    [["source", "target"], ["src", "dst"], ["from", "to"], ["source", "destination"], ["u", "v"]];

/// A file's columns.
pub struct Heading<'a> {
    pub width: usize,
    /// Empty if the file has no header.
    pub names: &'a [Vec<u8>],
}

impl Heading<'_> {
    pub fn select(&self, wanted: Option<&Columns>, kind: InputKind) -> Result<Vec<usize>> {
        let columns = match wanted {
            Some(Columns::Name(name)) => vec![self.find(name)?],
            Some(&Columns::Index(index)) => {
                ensure!(index < self.width, "there is no column {index}; {}", self.listing());
                vec![index]
            }
            Some(&Columns::Range([start, end])) => {
                ensure!(
                    start < end && end <= self.width,
                    "`columns = [{start}, {end}]` must run from the first column wanted to one \
                     past the last; {}",
                    self.listing()
                );
                (start..end).collect()
            }
            None => self.implied(kind)?,
        };
        match (kind, columns.len()) {
            (InputKind::Vectors, _) | (InputKind::Edges, 2) => Ok(columns),
            (InputKind::Edges, _) => bail!("edges take two columns, such as `columns = [0, 2]`"),
            (_, 1) => Ok(columns),
            _ => bail!("choose one column with `column`; {}", self.listing()),
        }
    }

    fn implied(&self, kind: InputKind) -> Result<Vec<usize>> {
        let first = self.names.first().map(|name| fold(name));
        match kind {
            InputKind::Edges => {
                let named =
                    |[from, to]: &[&str; 2]| Some([self.find(from).ok()?, self.find(to).ok()?]);
                if let Some(ends) = ENDS.iter().find_map(named) {
                    return Ok(ends.into());
                }
                let other = ["", "id", "index", "weight", "edge", "edge_id"];
                let leads = first.is_none_or(|name| !other.contains(&name.as_str()));
                ensure!(
                    self.width == 2 || self.width == 3 && leads,
                    "an edge needs a source and a target: say where they are, as in \
                     `columns = [0, 2]`; {}",
                    self.listing()
                );
                Ok(vec![0, 1])
            }
            InputKind::Vectors
                if first.is_some_and(|name| ["", "id", "index"].contains(&&*name)) =>
            {
                bail!(
                    "column 0 looks like a row id; say `columns = [1, {}]` to skip it",
                    self.width
                )
            }
            _ => Ok((0..self.width).collect()),
        }
    }

    /// The column of exactly that name, else the one that differs only in case and padding.
    pub fn find(&self, name: &str) -> Result<usize> {
        let matching = |matches: &dyn Fn(&[u8]) -> bool| -> Vec<usize> {
            (0..self.names.len()).filter(|&column| matches(&self.names[column])).collect()
        };
        let mut found = matching(&|other| other == name.as_bytes());
        if found.is_empty() {
            found = matching(&|other| is_named(other, name));
        }
        match found[..] {
            [column] => Ok(column),
            [] => bail!("there is no column `{name}`; {}", self.listing()),
            [first, second, ..] => bail!(
                "columns {first} and {second} are both named `{name}`; choose one by its number"
            ),
        }
    }

    fn listing(&self) -> String {
        const SHOWN: usize = 20;
        let names: Vec<_> = self.names.iter().take(SHOWN).map(|name| quoted(name)).collect();
        let more = if self.names.len() > SHOWN { ", …" } else { "" };
        match self.width {
            _ if !names.is_empty() => format!("the columns are {}{more}", names.join(", ")),
            1 => "the file has one column, without a name".into(),
            width => format!("the file has {width} columns, without names and counted from 0"),
        }
    }

    /// ``column `count` ``, or nothing for a whole file.
    pub fn describe(&self, columns: &[usize]) -> String {
        match *columns {
            [column] if !self.names.is_empty() => format!("column {}", quoted(&self.names[column])),
            _ if columns.len() == self.width => String::new(),
            [column] => format!("column {column}"),
            [first, .., last] => format!("columns {first} to {last}"),
            [] => String::new(),
        }
    }
}

pub fn is_named(cell: &[u8], name: &str) -> bool {
    fold(cell) == fold(name.as_bytes())
}

/// NumPy starts a header with `#`.
fn fold(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    let words = name.trim_start_matches('#').trim_matches('"').split_whitespace();
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}
