//! Text files as documents: a line each, or a record each in the format of the Cranfield collection.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::text::Blocks;
use crate::data::{Array, FileData};
use crate::model::FileInput;

pub fn read(input: &FileInput) -> Result<FileData> {
    ensure!(input.columns.is_none(), "text has no columns to choose");
    let mut text = String::new();
    for path in &input.paths {
        append(path, &mut text).with_context(|| path.display().to_string())?;
    }
    Ok(FileData {
        array: Array::from_slice(text.as_bytes()).into(),
        origin: super::origin(input, None),
        file_type: "text".into(),
        ..FileData::default()
    })
}

fn append(path: &Path, text: &mut String) -> Result<()> {
    let (mut has_records, mut in_body) = (None, false);
    for block in Blocks::open(path)? {
        for (number, line) in block?.lines() {
            let line = str::from_utf8(line).ok().filter(|line| !line.contains('\0'));
            let line = line
                .with_context(|| format!("line {number} is not UTF-8 text; save it as that"))?
                .trim();
            if line.is_empty() {
                continue;
            }
            let starts_record =
                line.strip_prefix(".I ").is_some_and(|id| id.trim().parse::<u64>().is_ok());
            if starts_record || !*has_records.get_or_insert(false) {
                text.push('\n');
            }
            if starts_record && *has_records.get_or_insert(true)
                || matches!(line.as_bytes(), [b'.', b'A'..=b'Z']) && has_records == Some(true)
            {
                in_body = line == ".W";
            } else if in_body || has_records == Some(false) {
                // A document's words go before the line break that ends it.
                text.pop();
                push_words(line, text);
                text.push_str(" \n");
            }
        }
    }
    Ok(())
}

fn push_words(line: &str, text: &mut String) {
    let letters = line.chars().flat_map(char::to_lowercase);
    text.extend(letters.map(|letter| if is_in_word(letter) { letter } else { ' ' }));
}

/// Letters, digits, and the marks that combine with them.
fn is_in_word(letter: char) -> bool {
    letter != '_' && unicode_ident::is_xid_continue(letter)
}
