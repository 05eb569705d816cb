//! Radix and merge sorts on the GPU, and their steps alone. All rows must fit one binding.

use anyhow::Result;

use crate::gpu::{Kernel, MAX_GROUPS, Recorder, Slice, THREADS};
use crate::kernels::order::Order;

const RADIX: &str = include_str!("../../../shaders/sort/radix.wgsl");
const COUNT: Kernel = Kernel::builtin(RADIX, "count");
const OFFSETS: Kernel = Kernel::builtin(RADIX, "offsets");
const SCATTER: Kernel = Kernel::builtin(RADIX, "scatter");

const MERGING: &str = include_str!("../../../shaders/sort/merge.wgsl");
const SORT_TILES: Kernel = Kernel::builtin(MERGING, "sort_tiles");
const SPLIT: Kernel = Kernel::builtin(MERGING, "split");
const MERGE: Kernel = Kernel::builtin(MERGING, "merge");
const PICK: Kernel = Kernel::builtin(MERGING, "pick");

/// These three are as in the shaders.
const DIGITS: usize = 256;
const RADIX_TILE: usize = 14 * THREADS;
pub const MERGE_TILE: usize = 7 * THREADS;

/// Many times what the largest GPU runs at once, so that the last few leave it idle only briefly.
const MOST_GROUPS: usize = 4096;

/// Up to here a merge sort takes fewer dispatches than a radix sort.
const MERGED_ROWS: usize = 32 * MERGE_TILE;

/// A pass over more gets a submit of its own, to stay within the time that macOS allows.
const ROWS_PER_SUBMIT: usize = 1 << 22;

#[derive(Clone)]
pub struct Rows {
    pub keys: Slice,
    pub payloads: Option<Slice>,
}

impl Rows {
    pub fn of_keys(keys: &Slice) -> Self {
        Self { keys: keys.clone(), payloads: None }
    }

    /// Room for keys and payloads, in the scratch buffers of these names.
    pub fn pairs(cx: &mut impl Recorder, names: [&'static str; 2], len: usize) -> Result<Self> {
        Ok(Self { keys: cx.scratch(names[0], len)?, payloads: Some(cx.scratch(names[1], len)?) })
    }

    /// Without payloads, something must still be bound.
    pub fn payloads(&self) -> &Slice {
        self.payloads.as_ref().unwrap_or(&self.keys)
    }

    fn len(&self) -> usize {
        self.keys.len()
    }

    fn spare(&self, cx: &mut impl Recorder) -> Result<Self> {
        match self.payloads {
            Some(_) => Self::pairs(cx, ["spare keys", "spare payloads"], self.len()),
            None => Ok(Self::of_keys(&cx.scratch("spare keys", self.len())?)),
        }
    }
}

#[derive(Clone, Copy)]
enum Digit<'a> {
    Byte(u32),
    OfHash,
    /// The key's place among 256 evenly spaced ones of this sorted sample.
    Among(&'a Slice),
}

/// The runs that a merge sort keeps apart.
struct Buckets<'a> {
    /// Left out, there is one.
    starts: Option<&'a Slice>,
    longest: usize,
}

/// Where a target has payloads and its source has none, they are row numbers from `first_row` on.
#[derive(Clone, Copy, Default)]
pub struct Sorter {
    pub order: Order,
    pub first_row: usize,
}

impl Sorter {
    /// By whichever method suits the size.
    pub fn sort(self, cx: &mut impl Recorder, source: &Rows, target: &Rows) -> Result<()> {
        if source.len() <= MERGED_ROWS {
            self.merge_sort(cx, source, target)
        } else {
            self.radix_sort(cx, source, target)
        }
    }

    pub fn radix_sort(self, cx: &mut impl Recorder, source: &Rows, target: &Rows) -> Result<()> {
        let steps = [source, &target.spare(cx)?, target, &target.spare(cx)?, target];
        for (byte, step) in (0..).zip(steps.windows(2)) {
            self.deal(cx, Digit::Byte(byte), step[0], step[1])?;
        }
        Ok(())
    }

