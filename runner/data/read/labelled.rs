//! A table of named columns: one of numbers, and others of text that label them.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::cell::{self, is_missing_mark, quoted};
use super::format::Format;
use super::numbers::{Parsed, check_points};
use super::select::{Heading, is_named};
use super::table::{self, Cells};
use crate::model::{Columns, FileInput, InputKind};

pub struct Labelled<const LABELS: usize> {
    pub line: usize,
    pub labels: [String; LABELS],
    /// NaN where the cell is empty, or says that there is no finite number.
    pub value: f64,
}

/// Every row, in order. Any other named column is refused, since it may tell the rows apart.
pub fn read<const LABELS: usize>(
    path: &Path,
    labels: [&str; LABELS],
    value: &str,
) -> Result<Vec<Labelled<LABELS>>> {
    let names = [&labels[..], &[value]].concat();
    let wanted = names.join(",");
    ensure!(Format::of(path)? == Format::Text, "it is not a table with the columns {wanted}");
    let choose = |heading: &Heading| {
        let find = |name: &&str| heading.find(name);
        let columns = names.iter().map(find).collect::<Result<_>>();
        let columns = columns.with_context(|| format!("its header must be {wanted}"))?;
        for other in heading.names.iter().filter(|name| !name.is_empty()) {
            let is_wanted = names.iter().any(|name| is_named(other, name));
            ensure!(is_wanted, "column {} would not be read; keep only {wanted}", quoted(other));
        }
        Ok(columns)
    };
    let input = FileInput { columns: Some(Columns::Name(value.into())), ..FileInput::default() };
    let table = table::read_chosen::<Rows<LABELS>>(path, &input, InputKind::Numbers, choose)?;
    check_points(table.separator, table.blocks.iter().map(|block| &block.numbers))?;
    Ok(table.blocks.into_iter().flat_map(|block| block.rows).collect())
}

#[derive(Default)]
struct Rows<const LABELS: usize> {
    rows: Vec<Labelled<LABELS>>,
    /// Those of the row being read.
    labels: Vec<String>,
    /// The values again, to judge their decimal points.
    numbers: Parsed,
}

impl<const LABELS: usize> Cells for Rows<LABELS> {
    fn push(&mut self, cell: &[u8], line: usize) -> Result<()> {
        if self.labels.len() < LABELS {
            let text = str::from_utf8(cell).ok().context("it is not UTF-8; save it as that")?;
            self.labels.push(text.into());
            return Ok(());
        }
        let value = if is_missing_mark(cell) { f64::NAN } else { cell::number(cell)?.to_f64() };
        self.numbers.note_point(cell, line);
        let labels = std::mem::take(&mut self.labels).try_into().expect("the labels are all here");
        self.rows.push(Labelled { line, labels, value });
        Ok(())
    }
}
