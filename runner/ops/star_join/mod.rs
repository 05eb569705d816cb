//! `star_join`: a query of the Star Schema Benchmark. The result is `groups`, as `group_by` has it.
//!
//! Keys of dimensions are dense, so a join's table is an array: for each key, 0 if its row fails
//! the query's tests, and else one more than its grouped attribute. Every call builds those.

mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
mod queries;
mod tables;

use anyhow::{Result, ensure};
use hashbrown::HashMap;
use rayon::prelude::*;

use self::queries::{ATTRIBUTE_BITS, Join, NAMES, Query, Test};
use self::tables::Tables;
use super::groups::{self, Group};
use crate::data::{Data, Files};
use crate::model::{Case, Checked, Cost, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source};

/// No query has more than 800.
const MOST_GROUPS: usize = 1024;

pub fn register(registry: &mut Registry) {
    let op = registry.add(StarJoin);
    op.cpu("selections", "Batches, in which each join narrows a list of rows", cpu::Selections);
    #[cfg(feature = "gpu")]
    op.gpu("fused", "One kernel probes every dimension and adds up the groups", gpu::Fused);
}

fn described(case: &Case) -> Result<(Query, Tables)> {
    Ok((Query::named(case.text("query")?), Tables { facts: case.count("size")?, seed: case.seed }))
}

/// Whether a row passes all of `tests`.
fn passing<'a>(tests: &'a [Test], inputs: &'a Data) -> Result<impl Fn(usize) -> bool + Sync + 'a> {
    let columns =
        tests.iter().map(|test| inputs.slice::<u32>(test.column)).collect::<Result<Vec<_>>>()?;
    Ok(move |row: usize| tests.iter().zip(&columns).all(|(test, column)| test.passes(column[row])))
}

/// The grouped attribute of each key that passes a join's tests.
fn passing_keys(join: &Join, inputs: &Data) -> Result<HashMap<u32, u32>> {
    let (keys, passes) =
        (inputs.slice::<u32>(join.dimension.key())?, passing(&join.tests, inputs)?);
    let grouped = join.grouped_by.map(|name| inputs.slice::<u32>(name)).transpose()?;
    let attribute = |row: usize| grouped.map_or(0, |values| values[row] % (1 << ATTRIBUTE_BITS));
    Ok((0..keys.len()).filter(|&row| passes(row)).map(|row| (keys[row], attribute(row))).collect())
}

struct StarJoin;

impl Op for StarJoin {
    fn info(&self) -> OpInfo {
        OpInfo::new(
            "star_join",
            "A query of the Star Schema Benchmark",
            "Rows of the fact table: 6M to a scale factor",
        )
        .param("query", ParamKind::choice(&NAMES), "q2.1", "Which of the 13")
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        let (query, tables) = described(case)?;
        ensure!(u32::try_from(tables.facts).is_ok(), "counts have 32 bits; keep `size` below 2^32");
        let values: usize = query.columns().iter().map(|&(_, table)| tables.rows(table)).sum();
        let cost = Cost::of_map(4 * values, MOST_GROUPS * size_of::<Group>(), values);
        Ok(Cost { result_grows: false, scattered: true, ..cost })
    }

    fn generate(&self, case: &Case, _: &Source) -> Result<Data> {
        let (query, tables) = described(case)?;
        let columns = query.columns().into_iter();
        Ok(columns.fold(Data::new(), |inputs, (name, table)| {
            inputs.with(name, tables.column(name, table))
        }))
    }

    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        let (query, tables) = described(case)?;
        let probed = |join| {
            Ok((
                inputs.slice::<u32>(Join::foreign_key(join))?,
                passing_keys(join, inputs)?,
                query.shift(join),
            ))
        };
        let joins = query.joins.iter().map(probed).collect::<Result<Vec<_>>>()?;
        let ([a, b], passes) = (
            query.measured().map(|name| inputs.slice::<u32>(name)),
            passing(&query.tests, inputs)?,
        );
        let (a, b) = (a?, b?);
        let rows = (0..tables.facts).into_par_iter().filter(|&row| passes(row)).filter_map(|row| {
            let parts =
                joins.iter().map(|(keys, passing, shift)| Some(passing.get(&keys[row])? << shift));
            Some((parts.sum::<Option<u32>>()?, query.measure_of([a[row], b[row]])))
        });
        groups::reference(rows.collect(), 0)
    }

    fn check(&self, _: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        groups::check(reference, got, 0)
    }
}
