//! `word_count` as a GPU MapReduce does it. The text, and the list of its words, must each fit one
//! binding.

use anyhow::{Result, bail};

use crate::data::Dtype;
use crate::gpu::{Kernel, MAX_GROUPS, Part, Slice, THREADS};
use crate::kernels::scan::Scan;
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Skip};
use crate::ops::groups::Group;
use crate::ops::groups::gpu::{Outcome, Pass, Staging, binding_bits, bits_for};

const MAP: &str = include_str!("../../../shaders/word_count/map.wgsl");
const COUNT: Kernel = Kernel::builtin(MAP, "count");
const EMIT: Kernel = Kernel::builtin(MAP, "emit");
const REDUCE: Kernel =
    Kernel::builtin(include_str!("../../../shaders/word_count/reduce.wgsl"), "reduce");

/// Sixteen bytes a thread.
const TILE: usize = 16 * THREADS;

/// The first guess at the tables' size. Each further attempt has four times the slots.
const FIRST_BITS: u32 = 19;

pub struct MapReduce;

impl GpuVariant for MapReduce {
    fn needs(&self, _: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        // Every other byte may start a word.
        let starts = 2 * cost.stored_bytes as usize + 4;
        Skip::unless_binds("the list of words", starts, limits)?;
        let bits = bits_for(cost.result_bytes as usize / size_of::<Group>());
        Skip::unless_binds("the table", size_of::<Group>() << bits, limits)?;
        Ok(Needs::memory(starts + ((3 * size_of::<Group>()) << (bits + 1).max(FIRST_BITS))))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let text = cx.input("text")?;
        let (text, bytes) = (text.whole()?, text.rows());
        let starts = map(cx, text, bytes)?;
        let most_bits = (bits_for(starts.len()) + 1).min(binding_bits(cx));
        let mut bits = FIRST_BITS.min(most_bits);
        loop {
            let pass = Pass { bits, room_bits: bits, ..Pass::default() };
            match pass.run(cx, starts.len(), |cx, table| {
                reduce(cx, (text, bytes), &starts, pass, table)
            })? {
                Outcome::Groups(groups) => {
                    cx.output("groups", Dtype::U32, [groups]);
                    return Ok(());
                }
                Outcome::Grow(_) if bits == most_bits => {
                    bail!("the words overflowed the largest table")
                }
                Outcome::Grow(wanted) => bits = wanted.min(most_bits),
            }
        }
    }
}

/// Where each word starts.
fn map(cx: &mut GpuCx, text: &Slice, bytes: usize) -> Result<Slice> {
    let tiles = bytes.div_ceil(TILE).max(1);
    let (counts, ends) = (cx.scratch("counts", tiles)?, cx.scratch("ends", tiles)?);
    let groups = tiles.min(cx.stream().full_grid(MAX_GROUPS / 8));
    cx.dispatch(&COUNT, &[("text", text), ("counts", &counts)], &(bytes as u32), groups)?;
    let whole = Part { first_row: 0, rows: tiles, slice: counts };
    Scan::ReduceFirst.record(cx, &[whole], None, std::slice::from_ref(&ends))?;
    let words = cx.read(&ends.words(tiles - 1..tiles))?[0] as usize;
    let starts = cx.scratch("starts", words)?;
    cx.dispatch(
        &EMIT,
        &[("text", text), ("ends", &ends), ("starts", &starts)],
        &(bytes as u32),
        groups,
    )?;
    Ok(starts)
}

fn reduce(
    cx: &mut GpuCx,
    (text, bytes): (&Slice, usize),
    starts: &Slice,
    pass: Pass,
    table: [(&str, &Slice); 2],
) -> Result<()> {
    let (staging, known) = (Staging::best(&cx.limits()), cx.scratch("known", 1 << pass.bits)?);
    cx.fill(&known, 0)?;
    let (kernel, rows) = (REDUCE.define(staging.defines(cx, None)), staging.rows_per_submit(cx));
    for first in (0..starts.len()).step_by(rows) {
        let starts = starts.words(first..starts.len().min(first + rows));
        let (params, groups) = staging.launch(cx, first, starts.len(), pass)?;
        let bindings =
            [&table[..], &[("text", text), ("starts", &starts), ("known", &known)]].concat();
        let params: [u32; 7] =
            std::array::from_fn(|at| params.get(at).copied().unwrap_or(bytes as u32));
        cx.dispatch(&kernel, &bindings, &params, groups)?;
    }
    Ok(())
}
