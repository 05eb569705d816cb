//! `group_by` on the GPU: sizing the global table, and growing it when a key finds no slot.

use anyhow::{Result, bail};

use super::{FEW_GROUPS, Group};
use crate::data::Dtype;
use crate::gpu::{DeviceArray, Kernel, Slice, THREADS};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};

const SIZING: &str = include_str!("../../../shaders/group_by/size.wgsl");
const SAMPLE: Kernel = Kernel::builtin(SIZING, "sample");
const SKETCH: Kernel = Kernel::builtin(SIZING, "sketch");
const CLEAR: Kernel = Kernel::builtin(SIZING, "clear");
const AGGREGATE: Kernel =
    Kernel::builtin(include_str!("../../../shaders/group_by/aggregate.wgsl"), "aggregate");
const COLLECT: Kernel =
    Kernel::builtin(include_str!("../../../shaders/group_by/collect.wgsl"), "collect");

/// The rows, or slots, that a workgroup takes at a time.
const TILE: usize = THREADS * 4;

/// Enough workgroups to fill the largest GPU.
const FULL_GRID: usize = 1024;

/// A core has room for about one workgroup's table, so that workgroup must fill the core.
const STAGED_THREADS: usize = 1024;

/// A workgroup's table counts in 16 bits.
const MOST_ROWS_PER_GROUP: usize = (1 << 16) - 1;

/// The table in workgroup memory, and the count of its keys.
const WORKGROUP_BYTES: u32 = 2048 * 12 + 16;

/// Up to here, clearing a table with a slot for every row costs less than estimating the groups.
const UNSKETCHED_BITS: u32 = 18;

/// The room in which the device sizes the table. A larger one takes a second trip.
const FIRST_ROOM_BITS: u32 = 22;

/// Each attempt has four times the slots of the last, and another hash.
const MOST_ATTEMPTS: u32 = 16;

pub fn register(op: &mut Operator) {
    let about = "A table in workgroup memory that spills to a global one";
    op.gpu("workgroup", about, Hashed { staged: true });
    op.gpu("global", "Atomics straight on a global table", Hashed { staged: false });
}

struct Hashed {
    /// Rows go through a table in workgroup memory first.
    staged: bool,
}

/// One pass over the rows. Sizes are in bits: a table has 2^bits slots.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Pass {
    /// The table's size, or 0 for the device to choose it from the sketch.
    bits: u32,
    room_bits: u32,
    salt: u32,
    /// It takes the keys whose hash, under `share_mask`, is `share`.
    share: u32,
    share_mask: u32,
}

enum Outcome {
    Groups(Slice),
    /// The next attempt should have a table of this size.
    Grow(u32),
}

impl GpuVariant for Hashed {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let Limits { workgroup_bytes: bytes, workgroup_threads: threads, .. } = *limits;
        if self.staged && (bytes < WORKGROUP_BYTES || (threads as usize) < STAGED_THREADS) {
            return Err(Skip::Because(format!(
                "it needs workgroups of {STAGED_THREADS} threads and {WORKGROUP_BYTES} bytes; \
                 the adapter allows {threads} and {bytes}"
            )));
        }
        let first_room = bits_for(case.count("size")?).min(FIRST_ROOM_BITS);
        let bits = first_room.max(bits_for(cost.result_bytes as usize / size_of::<Group>()));
        // The table, and as much again for the result.
        Ok(Needs::memory((2 * size_of::<Group>()) << bits))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let enough = bits_for(cx.input("keys")?.rows());
        let (mut bits, mut attempts) = (enough, 0..MOST_ATTEMPTS);
        if enough > UNSKETCHED_BITS.min(binding_bits(cx)) {
            attempts.next();
            sketch(cx)?;
            let room_bits = enough.min(FIRST_ROOM_BITS).min(binding_bits(cx));
            match self.pass(cx, Pass { room_bits, ..Pass::default() })? {
                Outcome::Groups(groups) => {
                    cx.output("groups", Dtype::U32, [groups]);
                    return Ok(());
                }
                Outcome::Grow(wanted) => bits = wanted.min(enough),
            }
        }
        'attempts: for attempt in attempts {
            // A table beyond a binding is built in shares, with a pass over the rows for each.
            let room_bits = bits.min(binding_bits(cx));
            let (share_mask, salt) = ((1 << (bits - room_bits)) - 1, attempt << 27 | attempt);
            let mut shares = Vec::new();
            for share in 0..=share_mask {
                match self.pass(cx, Pass { bits: room_bits, room_bits, salt, share, share_mask })? {
                    Outcome::Groups(groups) => shares.push(groups),
                    Outcome::Grow(wanted) => {
                        bits = (bits + wanted - room_bits).min(enough + 1);
                        continue 'attempts;
                    }
                }
            }
            cx.output("groups", Dtype::U32, shares);
            return Ok(());
        }
        bail!("the keys overflowed the table under {MOST_ATTEMPTS} different hashes")
    }
}