    pub fn merge_sort(self, cx: &mut impl Recorder, source: &Rows, target: &Rows) -> Result<()> {
        self.merge_buckets(cx, &Buckets { starts: None, longest: source.len() }, source, target)
    }

    /// Splits the rows at the keys of a sample, and merges within each bucket.
    pub fn bucket_sort(self, cx: &mut impl Recorder, source: &Rows, target: &Rows) -> Result<()> {
        if source.len() == 0 {
            return Ok(());
        }
        let (picked, sample) =
            (cx.scratch("picked", MERGE_TILE)?, cx.scratch("sample", MERGE_TILE)?);
        let bindings = [("left_keys", &source.keys), ("sorted_keys", &picked)];
        cx.stream().dispatch(&PICK, &bindings, &self.merge_params(source, source.len(), 0), 1)?;
        self.merge_sort(cx, &Rows::of_keys(&picked), &Rows::of_keys(&sample))?;
        let mut dealt = Rows::pairs(cx, ["dealt keys", "dealt payloads"], source.len())?;
        dealt.payloads.take_if(|_| target.payloads.is_none());
        let starts = self.deal(cx, Digit::Among(&sample), source, &dealt)?;
        let sizes = cx.stream().read(&[&starts])?.windows(2).map(|ends| ends[1] - ends[0]);
        let longest = sizes.max().unwrap_or(0) as usize;
        self.merge_buckets(cx, &Buckets { starts: Some(&starts), longest }, &dealt, target)
    }

    /// Orders the rows by the top byte of their keys' hashes.
    pub fn partition(self, cx: &mut impl Recorder, source: &Rows, target: &Rows) -> Result<()> {
        self.deal(cx, Digit::OfHash, source, target).map(drop)
    }

    /// Merges two sorted arrays that have payloads. Of equal keys, those of `left` come first.
    pub fn merge(self, cx: &mut impl Recorder, sides: [&Rows; 2], target: &Rows) -> Result<()> {
        self.merge_two(cx, &["two_arrays", "payloads"], sides, target)
    }

    /// For each sorted key of `right`, finds the last place in `left` that has it, or all ones.
    pub fn match_up(self, cx: &mut impl Recorder, sides: [&Rows; 2], places: &Slice) -> Result<()> {
        self.merge_two(cx, &["two_arrays", "payloads", "matches"], sides, &Rows::of_keys(places))
    }

    fn numbered(self, source: &Rows) -> usize {
        if source.payloads.is_some() { 0 } else { self.first_row + 1 }
    }

    fn merge_params(self, source: &Rows, len: usize, width: usize) -> [u32; 5] {
        let [flip, flip_negative] = bytemuck::cast(self.order);
        [flip, flip_negative, len as u32, self.numbered(source) as u32, width as u32]
    }

    /// One pass of a radix sort. Returns where each digit starts, and where the last ends.
    fn deal(
        self,
        cx: &mut impl Recorder,
        by: Digit,
        source: &Rows,
        target: &Rows,
    ) -> Result<Slice> {
        let tiles = source.len().div_ceil(RADIX_TILE);
        let turns = tiles.div_ceil(cx.stream().full_grid(MOST_GROUPS)).max(1);
        let groups = tiles.div_ceil(turns);
        let (defines, shift, sample): (&[&str], _, _) = match by {
            Digit::Byte(byte) => (&["payloads"], 8 * byte, &source.keys),
            Digit::OfHash => (&["payloads", "hashed"], 0, &source.keys),
            Digit::Among(sample) => (&["payloads", "splitters"], 0, sample),
        };
        let defines = &defines[usize::from(target.payloads.is_none())..];
        let (counts, starts) =
            (cx.scratch("digit counts", DIGITS * groups)?, cx.scratch("digit starts", DIGITS + 1)?);
        let bindings = [
            ("keys", &source.keys),
            ("quads", &source.keys),
            ("payloads", source.payloads()),
            ("sample", sample),
            ("counts", &counts),
            ("totals", &cx.scratch("digit totals", DIGITS)?),
            ("starts", &starts),
            ("sorted_keys", &target.keys),
            ("sorted_payloads", target.payloads()),
        ];
        let [flip, flip_negative, len, numbered, _] = self.merge_params(source, source.len(), 0);
        let params = [flip, flip_negative, len, numbered, shift, turns as u32];
        for (kernel, groups) in [(COUNT, groups), (OFFSETS, DIGITS), (SCATTER, groups)] {
            cx.stream().dispatch(&kernel.define(defines), &bindings, &params, groups)?;
        }
        end_pass(cx, source.len())?;
        Ok(starts)
    }

