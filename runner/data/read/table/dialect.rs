//! What separates a table's cells.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Result, bail};

use super::rows::{Rows, usual_width};
use crate::data::read::cell::quoted;
use crate::data::read::format::extension;
use crate::data::read::select::is_named;
use crate::data::read::text::Block;
use crate::model::{Columns, FileInput, InputKind};

const SEPARATORS: [u8; 4] = *b",\t;|";

pub struct Dialect {
    pub separator: u8,
    /// Any run of spaces and tabs separates cells.
    spaced: bool,
    /// `#` and `%` start comments on any line.
    pub comments: bool,
}

impl Dialect {
    /// Looks at the first block, and drops a spreadsheet's `sep=` line from it.
    pub fn detect(
        first: &mut Block,
        path: &Path,
        input: &FileInput,
        kind: InputKind,
    ) -> Result<Self> {
        let comments = kind == InputKind::Edges;
        let mut dialect = Self { separator: b',', spaced: false, comments };
        if let Some(separator) = declared_separator(first) {
            first.start_at(2);
            return Ok(Self { separator, ..dialect });
        }
        dialect.tidy(first);
        let usual = if matches!(&*extension(path), "tsv" | "tab") { b'\t' } else { b',' };
        let found = best_separator(first, input, usual)?;
        // Only where every cell is a number can a space not be part of one.
        dialect.spaced = match kind {
            InputKind::Edges => found.is_none_or(|found| found == b'\t' && !has_spaced_name(first)),
            InputKind::Vectors => found.is_none(),
            _ => false,
        };
        dialect.comments |= dialect.spaced;
        dialect.separator = if dialect.spaced { b'\t' } else { found.unwrap_or(usual) };
        Ok(dialect)
    }

    /// Empties comments, and turns runs of spaces into one separator. Lines keep their numbers.
    pub fn tidy(&self, block: &mut Block) {
        if !self.comments {
            return;
        }
        let (mut previous, mut in_comment) = (b'\n', false);
        block.bytes.retain_mut(|byte| {
            let is_gap = self.spaced && matches!(byte, b' ' | b'\t');
            let after_gap = matches!(previous, b'\n' | b' ' | b'\t');
            in_comment |= after_gap && matches!(byte, b'#' | b'%');
            in_comment &= *byte != b'\n';
            if in_comment || is_gap && after_gap {
                return false;
            }
            if is_gap {
                *byte = b'\t';
            }
            previous = *byte;
            true
        });
    }
}

/// Whether the first row is a header such as `From node<TAB>To node`.
fn has_spaced_name(block: &Block) -> bool {
    let head = Rows::head(block, b'\t');
    head.first().is_some_and(|row| !row.has_number() && row.cells.concat().contains(&b' '))
}

fn declared_separator(block: &Block) -> Option<u8> {
    let (_, line) = block.lines().next()?;
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    let (key, rest) = line.split_at_checked(4)?;
    let (&separator, rest) = rest.split_first()?;
    let only_padding = rest.iter().all(|&byte| byte == separator || b"\" \n".contains(&byte));
    let is_mark =
        separator.is_ascii_punctuation() && separator != b'"' || b" \t".contains(&separator);
    (key.eq_ignore_ascii_case(b"sep=") && is_mark && only_padding).then_some(separator)
}

/// The separator that shows the wanted name, then makes columns, then makes the most rows agree.
fn best_separator(block: &Block, input: &FileInput, usual: u8) -> Result<Option<u8>> {
    let mut ranked = SEPARATORS.map(|separator| {
        let head = Rows::head(block, separator);
        let (width, agreeing) = usual_width(&head);
        let shows_name = matches!(&input.columns, Some(Columns::Name(name)) if head.iter().any(|row| {
            (row.cells.len() > 1) == (width > 1) && row.cells.iter().any(|cell| is_named(cell, name))
        }));
        ((shows_name, width > 1, agreeing), separator)
    });
    ranked.sort_by_key(|&(rank, separator)| (Reverse(rank), separator != usual));
    let [(rank, best), (next_rank, next), ..] = ranked;
    let (shows_name, makes_columns, _) = rank;
    if makes_columns && rank == next_rank && !(best == usual && best == b'\t') {
        let (best, next) = (quoted(&[best]), quoted(&[next]));
        bail!(
            "both {best} and {next} could separate its cells; add a first line that says which, \
             such as `sep=;`"
        );
    }

    // Under a lone name, the separator is whichever one leaves the values whole.
    let is_lone_name = shows_name && best != usual;
    Ok((makes_columns || is_lone_name).then_some(best))
}