impl Hashed {
    /// Clears the table, fills it and collects its groups, in one trip.
    fn pass(&self, cx: &mut GpuCx, pass: Pass) -> Result<Outcome> {
        let slots = 1 << pass.room_bits;
        let most_groups = cx.input("keys")?.rows().min(slots);
        let table = cx.scratch("table", slots * Group::WORDS)?;
        let groups = cx.scratch(("groups", pass.share as usize), most_groups * Group::WORDS)?;
        let (state, sketches) = (cx.scratch("state", 3)?, sketches(cx)?);
        let bindings =
            [("table", &table), ("groups", &groups), ("state", &state), ("sketches", &sketches)];
        let grid = slots.div_ceil(TILE).min(FULL_GRID);
        cx.dispatch(&CLEAR, &bindings, &[0, pass.bits, pass.room_bits], grid)?;
        self.aggregate(cx, pass, &table, &state)?;
        cx.dispatch(&COLLECT, &bindings, &pass.room_bits, grid)?;

        let likely = groups.words(0..most_groups.min(FEW_GROUPS) * Group::WORDS);
        Ok(match *cx.read_ahead_of(&state, &[&likely])? {
            [bits, ..] if bits > pass.room_bits => Outcome::Grow(bits),
            [_, 0, found] => Outcome::Groups(groups.words(0..found as usize * Group::WORDS)),
            ref overflowed => Outcome::Grow(overflowed[0] + 2),
        })
    }

    fn aggregate(&self, cx: &mut GpuCx, pass: Pass, table: &Slice, state: &Slice) -> Result<()> {
        let summed = cx.has_input("values").then(|| cx.input("values")).transpose()?;
        let kernel = AGGREGATE.define(match (self.staged, summed.map(DeviceArray::dtype)) {
            (true, Some(Dtype::I64)) => &["staged", "large_groups", "summed", "wide_values"],
            (true, Some(_)) => &["staged", "large_groups", "summed"],
            (true, None) => &["staged", "large_groups"],
            (false, Some(Dtype::I64)) => &["summed", "wide_values"],
            (false, Some(_)) => &["summed"],
            (false, None) => &[],
        });
        // An integrated GPU would take too long over more rows in one submit.
        let integrated = cx.stream().gpu().adapter().unified_memory;
        let submit_rows = if integrated { 1 << 23 } else { 1 << 27 };
        let keys = cx.input("keys")?;
        let values = summed.unwrap_or(keys);
        // Wide values are split into shorter parts than their keys.
        let rows = match values.parts() {
            [first, _, ..] => first.rows.min(submit_rows),
            _ => submit_rows,
        };
        for (keys, values) in keys.chunks(rows).zip(values.chunks(rows)) {
            if keys.first_row > 0 && keys.first_row.is_multiple_of(submit_rows) {
                cx.stream().flush()?;
            }
            // Every workgroup's table is merged into the global one, so those take more rows.
            let (tile, grid) = if self.staged {
                (4 * STAGED_THREADS, FULL_GRID / 2)
            } else {
                (TILE, FULL_GRID * 16)
            };
            let tiles = keys.rows.div_ceil(tile);
            let tiles_per_group =
                tiles.div_ceil(cx.stream().full_grid(grid)).min(MOST_ROWS_PER_GROUP / tile);
            let Pass { room_bits, salt, share, share_mask, .. } = pass;
            let params =
                [keys.rows as u32, tiles_per_group as u32, room_bits, salt, share, share_mask];
            let bindings = [
                ("keys", &keys.slice),
                ("values", &values.slice),
                ("table", table),
                ("state", state),
            ];
            cx.dispatch(&kernel, &bindings, &params, tiles.div_ceil(tiles_per_group))?;
        }
        Ok(())
    }
}

/// Records the sketches from which `clear` estimates the number of groups.
fn sketch(cx: &mut GpuCx) -> Result<()> {
    const SAMPLE_GRID: usize = 32;
    let (parts, sketches) = (cx.input("keys")?.parts(), sketches(cx)?);
    cx.fill(&sketches, 0)?;
    for (kernel, most_groups) in [(SAMPLE, SAMPLE_GRID), (SKETCH, FULL_GRID)] {
        for part in parts {
            let bindings = [("keys", &part.slice), ("sketches", &sketches)];
            let grid = part.rows.div_ceil(4 * TILE).clamp(2, most_groups);
            cx.dispatch(&kernel, &bindings, &[part.rows as u32, 0, 0], grid)?;
        }
    }
    Ok(())
}

fn sketches(cx: &mut GpuCx) -> Result<Slice> {
    cx.scratch("sketches", 3 * THREADS)
}

/// The size of a table that `groups` fill to two thirds at most.
fn bits_for(groups: usize) -> u32 {
    (groups + groups / 2).max(TILE).next_power_of_two().ilog2()
}

/// The size of the largest table, whose words a `u32` must also number.
fn binding_bits(cx: &GpuCx) -> u32 {
    (cx.limits().binding_bytes / size_of::<Group>() as u64).ilog2().min(28)
}
