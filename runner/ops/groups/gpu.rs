//! The table of `common/group_table.wgsl`: clearing it, the grids that fill it, and collecting it.

use anyhow::Result;

use super::{FEW_GROUPS, Group};
use crate::data::Dtype;
use crate::gpu::{Bindings, DeviceArray, Kernel, LARGE_THREADS, Slice, THREADS};
use crate::model::Limits;
use crate::op::{GpuCx, Skip};

pub const SIZING: &str = include_str!("../../../shaders/groups/size.wgsl");
const CLEAR: Kernel = Kernel::builtin(SIZING, "clear");
const COLLECT: Kernel =
    Kernel::builtin(include_str!("../../../shaders/groups/collect.wgsl"), "collect");

/// The rows, or slots, that a workgroup takes at a time.
pub const TILE: usize = THREADS * 4;

/// Enough workgroups to fill the largest GPU.
pub const FULL_GRID: usize = 1024;

/// A workgroup's table counts in 16 bits.
const MOST_ROWS_PER_GROUP: usize = (1 << 16) - 1;

/// The table in workgroup memory, and the count of its keys.
const WORKGROUP_BYTES: u32 = 2048 * 12 + 16;

/// One pass over the rows. Sizes are in bits: a table has 2^bits slots.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Pass {
    /// The table's size, or 0 for the device to choose it from the sketch.
    pub bits: u32,
    pub room_bits: u32,
    pub salt: u32,
    /// It takes the keys whose hash, under `share_mask`, is `share`.
    pub share: u32,
    pub share_mask: u32,
}

pub enum Outcome {
    Groups(Slice),
    /// The next attempt should have a table of this size.
    Grow(u32),
}

impl Pass {
    /// Clears the table, has `fill` add rows to the bindings that it is given, and collects the
    /// groups, of which there are `most_groups` at most, in one trip.
    pub fn run(
        self,
        cx: &mut GpuCx,
        most_groups: usize,
        fill: impl FnOnce(&mut GpuCx, [(&str, &Slice); 2]) -> Result<()>,
    ) -> Result<Outcome> {
        let slots = 1 << self.room_bits;
        let most_groups = most_groups.min(slots);
        let table = cx.scratch("table", slots * Group::WORDS)?;
        let groups = cx.scratch(("groups", self.share as usize), most_groups * Group::WORDS)?;
        let (state, sketches) = (cx.scratch("state", 3)?, sketches(cx)?);
        let bindings =
            [("table", &table), ("groups", &groups), ("state", &state), ("sketches", &sketches)];
        let grid = slots.div_ceil(TILE).min(FULL_GRID);
        cx.dispatch(&CLEAR, &bindings, &[0, self.bits, self.room_bits], grid)?;
        fill(cx, [("table", &table), ("state", &state)])?;
        cx.dispatch(&COLLECT, &bindings, &self.room_bits, grid)?;

        let likely = groups.words(0..most_groups.min(FEW_GROUPS) * Group::WORDS);
        Ok(match *cx.read_ahead_of(&state, &[&likely])? {
            [bits, ..] if bits > self.room_bits => Outcome::Grow(bits),
            [_, 0, found] => Outcome::Groups(groups.words(0..found as usize * Group::WORDS)),
            ref overflowed => Outcome::Grow(overflowed[0] + 2),
        })
    }
}

/// Where rows go before the global table.
#[derive(Clone, Copy)]
pub enum Staging {
    None,
    Workgroup,
}

/// `TableParams` of the shader.
pub type Params = [u32; 6];

impl Staging {
    pub fn best(limits: &Limits) -> Self {
        if Self::Workgroup.fits(limits).is_ok() { Self::Workgroup } else { Self::None }
    }

    pub fn fits(self, limits: &Limits) -> Result<(), Skip> {
        let bytes = limits.workgroup_bytes;
        if matches!(self, Self::None) || bytes >= WORKGROUP_BYTES {
            return Ok(());
        }
        Err(Skip::Because(format!(
            "it needs {WORKGROUP_BYTES} bytes of workgroup memory; the adapter allows {bytes}"
        )))
    }

    /// For rows with values of this type, if the shader does not say that itself.
    pub fn defines(self, cx: &mut GpuCx, values: Option<Dtype>) -> &'static [&'static str] {
        let all = &["large_groups", "staged", "summed", "wide_values"];
        let first = match self {
            // A core has room for about one workgroup's table, so that workgroup should fill it.
            Self::Workgroup => usize::from(!cx.stream().large_groups()),
            Self::None => 2,
        };
        &all[first..values.map_or(2, |dtype| if dtype == Dtype::I64 { 4 } else { 3 })]
    }

    /// An integrated GPU would take too long over more rows in one submit.
    pub fn rows_per_submit(self, cx: &mut GpuCx) -> usize {
        if cx.stream().gpu().adapter().unified_memory { 1 << 23 } else { 1 << 27 }
    }

    /// The parameters and the workgroups for so many `rows`. It submits what came before them if
    /// that is enough.
    pub fn launch(
        self,
        cx: &mut GpuCx,
        first_row: usize,
        rows: usize,
        pass: Pass,
    ) -> Result<(Params, usize)> {
        if first_row > 0 && first_row.is_multiple_of(self.rows_per_submit(cx)) {
            cx.stream().flush()?;
        }
        // Every workgroup's table is merged into the global one, so those take more rows.
        let (tile, grid) = match self {
            Self::Workgroup if cx.stream().large_groups() => (4 * LARGE_THREADS, FULL_GRID / 2),
            Self::Workgroup => (TILE, FULL_GRID / 2),
            Self::None => (TILE, FULL_GRID * 16),
        };
        let tiles = rows.div_ceil(tile);
        let each = tiles.div_ceil(cx.stream().full_grid(grid)).min(MOST_ROWS_PER_GROUP / tile);
        let Pass { room_bits, salt, share, share_mask, .. } = pass;
        Ok(([rows as u32, each as u32, room_bits, salt, share, share_mask], tiles.div_ceil(each)))
    }

    /// Has `dispatch` take each chunk of some inputs, which `columns` names after their bindings.
    pub fn over_rows(
        self,
        cx: &mut GpuCx,
        columns: &[(&str, &str)],
        pass: Pass,
        mut dispatch: impl FnMut(&mut GpuCx, &Bindings, Params, usize) -> Result<()>,
    ) -> Result<()> {
        let inputs = columns.iter().map(|column| cx.input(column.1)).collect::<Result<Vec<_>>>()?;
        let chunks = DeviceArray::aligned_chunks(&inputs, self.rows_per_submit(cx));
        for (at, first) in chunks[0].iter().enumerate() {
            let bindings: Vec<_> = columns
                .iter()
                .zip(&chunks)
                .map(|(column, own)| (column.0, &own[at].slice))
                .collect();
            let (params, groups) = self.launch(cx, first.first_row, first.rows, pass)?;
            dispatch(cx, &bindings, params, groups)?;
        }
        Ok(())
    }
}

pub fn sketches(cx: &mut GpuCx) -> Result<Slice> {
    cx.scratch("sketches", 3 * THREADS)
}

/// The size of a table that `groups` fill to two thirds at most.
pub fn bits_for(groups: usize) -> u32 {
    (groups + groups / 2).max(TILE).next_power_of_two().ilog2()
}

/// The size of the largest table, whose words a `u32` must also number.
pub fn binding_bits(cx: &GpuCx) -> u32 {
    (cx.limits().binding_bytes / size_of::<Group>() as u64).ilog2().min(28)
}
