//! A block's records, with the lines they are on.

use anyhow::{Error, Result, anyhow, bail};
use csv::{ByteRecord, Reader, ReaderBuilder, Terminator};

use crate::data::read::cell::{is_number, quoted, trim};
use crate::data::read::text::Block;

/// How many rows show a table's separator, width and header.
const HEAD_ROWS: usize = 200;

pub struct Rows<'a> {
    block: &'a Block,
    reader: Reader<&'a [u8]>,
}

impl<'a> Rows<'a> {
    pub fn new(block: &'a Block, separator: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true);
        builder.delimiter(separator).terminator(Terminator::Any(b'\n'));
        Self { block, reader: builder.from_reader(&block.bytes) }
    }

    /// Fills `record`. Returns its line, and how many empty lines are just above it.
    #[inline]
    pub fn read(&mut self, record: &mut ByteRecord) -> Option<(usize, usize)> {
        let position = self.reader.position();
        let ahead = &self.block.bytes[position.byte() as usize..];
        let blank_lines = ahead.iter().take_while(|&&byte| byte == b'\n').count();
        let line = self.block.first_line + position.line() as usize - 1 + blank_lines;
        let found = self.reader.read_byte_record(record).expect("any bytes in memory are records");
        found.then_some((line, blank_lines))
    }

    /// The first rows that are not blank.
    pub fn head(block: &Block, separator: u8) -> Vec<Row> {
        let (mut rows, mut record) = (Rows::new(block, separator), ByteRecord::new());
        let all = std::iter::from_fn(|| {
            let (line, blank_lines) = rows.read(&mut record)?;
            Some(Row::new(&record, line, blank_lines > 0))
        });
        all.filter(|row| row.filled() > 0).take(HEAD_ROWS).collect()
    }
}

/// One of the few rows that are looked at as a whole.
pub struct Row {
    pub line: usize,
    pub next_line: usize,
    pub cells: Vec<Vec<u8>>,
    pub after_gap: bool,
}

impl Row {
    pub fn new(record: &ByteRecord, line: usize, after_gap: bool) -> Self {
        let inner_breaks = record.as_slice().iter().filter(|&&byte| byte == b'\n').count();
        let cells = record.iter().map(|cell| trim(cell).to_vec()).collect();
        Self { line, next_line: line + inner_breaks + 1, cells, after_gap }
    }

    /// Its width without trailing empty cells.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).map_or(&[], Vec::as_slice)
    }

    pub fn starts_empty(&self) -> bool {
        self.cell(0).is_empty()
    }

    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| is_number(cell))
    }

    pub fn shown(&self) -> String {
        quoted(&self.cells.join(&b", "[..]))
    }

    /// For a table's last row.
    pub fn check_is_no_footer(&self, width: usize) -> Result<()> {
        const TOTALS: [&str; 5] = ["total", "totals", "grand total", "subtotal", "sum"];
        let label = self.cells.iter().find(|cell| !cell.is_empty());
        let label = String::from_utf8_lossy(label.map_or(&[], Vec::as_slice)).to_lowercase();
        if width > 1 && TOTALS.contains(&label.trim_end_matches(':')) {
            return Err(self.totals_error("is labelled as a total"));
        }
        if width > 1 && self.filled() == 1 && self.after_gap && !self.has_number() {
            bail!(
                "line {}: {} looks like a note below the table; remove it or, if it is data, the \
                 blank row above it",
                self.line,
                self.shown()
            );
        }
        Ok(())
    }

    pub fn totals_error(&self, sign: &str) -> Error {
        let (line, row) = (self.line, self.shown());
        anyhow!("line {line}: {row} {sign}; remove this totals row or, if it is data, move it up")
    }
}

/// The most common number of cells, the greater of equals, and how many rows have it.
pub fn usual_width(rows: &[Row]) -> (usize, usize) {
    let count = |width| rows.iter().filter(|row| row.cells.len() == width).count();
    let widths = rows.iter().map(|row| (count(row.cells.len()), row.cells.len()));
    widths.max().map_or((0, 0), |(count, width)| (width, count))
}
