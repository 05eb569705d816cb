//! A Matrix Market file, as a sparse matrix or as a graph.

use std::iter;
use std::path::Path;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use anyhow::{Context, Result, bail, ensure};

use super::cell::{self, Number, quoted};
use super::format::Format;
use super::text::{Block, Blocks, parse_blocks};
use super::{Source, arrays, each_file};
use crate::data::{Array, FileData};
use crate::model::FileInput;

const BANNER: &str = "%%matrixmarket";

pub struct Header {
    pub dimensions: [usize; 2],
    /// If only one triangle is stored: the factor from an entry to its mirror image.
    pub mirror: Option<f32>,
    /// Its last line.
    line: usize,
    entries: usize,
    field: String,
}

pub fn has_banner(text: &[u8]) -> bool {
    words(text).next().is_some_and(|word| word.eq_ignore_ascii_case(BANNER.as_bytes()))
}

/// Every stored entry is an edge from its row to its column.
pub fn read_graph(path: &Path) -> Result<(Source<Array>, Header)> {
    let (source, header) = read(path, |_, [row, column], _, words| {
        words.extend([row, column]);
        Ok(())
    })?;
    let Header { dimensions: [rows, columns], line, .. } = header;
    ensure!(rows == columns, "line {line}: a graph's matrix is square, not {rows} by {columns}");
    Ok((source, header))
}

pub fn read_matrix(input: &FileInput) -> Result<FileData> {
    ensure!(input.paths.len() == 1, "a matrix is one file, not {}", input.paths.len());
    ensure!(input.columns.is_none(), "a Matrix Market file has no columns to choose");
    let (mut dimensions, triangles) = ([0; 2], AtomicU8::new(0));
    let Source { parts, origin, file_type } = each_file(input, |path, format| {
        ensure!(matches!(format, Format::MatrixMarket), "it does not start with `%%MatrixMarket`");
        let (source, header) = read(path, |header, [row, column], value, words| {
            let single = value as f32;
            ensure!(single.is_finite(), "{value:e} is beyond f32");
            words.extend([row, column, single.to_bits()]);
            if let Some(factor) = header.mirror.filter(|_| row != column) {
                let own = 1 << u8::from(row < column);
                if triangles.load(Relaxed) != own {
                    ensure!(
                        triangles.fetch_or(own, Relaxed) | own == own,
                        "a symmetric matrix lists one triangle, and this has entries in both; call it `general`"
                    );
                }
                words.extend([column, row, (factor * single).to_bits()]);
            }
            Ok(())
        })?;
        dimensions = header.dimensions;
        Ok(source)
    })?;
    let words = arrays::join(parts, |word| word.to_f64() as u32);
    Ok(FileData {
        array: words.into_rows(3).into(),
        dimensions,
        origin,
        file_type,
        ..FileData::default()
    })
}

/// `push` adds the words that stand for an entry's place and value.
fn read(
    path: &Path,
    push: impl Fn(&Header, [u32; 2], f64, &mut Vec<u32>) -> Result<()> + Sync,
) -> Result<(Source<Array>, Header)> {
    let mut blocks = Blocks::open(path)?;
    let mut first = blocks.first()?;
    let header = Header::parse(&first)?;
    first.start_at(header.line + 1);
    let parts = parse_blocks(iter::once(Ok(first)).chain(blocks), |block| {
        let (mut words, mut entries) = (Vec::new(), 0);
        for (line, text) in data_lines(&block) {
            let pushed = header
                .entry(text)
                .and_then(|(place, value)| push(&header, place, value, &mut words));
            pushed.with_context(|| format!("line {line}"))?;
            entries += 1;
        }
        Ok((Array::from_slice(&words), entries))
    })?;
    let found: usize = parts.iter().map(|part| part.1).sum();
    ensure!(
        found == header.entries,
        "line {} declares {} entries, but the file has {found}; it is truncated, or was edited \
         without correcting that line",
        header.line,
        header.entries
    );
    let parts = parts.into_iter().map(|part| part.0).collect();
    Ok((Source { parts, origin: String::new(), file_type: header.field.clone() }, header))
}

impl Header {
    fn parse(block: &Block) -> Result<Self> {
        let banner = block.lines().find(|(_, text)| words(text).next().is_some());
        let (line, banner) = banner.unwrap_or_default();
        let (field, mirror) = parse_banner(banner).with_context(|| format!("line {line}"))?;
        let (line, text) = data_lines(block).next().context("the line of sizes is missing")?;
        let sizes: Option<Vec<_>> = words(text).map(count).collect();
        let Some(&[rows, columns, entries]) = sizes.as_deref() else {
            bail!("line {line}: expected rows, columns and entries, not {}", shown(text));
        };
        let is_whole = rows == columns || mirror.is_none();
        ensure!(is_whole, "line {line}: a symmetric matrix is square, not {rows} by {columns}");
        let longest = rows.max(columns);
        ensure!(longest <= 1 << 32, "line {line}: {longest} vertices need ids beyond 32 bits");
        Ok(Self { dimensions: [rows, columns], mirror, line, entries, field })
    }

    /// Its row and column, from 0, and its value.
    fn entry(&self, text: &[u8]) -> Result<([u32; 2], f64)> {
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
        let value = value.map(cell::number).transpose()?.map_or(1.0, Number::to_f64);
        Ok(([index(row, self.dimensions[0])?, index(column, self.dimensions[1])?], value))
    }
}

fn index(word: &[u8], most: usize) -> Result<u32> {
    match count(word) {
        Some(index) if (1..=most).contains(&index) => Ok((index - 1) as u32),
        _ => bail!("{} is not an index from 1 to {most}", quoted(word)),
    }
}

/// The type of the values, and [`Header::mirror`].
fn parse_banner(text: &[u8]) -> Result<(String, Option<f32>)> {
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
    let factor = if symmetry == "symmetric" { 1.0 } else { -1.0 };
    Ok((field.into(), (symmetry != "general").then_some(factor)))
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
