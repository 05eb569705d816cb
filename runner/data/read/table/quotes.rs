//! Checks quoting, which the csv crate does not: it lets a stray quote swallow the rows below.

use std::iter;

use anyhow::{Result, bail};

use super::dialect::Dialect;
use crate::data::read::text::Block;

/// Joins blocks wherever a quoted cell runs from one into the next.
pub fn whole_records(
    mut blocks: impl Iterator<Item = Result<Block>> + Send,
    dialect: &Dialect,
) -> impl Iterator<Item = Result<Block>> + Send {
    iter::from_fn(move || {
        let block = blocks.next()?;
        Some(block.and_then(|block| close_quotes(block, &mut blocks, dialect)))
    })
}

fn close_quotes(
    mut block: Block,
    following: &mut impl Iterator<Item = Result<Block>>,
    dialect: &Dialect,
) -> Result<Block> {
    if !block.bytes.contains(&b'"') {
        return Ok(block);
    }
    // Comments may hold any quotes.
    dialect.tidy(&mut block);
    let ends_cell = |byte: u8| byte == dialect.separator || byte == b'\n';
    let is_padding = |byte: &&u8| matches!(byte, b' ' | b'\t') && !ends_cell(**byte);
    let mut at = 0;
    while let Some(quote) = next_quote(&block, at) {
        at = quote + 1;
        let start = quote - block.bytes[..quote].iter().rev().take_while(is_padding).count();
        if start > 0 && !ends_cell(block.bytes[start - 1]) {
            continue;
        }
        // The parser sees a quote only as a cell's first byte, so the padding moves inside.
        block.bytes.swap(start, quote);
        at = closing_quote(&mut block, quote, following)? + 1;
        if block.bytes[at..]
            .iter()
            .find(|byte| !is_padding(byte))
            .is_some_and(|&byte| !ends_cell(byte))
        {
            bail!(
                "line {}: a quote opens a cell, but text follows the next quote, on line {}; \
                 close the cell, and double any quote inside it",
                block.line_at(quote),
                block.line_at(at)
            );
        }
    }
    Ok(block)
}

fn closing_quote(
    block: &mut Block,
    opening: usize,
    following: &mut impl Iterator<Item = Result<Block>>,
) -> Result<usize> {
    let mut at = opening + 1;
    loop {
        match next_quote(block, at) {
            Some(quote) if block.bytes.get(quote + 1) == Some(&b'"') => at = quote + 2,
            Some(quote) => return Ok(quote),
            None => {
                let Some(next) = following.next() else {
                    let line = block.line_at(opening);
                    bail!("line {line}: a quote is never closed; close it or remove it");
                };
                at = block.bytes.len();
                block.bytes.extend(next?.bytes);
            }
        }
    }
}

fn next_quote(block: &Block, from: usize) -> Option<usize> {
    block.bytes[from..].iter().position(|&byte| byte == b'"').map(|offset| from + offset)
}
