//! `filter` on the GPU. Each part of the column is packed into room of its own.
//!
//! Kernels count and copy words: a 64-bit value is two, which pass or fail together.

use anyhow::Result;

use super::bounds::Bounds;
use super::only_for;
use super::word::KeyRange;
use crate::gpu::{Kernel, Part, THREADS};
use crate::kernels::scan::{look_back, resident_groups};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};

const SOURCE: &str = include_str!("../../../shaders/filter/filter.wgsl");
const COUNT: Kernel = Kernel::builtin(SOURCE, "count");
const SCATTER: Kernel = Kernel::builtin(SOURCE, "scatter");
const LOOK_BACK: Kernel = Kernel::builtin(SOURCE, "look_back");

/// Six `vec4` loads a thread.
const TILE: usize = THREADS * 24;

/// Enough to fill the largest GPU, and few enough to read back at once.
const COUNTING_GROUPS: usize = 2048;

pub fn register(op: &mut Operator) {
    op.gpu("count", "Coalesced vector loads; a count for each workgroup", Count);
    op.gpu("two_pass", "Counts, then reads again and packs", Compact::TwoPass);
    op.gpu("look_back", "Packs in one pass, adding up earlier tiles' counts", Compact::LookBack);
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Params {
    words: u32,
    low: i32,
    high: i32,
    flip: i32,
    turns: u32,
    first_slot: u32,
    part: u32,
    low_end: u32,
    high_end: u32,
}

impl Params {
    /// For workgroups that take equal runs of tiles.
    fn new(words: usize, test: &Test, most_groups: usize) -> Self {
        let KeyRange { low, high, flip } = test.range;
        let top = |key: i64| (if test.wide { key >> 32 } else { key }) as i32;
        Self {
            words: words as u32,
            low: top(low),
            high: top(high),
            flip: top(flip),
            turns: tiles(words).div_ceil(most_groups) as u32,
            first_slot: 0,
            part: 0,
            low_end: low as u32,
            high_end: high as u32,
        }
    }

    fn groups(&self) -> usize {
        tiles(self.words as usize).div_ceil(self.turns as usize)
    }
}

struct Test {
    range: KeyRange<i64>,
    /// The values have 64 bits.
    wide: bool,
}

impl Test {
    fn of(case: &Case) -> Result<Self> {
        let bounds = Bounds::of(case)?;
        Ok(Self { range: bounds.keys(), wide: bounds.dtype.bytes() == 8 })
    }

    fn kernel(&self, kernel: Kernel) -> Kernel {
        if self.wide { kernel.define(&["wide_values"]) } else { kernel }
    }
}

fn tiles(words: usize) -> usize {
    words.div_ceil(TILE).max(1)
}

struct Count;

impl GpuVariant for Count {
    fn needs(&self, case: &Case, _: &Cost, _: &Limits) -> Result<Needs, Skip> {
        only_for("count", case).map(|()| Needs::default())
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (parts, test) = (cx.input("values")?.parts(), Test::of(cx.case)?);
        // Parts share the grid, so that the counts always fit one read.
        let most_groups = cx.stream().full_grid(COUNTING_GROUPS).div_ceil(parts.len().div_ceil(16));
        let params = |part: &Part| Params::new(part.slice.len(), &test, most_groups);
        let counts = cx.scratch("counts", parts.iter().map(|part| params(part).groups()).sum())?;
        let mut first_slot = 0;
        for part in parts {
            let params = Params { first_slot, ..params(part) };
            let bindings = [("values", &part.slice), ("counts", &counts)];
            cx.dispatch(&test.kernel(COUNT), &bindings, &params, params.groups())?;
            first_slot += params.groups() as u32;
        }
        let count: u64 = cx.read(&counts)?.iter().map(|&count| u64::from(count)).sum();
        cx.out.set_scalar("count", if test.wide { count / 2 } else { count });
        Ok(())
    }
}

enum Compact {
    TwoPass,
    LookBack,
}

impl GpuVariant for Compact {
    fn needs(&self, case: &Case, cost: &Cost, _: &Limits) -> Result<Needs, Skip> {
        only_for("values", case)?;
        Ok(Needs::memory(cost.stored_bytes as usize))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (values, test) = (cx.input("values")?, Test::of(cx.case)?);
        let most_groups = resident_groups(cx.stream());
        let totals = cx.scratch("totals", values.parts().len())?;
        let mut rooms = Vec::new();
        for (index, part) in values.parts().iter().enumerate() {
            if index > 0 {
                cx.stream().flush()?;
            }
            let kept = cx.scratch(("kept", index), part.slice.len())?;
            let params =
                Params { part: index as u32, ..Params::new(part.slice.len(), &test, most_groups) };
            let counts = cx.scratch("counts", most_groups)?;
            let bindings = [
                ("values", &part.slice),
                ("kept", &kept),
                ("totals", &totals),
                ("counts", &counts),
            ];
            if let Self::TwoPass = self {
                cx.dispatch(&test.kernel(COUNT), &bindings, &params, params.groups())?;
                cx.dispatch(&test.kernel(SCATTER), &bindings, &params, params.groups())?;
            } else {
                look_back(
                    cx,
                    &test.kernel(LOOK_BACK),
                    &bindings,
                    &params,
                    tiles(part.slice.len()),
                )?;
            }
            rooms.push(kept);
        }
        let totals = cx.read_ahead_of(&totals, &rooms.iter().collect::<Vec<_>>())?.to_vec();
        let kept = rooms.iter().zip(totals).map(|(room, total)| room.words(0..total as usize));
        cx.output("values", values.dtype(), kept);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{BufferPool, Gpu, GpuOptions, Stream};

    #[test]
    fn tiles_whose_workgroups_stall_are_counted_again() {
        let Some(gpu) = Gpu::open(&GpuOptions::default()).unwrap() else { return };
        let (mut stream, mut pool) = (Stream::new(&gpu), BufferPool::default());
        let mut filled = |name, words, value| {
            let slice = pool.reserve(&gpu, (name, 0), words).unwrap();
            stream.fill(&slice, value).unwrap();
            slice
        };
        let (values, kept) = (filled("values", 5 * TILE, 7), filled("kept", 5 * TILE, 0));
        let (progress, totals) = (
            filled("progress", crate::kernels::scan::progress_words(5), 0),
            filled("totals", 1, 0),
        );
        // Three tiles are taken, and never posted.
        stream.fill(&progress.words(0..1), 3).unwrap();
        stream.fill(&values.words(TILE..TILE + 100), 8).unwrap();
        let bindings =
            [("values", &values), ("kept", &kept), ("progress", &progress), ("totals", &totals)];
        let test = Test { range: KeyRange { low: 7, high: 7, flip: 0 }, wide: false };
        let params = Params::new(5 * TILE, &test, 1);
        stream.dispatch(&LOOK_BACK, &bindings, &params, 1).unwrap();
        let words = stream.read(&[&totals, &kept]).unwrap();
        assert_eq!(words[0] as usize, 5 * TILE - 100);
        assert_eq!(words[1..].iter().position(|&word| word == 7), Some(3 * TILE - 100));
    }
}
