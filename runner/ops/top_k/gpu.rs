//! `top_k` on the GPU: winners of blocks up to a short level, and then the best `k` of each level
//! on the way down.

use anyhow::Result;

use super::{descending, wanted};
use crate::data::Dtype;
use crate::gpu::{Kernel, Part, Slice, striding_groups};
use crate::kernels::order::Order;
use crate::kernels::sort::gpu::{MERGE_TILE, Rows, Sorter};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Skip};

const SOURCE: &str = include_str!("../../../shaders/top_k/tournament.wgsl");
const WINNERS: Kernel = Kernel::builtin(SOURCE, "winners");
const GATHER: Kernel = Kernel::builtin(SOURCE, "gather");

/// As in the shader.
const BLOCK: usize = 16;

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Params {
    order: Order,
    first_row: u32,
    len: u32,
    blocks: u32,
    tail_row: u32,
    tail: u32,
}

impl Params {
    fn of(self, part: &Part) -> Self {
        Self { first_row: part.first_row as u32, len: part.rows as u32, ..self }
    }
}

/// A level of no more is sorted whole.
fn most_sorted(k: usize) -> usize {
    (BLOCK * (k + 1)).max(MERGE_TILE)
}

pub struct Tournament;

impl GpuVariant for Tournament {
    fn needs(&self, case: &Case, _: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let size = case.count("size")?;
        let sorted = size.min(most_sorted(wanted(case)?));
        Skip::unless_binds("the candidates", 4 * sorted.max(size / BLOCK), limits)?;
        Ok(Needs::memory(4 * (size / (BLOCK - 1) + 6 * sorted)))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (values, k, order) = (cx.input("values")?, wanted(cx.case)?, descending(cx.case)?);
        let best = first_of(cx, Sorter { order, first_row: 0 }, values.parts(), k, 0)?;
        cx.output("values", values.dtype(), [best.keys.words(0..k)]);
        cx.output("rows", Dtype::U32, [best.payloads().words(0..k)]);
        Ok(())
    }
}

/// Sorted values with their rows, which start with the level's first `k`.
fn first_of(
    cx: &mut GpuCx,
    sorter: Sorter,
    parts: &[Part],
    k: usize,
    level: usize,
) -> Result<Rows> {
    let len: usize = parts.iter().map(|part| part.rows).sum();
    let candidates = if len <= most_sorted(k) {
        Rows::of_keys(&parts[0].slice)
    } else {
        let params = Params { order: sorter.order, ..Params::default() };
        let (rows, winners) = (len / BLOCK, cx.scratch(("winners", level), len / BLOCK)?);
        for part in parts {
            let bindings = [("quads", &part.slice), ("kept_values", &winners)];
            cx.dispatch(&WINNERS, &bindings, &params.of(part), striding_groups(part.rows / BLOCK))?;
        }
        let above =
            first_of(cx, sorter, &[Part { first_row: 0, rows, slice: winners }], k, level + 1)?;
        let (tail_row, tail) = ((rows * BLOCK) as u32, (len % BLOCK) as u32);
        gather(cx, parts, above.payloads(), Params { blocks: k as u32, tail_row, tail, ..params })?
    };
    let sorted = Rows::pairs(cx, ["sorted values", "sorted rows"], candidates.keys.len())?;
    sorter.sort(cx, &candidates, &sorted)?;
    Ok(sorted)
}

fn gather(cx: &mut GpuCx, parts: &[Part], chosen: &Slice, params: Params) -> Result<Rows> {
    let count = BLOCK * params.blocks as usize + params.tail as usize;
    let kept = Rows::pairs(cx, ["kept values", "kept rows"], count)?;
    for part in parts {
        let bindings = [
            ("values", &part.slice),
            ("chosen", chosen),
            ("kept_values", &kept.keys),
            ("kept_rows", kept.payloads()),
        ];
        cx.dispatch(&GATHER, &bindings, &params.of(part), striding_groups(count))?;
    }
    Ok(kept)
}
