//! Rows of cells in text: CSV, TSV and edge lists.

mod dialect;
mod layout;
mod quotes;
mod rows;

use std::iter;
use std::path::Path;

use anyhow::{Context, Result, bail};
use csv::ByteRecord;
use rayon::prelude::*;

use super::Source;
use super::cell::{is_number, quoted, trim};
use super::select::Heading;
use super::text::{Block, Blocks, parse_blocks};
use crate::model::{FileInput, InputKind};
use dialect::Dialect;
use layout::Layout;
use rows::{Row, Rows};

/// Takes the wanted cells of one block, row by row, without their padding.
pub trait Cells: Default + Send {
    fn push(&mut self, cell: &[u8], line: usize) -> Result<()>;
}

pub struct Table<C> {
    pub blocks: Vec<C>,
    /// How many cells were taken from each row.
    pub columns: usize,
    pub separator: u8,
    pub has_header: bool,
    pub last_row: Option<Row>,
    origin: String,
}

impl<C: Send> Table<C> {
    pub fn into_source<Part: Send>(self, part: impl Fn(C) -> Part + Send + Sync) -> Source<Part> {
        let parts = self.blocks.into_par_iter().map(part).collect();
        Source { parts, origin: self.origin, file_type: String::new() }
    }
}

pub fn read<C: Cells>(path: &Path, input: &FileInput, kind: InputKind) -> Result<Table<C>> {
    read_chosen(path, input, kind, |heading| heading.select(input.columns.as_ref(), kind))
}

/// Takes the columns that `choose` gives. Those of `input` only help to find the header.
pub fn read_chosen<C: Cells>(
    path: &Path,
    input: &FileInput,
    kind: InputKind,
    choose: impl FnOnce(&Heading) -> Result<Vec<usize>>,
) -> Result<Table<C>> {
    let mut blocks = Blocks::open(path)?;
    let mut first = blocks.first()?;
    let dialect = Dialect::detect(&mut first, path, input, kind)?;
    let separator = dialect.separator;
    let mut blocks = quotes::whole_records(iter::once(Ok(first)).chain(blocks), &dialect);

    let mut first = blocks.next().context("the file is empty")??;
    dialect.tidy(&mut first);
    let head = Rows::head(&first, separator);
    if dialect.comments
        && input.header == Some(true)
        && let Some(row) = head.first()
        && row.line > 1
        && row.has_number()
    {
        bail!(
            "line {}: `header = true` would skip {}, but a header in a comment is skipped anyway; \
             remove that setting, and start this line with `#` if it is not data",
            row.line,
            row.shown()
        );
    }
    let layout = Layout::detect(&head, input, kind)?;
    first.start_at(layout.first_data_line);
    let heading = Heading { width: layout.width, names: &layout.names };
    let columns = choose(&heading)?;
    if kind == InputKind::Keys {
        layout.check_first_row(&head, columns[0])?;
    }
    let body = Body { heading, columns, separator, kind };

    let parsed = parse_blocks(iter::once(Ok(first)).chain(blocks), |mut block| {
        dialect.tidy(&mut block);
        body.parse::<C>(&block)
    })?;
    let (blocks, last_rows): (Vec<_>, Vec<_>) = parsed.into_iter().unzip();
    let last_row = last_rows.into_iter().flatten().next_back();
    if let Some(row) = &last_row {
        row.check_is_no_footer(layout.width)?;
    }
    let (columns, origin) = (body.columns.len(), body.heading.describe(&body.columns));
    let has_header = !layout.names.is_empty();
    Ok(Table { blocks, columns, separator, has_header, last_row, origin })
}

/// How to read the rows below the header.
struct Body<'a> {
    heading: Heading<'a>,
    columns: Vec<usize>,
    separator: u8,
    kind: InputKind,
}

impl Body<'_> {
    /// The block's cells, and its last row of data.
    fn parse<C: Cells>(&self, block: &Block) -> Result<(C, Option<Row>)> {
        let (mut cells, mut rows) = (C::default(), Rows::new(block, self.separator));
        let (mut record, mut last) = (&mut ByteRecord::new(), &mut ByteRecord::new());
        let (mut last_place, mut after_gap) = (None, false);
        let is_one_column = self.heading.width == 1;
        while let Some((line, blank_lines)) = rows.read(record) {
            after_gap |= blank_lines > 0;
            if is_one_column {
                // That is how databases write a NULL here.
                (line - blank_lines..line)
                    .try_for_each(|line| self.push(&mut cells, b"", 0, line))?;
            } else if record.iter().all(|cell| trim(cell).is_empty()) {
                after_gap = true;
                continue;
            }
            if self.is_repeated_header(record, line)? {
                continue;
            }
            self.check_width(record, line)?;
            for &column in &self.columns {
                self.push(&mut cells, trim(&record[column]), column, line)?;
            }
            last_place = Some((line, std::mem::take(&mut after_gap)));
            (record, last) = (last, record);
        }
        Ok((cells, last_place.map(|(line, after_gap)| Row::new(last, line, after_gap))))
    }

    fn push(&self, cells: &mut impl Cells, cell: &[u8], column: usize, line: usize) -> Result<()> {
        cells.push(cell, line).with_context(|| match self.heading.describe(&[column]) {
            column if column.is_empty() => format!("line {line}"),
            column => format!("line {line}, {column}"),
        })
    }

    fn is_repeated_header(&self, record: &ByteRecord, line: usize) -> Result<bool> {
        let names = self.heading.names;
        let same = |(cell, name): (&[u8], &Vec<u8>)| trim(cell).eq_ignore_ascii_case(name);
        if names.is_empty() || record.len() < names.len() || !record.iter().zip(names).all(same) {
            return Ok(false);
        }
        // A row that equals a header of numbers is more likely data.
        if names.iter().all(|name| name.is_empty() || is_number(name)) {
            return Ok(false);
        }
        if names.len() == 1 && self.kind == InputKind::Keys {
            bail!(
                "line {line}: {} could be a key or the header again; remove the line, or rename \
                 the column",
                quoted(&record[0])
            );
        }
        Ok(true)
    }

    fn check_width(&self, record: &ByteRecord, line: usize) -> Result<()> {
        let (found, width) = (record.len(), self.heading.width);
        let only_trails = || record.iter().skip(width).all(|cell| trim(cell).is_empty());
        if found == width || found > width && only_trails() {
            return Ok(());
        }
        let fix = if found > width {
            "quote text that holds the separator, and write numbers without commas"
        } else {
            "complete the row, or remove it if it is not data"
        };
        let cells = if found == 1 { "cell" } else { "cells" };
        let row = Row::new(record, line, false).shown();
        bail!("line {line}: {row} has {found} {cells}, where the table has {width}; {fix}")
    }
}
