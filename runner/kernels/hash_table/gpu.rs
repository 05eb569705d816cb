//! The table of `common/join_table.wgsl`, and how it is built.

use anyhow::Result;

use crate::gpu::{Kernel, Slice, Stream, THREADS};

const BUILD: &str = include_str!("../../../shaders/hash_table/build.wgsl");
const CLEAR: Kernel = Kernel::builtin(BUILD, "clear");
const INSERT: Kernel = Kernel::builtin(BUILD, "insert");
const ALLOT: Kernel = Kernel::builtin(BUILD, "allot");
const GATHER: Kernel = Kernel::builtin(BUILD, "gather");

/// Enough workgroups to fill the largest GPU.
pub const FULL_GRID: usize = 1024;

/// What a small GPU does well within the time that macOS allows a submit.
const ITEMS_PER_SUBMIT: usize = 1 << 23;

/// Payloads keep two bits for flags.
pub const MOST_ROWS: usize = 1 << 28;

/// `State` of the shaders.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct State {
    pub pairs: u32,
    padding: [u32; 31],
    pub tasks: u32,
    run_words: u32,
    has_runs: u32,
    pub has_long_runs: u32,
    pub crowded: u32,
    pub too_many_pairs: u32,
}

pub struct Table {
    pub bits: u32,
    pub buckets: Slice,
    pub runs: Slice,
    pub state: Slice,
}

impl Table {
    /// A bucket has two slots, so the table is half full at most.
    pub fn bucket_words(rows: usize) -> usize {
        4 * rows.next_power_of_two().max(2)
    }

    /// A run has a count and at least two rows.
    pub fn run_words(rows: usize) -> usize {
        rows + rows / 2
    }

    /// `buffer` gives one of a name and a number of words.
    pub fn new(
        rows: usize,
        mut buffer: impl FnMut(&'static str, usize) -> Result<Slice>,
    ) -> Result<Self> {
        Ok(Self {
            bits: (Self::bucket_words(rows) / 4).ilog2(),
            buckets: buffer("buckets", Self::bucket_words(rows))?,
            runs: buffer("runs", Self::run_words(rows))?,
            state: buffer("state", size_of::<State>() / 4)?,
        })
    }

    pub fn build(&self, stream: &mut Stream, keys: &Slice) -> Result<()> {
        let (rows, buckets) = (keys.len(), 1 << self.bits);
        let bindings = [
            ("keys", keys),
            ("buckets", &self.buckets),
            ("cleared_buckets", &self.buckets),
            ("slots", &self.buckets),
            ("runs", &self.runs),
            ("state", &self.state),
        ];
        let steps = [(CLEAR, buckets), (INSERT, rows), (ALLOT, 2 * buckets), (GATHER, rows)];
        for (kernel, items) in steps {
            for start in (0..items).step_by(ITEMS_PER_SUBMIT) {
                let end = items.min(start + ITEMS_PER_SUBMIT);
                let groups = (end - start).div_ceil(THREADS).min(FULL_GRID);
                let params = [start as u32, end as u32, self.bits];
                stream.dispatch(&kernel, &bindings, &params, groups)?;
                if rows > ITEMS_PER_SUBMIT / 2 {
                    stream.flush()?;
                }
            }
        }
        Ok(())
    }
}
