//! A Matrix Market file as a graph: every stored entry is an edge from its row to its column.

use std::iter;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::Source;
use super::cell::{self, Number, quoted};
use super::text::{Block, Blocks, parse_blocks};
use crate::data::Array;

const BANNER: &str = "%%matrixmarket";

pub struct Header {
    pub vertices: usize,
    pub symmetric: bool,
    entries: usize,
    field: String,
}

pub fn has_banner(text: &[u8]) -> bool {
    words(text).next().is_some_and(|word| word.eq_ignore_ascii_case(BANNER.as_bytes()))
}

pub fn read(path: &Path) -> Result<(Source<Array>, Header)> {
    let mut blocks = Blocks::open(path)?;
    let mut first = blocks.first()?;
    let (header, last_line) = Header::parse(&first)?;
    first.start_at(last_line + 1);
    let parts = parse_blocks(iter::once(Ok(first)).chain(blocks), |block| header.edges(&block))?;
    let found = parts.iter().map(Array::len).sum::<usize>() / 2;
    ensure!(
        found == header.entries,
        "line {last_line} declares {} entries, but the file has {found}; it is truncated, or was \
         edited without correcting that line",
        header.entries
    );
    Ok((Source { parts, origin: String::new(), file_type: header.field.clone() }, header))
}

impl Header {
    /// The header, and its last line.
    fn parse(block: &Block) -> Result<(Self, usize)> {
        let banner = block.lines().find(|(_, text)| words(text).next().is_some());
        let (line, banner) = banner.unwrap_or_default();
        let (field, symmetric) = parse_banner(banner).with_context(|| format!("line {line}"))?;
        let (line, text) = data_lines(block).next().context("the line of sizes is missing")?;
        let sizes: Option<Vec<_>> = words(text).map(count).collect();
        let Some(&[rows, columns, entries]) = sizes.as_deref() else {
            bail!("line {line}: expected rows, columns and entries, not {}", shown(text));
        };
        ensure!(
            rows == columns,
            "line {line}: a graph's matrix is square, not {rows} by {columns}"
        );
        ensure!(rows <= 1 << 32, "line {line}: {rows} vertices need ids beyond 32 bits");
        Ok((Self { vertices: rows, symmetric, entries, field }, line))
    }

    fn edges(&self, block: &Block) -> Result<Array> {
        let mut ids = Vec::new();
        for (line, text) in data_lines(block) {
            ids.extend(self.edge(text).with_context(|| format!("line {line}"))?);
        }
        Ok(Array::from_slice(&ids))
    }

    fn edge(&self, text: &[u8]) -> Result<[u32; 2]> {
        let has_value = self.field != "pattern";
        let mut words = words(text);
        let (row, column, value) = (words.next(), words.next(), words.next());
        let (Some(row), Some(column), true, None) =
            (row, column, value.is_some() == has_value, words.next())
        else {
            let expected =
                if has_value { "a row, a column and a value" } else { "a row and a column" };
            bail!("an entry of a `{}` matrix is {expected}, not {}", self.field, shown(text));
        };
        value.map(cell::number).transpose()?;
        Ok([self.vertex(row)?, self.vertex(column)?])
    }

    fn vertex(&self, word: &[u8]) -> Result<u32> {
        match count(word) {
            Some(index) if (1..=self.vertices).contains(&index) => Ok((index - 1) as u32),
            _ => bail!("{} is not an index from 1 to {}", quoted(word), self.vertices),
        }
    }
}

/// The type of the values, and whether only one triangle is stored.
fn parse_banner(text: &[u8]) -> Result<(String, bool)> {
    let banner = String::from_utf8_lossy(text).to_lowercase();
    let words: Vec<_> = banner.split_whitespace().collect();
    let [BANNER, "matrix", layout, field, symmetry] = words[..] else {
        bail!("expected `%%MatrixMarket matrix coordinate FIELD SYMMETRY`, not {}", shown(text));
    };
    let supported: [(&str, &[&str]); 3] = [
        (layout, &["coordinate"]),
        (field, &["pattern", "real", "integer"]),
        (symmetry, &["general", "symmetric", "skew-symmetric"]),
    ];
    for (word, choices) in supported {
        let name = quoted(word.as_bytes());
        ensure!(choices.contains(&word), "{name} is not supported, only {}", choices.join(", "));
    }
    Ok((field.into(), symmetry != "general"))
}

fn data_lines(block: &Block) -> impl Iterator<Item = (usize, &[u8])> {
    block.lines().filter(|(_, text)| !matches!(text.trim_ascii_start(), [] | [b'%', ..]))
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

fn count(word: &[u8]) -> Option<usize> {
    match cell::parse(word)? {
        Number::Whole(value) => value.try_into().ok(),
        Number::Real(_) => None,
    }
}

fn shown(line: &[u8]) -> String {
    quoted(line.trim_ascii())
}
