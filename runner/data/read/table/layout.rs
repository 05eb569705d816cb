//! Where a table's header and data start. A row is skipped only if it cannot be data.

use anyhow::{Context, Result, bail, ensure};

use super::rows::{Row, usual_width};
use crate::data::read::cell::{self, Number, is_missing_mark, is_number};
use crate::data::read::select::is_named;
use crate::model::{Columns, FileInput, InputKind};

pub struct Layout {
    pub width: usize,
    /// Empty if there is no header.
    pub names: Vec<Vec<u8>>,
    pub first_data_line: usize,
}

impl Layout {
    pub fn detect(head: &[Row], input: &FileInput, kind: InputKind) -> Result<Self> {
        let widest = head.iter().map(Row::filled).max().context("the file has no rows")?;
        let width = usual_width(head).0.min(widest);
        if let Some(Columns::Name(name)) = &input.columns {
            ensure!(
                input.header != Some(false),
                "with `header = false`, give `column` as a number"
            );
            // If the name is nowhere, the likeliest header lets the error list the real ones.
            let likeliest = || head.iter().find(|row| row.filled() >= width).unwrap_or(&head[0]);
            return Ok(Self::under(named_header(head, name, width).unwrap_or_else(likeliest)));
        }

        let comments = (0..head.len() - 1).take_while(|&at| {
            let (row, next) = (&head[at], &head[at + 1]);
            // NumPy writes its header as a comment.
            let is_header =
                row.filled() == width && next.has_number() && input.header != Some(false);
            is_comment(row) && !is_header
        });
        let head = &head[comments.count()..];
        let first_full = head.iter().position(|row| row.filled() >= width).unwrap_or(0);
        // Short rows are titles only above a row of nothing but names.
        let titles = match head.iter().position(Row::has_number) {
            Some(data @ 2..)
                if width == 1 && head[data - 1].after_gap && kind != InputKind::Keys =>
            {
                data - 1
            }
            _ if head[first_full].has_number() => 0,
            _ => first_full,
        };
        let (first, below) = (&head[titles], &head[titles + 1..]);
        match input.header.or_else(|| is_header(first, below, input, kind)) {
            Some(true) if first.filled() < width => {
                ensure!(
                    input.header.is_some(),
                    "line {}: {} does not name all {width} columns; remove it, or skip it with \
                     `header = true`",
                    first.line,
                    first.shown()
                );
                Ok(Self { width, names: Vec::new(), first_data_line: first.next_line })
            }
            Some(true) => Ok(Self::under(first)),
            Some(false) => Ok(Self { width, names: Vec::new(), first_data_line: head[0].line }),
            None => bail!(
                "line {}: {} could be a header or data; say `header = true` or `header = false`",
                first.line,
                first.shown()
            ),
        }
    }

    /// Nothing in a key column shows that a row of units, or a second row of names, is not data.
    pub fn check_first_row(&self, head: &[Row], key_column: usize) -> Result<()> {
        let data = &head[head.partition_point(|row| row.line < self.first_data_line)..];
        let [first, below @ ..] = data else { return Ok(()) };
        let holds_numbers = |&column: &usize| {
            column != key_column && below.iter().all(|row| is_number(row.cell(column)))
        };
        let tops: Vec<_> = (0..self.width).filter(holds_numbers).map(|at| first.cell(at)).collect();
        let is_label =
            |cell: &&[u8]| !is_missing_mark(cell) || !cell.is_empty() && first.starts_empty();
        ensure!(
            below.len() < 2 || first.has_number() || !tops.iter().any(is_label),
            "line {}: {} looks like a second row of the header; remove it or, if it is data, move \
             it down",
            first.line,
            first.shown()
        );
        Ok(())
    }

    fn under(header: &Row) -> Self {
        let names = header.cells[..header.filled()].to_vec();
        Self { width: names.len(), names, first_data_line: header.next_line }
    }
}

fn is_comment(row: &Row) -> bool {
    row.cell(0) == b"#" && row.filled() == 1 || row.cell(0).starts_with(b"# ")
}

/// The first row with that name, if only titles are above it.
fn named_header<'a>(head: &'a [Row], name: &str, width: usize) -> Option<&'a Row> {
    let has_name = |row: &Row| row.cells.iter().any(|cell| is_named(cell, name));
    let at = head.iter().position(|row| has_name(row) && (width == 1 || row.cells.len() > 1))?;
    let header = &head[at];
    let tops_numbers = head.get(at + 1).is_some_and(Row::has_number) && !header.has_number();
    let is_title = |row: &Row| {
        let stands_apart = header.after_gap || tops_numbers && !row.has_number();
        is_comment(row) || row.filled() < header.filled() || stands_apart
    };
    head[..at].iter().all(is_title).then_some(header)
}

/// Judges by the columns of numbers: names above them make a header, and numbers make data.
fn is_header(first: &Row, below: &[Row], input: &FileInput, kind: InputKind) -> Option<bool> {
    let must_be_numbers = |column: usize| match input.columns {
        _ if kind == InputKind::Keys => false,
        Some(Columns::Index(index)) => column == index,
        Some(Columns::Range([start, end])) => (start..end).contains(&column),
        _ => kind != InputKind::Edges || column < 2,
    };
    let holds_numbers = |column: usize| {
        let cells = below.iter().map(|row| row.cell(column));
        let is_value = |cell: &&[u8]| !is_missing_mark(cell) && *cell != first.cell(column);
        let mut cells = cells.filter(is_value).peekable();
        let tops_itself = is_number(first.cell(column));
        (cells.peek().is_some() || tops_itself) && cells.all(is_number)
    };
    let columns = (0..first.cells.len()).filter(|&at| must_be_numbers(at) || holds_numbers(at));
    let tops: Vec<_> = columns.map(|column| first.cell(column)).collect();
    let any_name = tops.iter().any(|cell| is_name(cell));
    let any_number = tops.iter().any(|cell| is_number(cell));
    match (any_name, any_number) {
        (true, false) => Some(true),
        (false, true) if kind == InputKind::Edges || !could_label_columns(first, below) => {
            Some(false)
        }
        _ => None,
    }
}

fn is_name(cell: &[u8]) -> bool {
    let first = String::from_utf8_lossy(cell).chars().find(|c| !"#_ ".contains(*c));
    first.is_some_and(char::is_alphabetic) && !is_missing_mark(cell)
}

/// Whether the row has the numbers that people head columns with, and the next row does not:
/// years, or 0, 1, 2… as pandas writes them.
fn could_label_columns(first: &Row, below: &[Row]) -> bool {
    let labels = |row: &Row| {
        let numbers = row.cells.iter().filter(|cell| is_number(cell));
        let label = |cell: &Vec<u8>| match cell::parse(cell) {
            Some(Number::Whole(value)) if cell::is_digits(cell) => Some(value),
            _ => None,
        };
        numbers.map(label).collect::<Option<Vec<_>>>().unwrap_or_default()
    };
    let counts_up =
        |labels: &[i64]| labels.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
    let are_years = |labels: &[i64]| labels.iter().all(|year| (1900..=2100).contains(year));
    let Some(next) = below.first().map(labels) else { return false };
    let differs = |test: &dyn Fn(&[i64]) -> bool| next.is_empty() || !test(&next);
    match labels(first)[..] {
        [] => false,
        [0] => below.iter().all(|row| labels(row).is_empty()),
        ref top @ ([0, ..] | [1, _, _, _, ..]) => counts_up(top) && differs(&counts_up),
        ref top => first.filled() > 1 && are_years(top) && differs(&are_years),
    }
}
