//! `star_join` on the GPU: a kernel for each dimension's array, and one for the whole fact table.

use anyhow::{Result, bail};

use super::queries::{Join, Query};
use super::{MOST_GROUPS, described};
use crate::data::Dtype;
use crate::gpu::{Kernel, Slice, striding_groups};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Skip};
use crate::ops::groups::gpu::{Outcome, Pass, Staging, bits_for};

const BUILD: Kernel =
    Kernel::builtin(include_str!("../../../shaders/star_join/build.wgsl"), "build");
const PROBE: Kernel =
    Kernel::builtin(include_str!("../../../shaders/star_join/probe.wgsl"), "probe");

const KEYS: [&str; 4] = ["keys0", "keys1", "keys2", "keys3"];

pub struct Fused;

/// The words of all the joins' arrays.
fn code_words(case: &Case) -> Result<usize> {
    let (query, tables) = described(case)?;
    Ok(query.joins.iter().map(|join| tables.keys(join.dimension).count()).sum())
}

impl GpuVariant for Fused {
    fn needs(&self, case: &Case, _: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let bytes = 4 * code_words(case)?;
        Skip::unless_binds("the dimensions", bytes, limits).map(|()| Needs::memory(bytes))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let ((query, tables), codes) =
            (described(cx.case)?, cx.scratch("codes", code_words(cx.case)?)?);
        // What is added to a key to give its place in `codes`.
        let (mut places, mut start) = ([0; 4], 0u32);
        for (join, place) in query.joins.iter().zip(&mut places) {
            let keys = tables.keys(join.dimension);
            *place = start.wrapping_sub(*keys.start());
            start += keys.count() as u32;
            build(cx, &query, join, &codes, *place)?;
        }
        let bits = bits_for(2 * MOST_GROUPS);
        let pass = Pass { bits, room_bits: bits, ..Pass::default() };
        let Outcome::Groups(groups) = pass
            .run(cx, MOST_GROUPS, |cx, table| probe(cx, &query, (&codes, places), pass, table))?
        else {
            bail!("the groups overflowed their table");
        };
        cx.output("groups", Dtype::U32, [groups]);
        Ok(())
    }
}

fn build(cx: &mut GpuCx, query: &Query, join: &Join, codes: &Slice, place: u32) -> Result<()> {
    let column = |name: Option<&str>| cx.input(name.unwrap_or(join.dimension.key()))?.whole();
    let (keys, test) = (column(None)?, |at: usize| join.tests.get(at));
    let bindings = [
        ("keys", keys),
        ("first_tested", column(test(0).map(|test| test.column))?),
        ("second_tested", column(test(1).map(|test| test.column))?),
        ("grouped", column(join.grouped_by)?),
        ("codes", codes),
    ];
    let ranges: [[[u32; 2]; 2]; 2] = [0, 1].map(|at| {
        test(at).map_or([[0, u32::MAX]; 2], |it| it.ranges.clone().map(|it| it.into_inner().into()))
    });
    let rest = [keys.len() as u32, place, query.shift(join), join.grouped_by.is_some().into()];
    let params: [[u32; 4]; 3] = [bytemuck::cast(ranges[0]), bytemuck::cast(ranges[1]), rest];
    cx.dispatch(&BUILD, &bindings, &params, striding_groups(keys.len()))
}

fn probe(
    cx: &mut GpuCx,
    query: &Query,
    (codes, places): (&Slice, [u32; 4]),
    pass: Pass,
    table: [(&str, &Slice); 2],
) -> Result<()> {
    let staging = Staging::best(&cx.limits());
    let kernel = PROBE
        .define(staging.defines(cx, None))
        .constant("JOINS", query.joins.len() as u32)
        .constant("MEASURE", query.measure as u32);
    let last = query.joins.len() - 1;
    let mut names: Vec<_> =
        (0..4).map(|at| (KEYS[at], query.joins[at.min(last)].foreign_key())).collect();
    let [first, second] = query.measured();
    names.extend([
        ("first_measured", first),
        ("second_measured", second),
        ("quantities", query.tests.last().map_or(first, |it| it.column)),
    ]);
    let bounds: [[u32; 2]; 2] = [0, 1].map(|at| {
        query.tests.get(at).map_or([0; 2], |it| it.ranges[0].clone().into_inner().into())
    });
    staging.over_rows(cx, &names, pass, |cx, columns, params, groups| {
        let words = [&places[..], bounds.as_flattened(), &params, &[0; 2]].concat();
        let bindings = [columns, &table, &[("codes", codes)]].concat();
        cx.dispatch(&kernel, &bindings, &<[u32; 16]>::try_from(words).expect("counted"), groups)
    })
}