    fn merge_buckets(
        self,
        cx: &mut impl Recorder,
        buckets: &Buckets,
        source: &Rows,
        target: &Rows,
    ) -> Result<()> {
        let tiles = buckets.longest.div_ceil(MERGE_TILE);
        let passes = tiles.next_power_of_two().ilog2() as usize;
        let spare = if passes > 0 { target.spare(cx)? } else { target.clone() };
        let after = |pass: usize| if (passes - pass).is_multiple_of(2) { target } else { &spare };
        let (defines, grid): (&[&str], _) = match buckets.starts {
            None => (&["payloads"], [tiles.min(MAX_GROUPS), 1]),
            Some(_) => (&["payloads", "buckets"], [tiles.min(MOST_GROUPS / 8), DIGITS]),
        };
        let defines = &defines[usize::from(target.payloads.is_none())..];
        let step = Step { defines, grid, starts: buckets.starts };
        let params = self.merge_params(source, source.len(), 0);
        step.record(cx, &[SORT_TILES], [source; 2], after(0), params)?;
        for pass in 0..passes {
            let params = self.merge_params(source, source.len(), MERGE_TILE << pass);
            step.record(cx, &[SPLIT, MERGE], [after(pass); 2], after(pass + 1), params)?;
        }
        Ok(())
    }

    fn merge_two(
        self,
        cx: &mut impl Recorder,
        defines: &'static [&'static str],
        [left, right]: [&Rows; 2],
        target: &Rows,
    ) -> Result<()> {
        let len = left.len() + right.len();
        let grid = [len.div_ceil(MERGE_TILE).min(MAX_GROUPS), 1];
        let params = self.merge_params(left, len, left.len());
        Step { defines, grid, starts: None }.record(
            cx,
            &[SPLIT, MERGE],
            [left, right],
            target,
            params,
        )
    }
}

/// What the passes of one merge sort have in common.
struct Step<'a> {
    defines: &'static [&'static str],
    /// Tiles, and buckets.
    grid: [usize; 2],
    starts: Option<&'a Slice>,
}

impl Step<'_> {
    fn record(
        &self,
        cx: &mut impl Recorder,
        kernels: &[Kernel],
        [left, right]: [&Rows; 2],
        target: &Rows,
        params @ [_, _, len, ..]: [u32; 5],
    ) -> Result<()> {
        let bindings = [
            ("left_keys", &left.keys),
            ("right_keys", &right.keys),
            ("left_payloads", left.payloads()),
            ("right_payloads", right.payloads()),
            ("starts", self.starts.unwrap_or(&left.keys)),
            ("splits", &cx.scratch("merge splits", len as usize / MERGE_TILE + DIGITS + 1)?),
            ("sorted_keys", &target.keys),
            ("sorted_payloads", target.payloads()),
        ];
        for kernel in kernels {
            let [tiles, buckets] = self.grid;
            let groups = if *kernel == SPLIT { tiles.div_ceil(THREADS) } else { tiles };
            let kernel = kernel.define(self.defines);
            cx.stream().dispatch(&kernel, &bindings, &params, [groups, buckets])?;
        }
        end_pass(cx, len as usize)
    }
}

pub fn end_pass(cx: &mut impl Recorder, rows: usize) -> Result<()> {
    if rows > ROWS_PER_SUBMIT { cx.stream().flush() } else { Ok(()) }
}
