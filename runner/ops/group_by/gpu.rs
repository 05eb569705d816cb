//! `group_by` on the GPU: sizing the global table, and growing it when a key finds no slot.

use anyhow::{Result, bail};

use crate::data::Dtype;
use crate::gpu::{DeviceArray, Kernel};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};
use crate::ops::groups::Group;
use crate::ops::groups::gpu::{
    FULL_GRID, Outcome, Pass, SIZING, Staging, TILE, binding_bits, bits_for, sketches,
};

const SAMPLE: Kernel = Kernel::builtin(SIZING, "sample");
const SKETCH: Kernel = Kernel::builtin(SIZING, "sketch");
const AGGREGATE: Kernel =
    Kernel::builtin(include_str!("../../../shaders/group_by/aggregate.wgsl"), "aggregate");

/// Up to here, clearing a table with a slot for every row costs less than estimating the groups.
const UNSKETCHED_BITS: u32 = 18;

/// The room in which the device sizes the table. A larger one takes a second trip.
const FIRST_ROOM_BITS: u32 = 22;

/// Each attempt has four times the slots of the last, and another hash.
const MOST_ATTEMPTS: u32 = 16;

pub fn register(op: &mut Operator) {
    let about = "A table in workgroup memory that spills to a global one";
    op.gpu("workgroup", about, Hashed(Staging::Workgroup));
    op.gpu("global", "Atomics straight on a global table", Hashed(Staging::None));
}

struct Hashed(Staging);

impl GpuVariant for Hashed {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        self.0.fits(limits)?;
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
    fn pass(&self, cx: &mut GpuCx, pass: Pass) -> Result<Outcome> {
        let summed = cx.input("values").ok().map(DeviceArray::dtype);
        let kernel = AGGREGATE.define(self.0.defines(cx, summed));
        let columns =
            [("keys", "keys"), ("values", if summed.is_some() { "values" } else { "keys" })];
        pass.run(cx, cx.input("keys")?.rows(), |cx, table| {
            self.0.over_rows(cx, &columns, pass, |cx, columns, params, groups| {
                cx.dispatch(&kernel, &[columns, &table].concat(), &params, groups)
            })
        })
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
