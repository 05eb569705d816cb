//! A text file as a stream of blocks of whole lines, which threads parse side by side.

use std::fs::File;
use std::io::Read;
use std::mem;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use rayon::prelude::*;

const BLOCK_BYTES: usize = 256 << 10;

/// Whole lines, each ending in `\n` whatever it ended in. The last is not blank.
pub struct Block {
    /// Counted from 1.
    pub first_line: usize,
    pub bytes: Vec<u8>,
}

impl Block {
    pub fn lines(&self) -> impl Iterator<Item = (usize, &[u8])> {
        (self.first_line..).zip(self.bytes.split_inclusive(|&byte| byte == b'\n'))
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.first_line + count_lines(&self.bytes[..offset])
    }

    /// Drops the lines above `line`.
    pub fn start_at(&mut self, line: usize) {
        let above = self.lines().take_while(|(number, _)| *number < line);
        let bytes: usize = above.map(|(_, text)| text.len()).sum();
        self.bytes.drain(..bytes);
        self.first_line = line;
    }
}

pub struct Blocks {
    reader: DecodeReaderBytes<File, Vec<u8>>,
    unfinished: Vec<u8>,
    next_line: usize,
}

impl Blocks {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let reader =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        Ok(Self { reader, unfinished: Vec::new(), next_line: 1 })
    }

    pub fn first(&mut self) -> Result<Block> {
        self.read()?.context("the file is empty")
    }

    fn read(&mut self) -> Result<Option<Block>> {
        let mut bytes = mem::take(&mut self.unfinished);
        loop {
            // Doubling keeps the search for a line's end linear, however long the line is.
            let wanted = BLOCK_BYTES.max(bytes.len());
            bytes.reserve(wanted);
            let at_end = (&mut self.reader).take(wanted as u64).read_to_end(&mut bytes)? < wanted;
            if at_end {
                bytes.extend(b"\n\n");
            }
            match end_of_last_filled_line(&bytes) {
                Some(end) => {
                    self.unfinished = bytes.split_off(end);
                    break;
                }
                None if at_end => return Ok(None),
                None => {}
            }
        }
        if bytes.contains(&b'\r') {
            unify_line_ends(&mut bytes);
        }
        let first_line = self.next_line;
        self.next_line += count_lines(&bytes);
        Ok(Some(Block { first_line, bytes }))
    }
}

impl Iterator for Blocks {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

fn end_of_last_filled_line(bytes: &[u8]) -> Option<usize> {
    const DOS_END_OF_FILE: u8 = 0x1a;
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let is_filled = |byte: &u8| !byte.is_ascii_whitespace() && *byte != DOS_END_OF_FILE;
    // The last byte could be the first half of a CRLF.
    let last_break = bytes.split_last()?.1.iter().rposition(is_break)?;
    let filled = bytes[..last_break].iter().rposition(is_filled)?;
    let end = filled + bytes[filled..].iter().position(is_break)?;
    Some(end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 })
}

fn unify_line_ends(bytes: &mut Vec<u8>) {
    let mut after_return = false;
    bytes.retain_mut(|byte| {
        let repeats = after_return && *byte == b'\n';
        after_return = *byte == b'\r';
        if after_return {
            *byte = b'\n';
        }
        !repeats
    });
}

fn count_lines(bytes: &[u8]) -> usize {
    // Byte-wide counters let the compiler use whole vector registers.
    let count = |run: &[u8]| run.iter().map(|&byte| u8::from(byte == b'\n')).sum::<u8>();
    bytes.chunks(128).map(|run| usize::from(count(run))).sum()
}

/// Parses blocks on all threads as they are read. The results, and the error, are in file order.
pub fn parse_blocks<T: Send>(
    blocks: impl Iterator<Item = Result<Block>> + Send,
    parse: impl Fn(Block) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let failed = AtomicBool::new(false);
    let blocks = blocks.take_while(|_| !failed.load(Ordering::Relaxed)).enumerate();
    let parse = |block: Result<Block>| {
        block.and_then(&parse).inspect_err(|_| failed.store(true, Ordering::Relaxed))
    };
    let mut results: Vec<_> = blocks.par_bridge().map(|(at, block)| (at, parse(block))).collect();
    results.sort_unstable_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
