//! `hash_join`: every pair of a build row and a probe row whose keys are equal, in any order.
//!
//! The result, `pairs`, holds each pair's build row and then its probe row. Every call builds its
//! table. Nulls match nothing.

mod contract;
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
#[cfg(feature = "gpu")]
mod matcher;
#[cfg(feature = "gpu")]
mod nested;
mod oracle;

use anyhow::{Result, bail, ensure};
use rand::RngExt;

use super::keys::{sorted_if_asked, with_distinct_nulls};
use crate::data::generate::{self, scattered_key};
use crate::data::{Array, Data, Files};
use crate::model::{Case, Checked, Cost, Facts, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source};

/// Probe rows for each build row, where `build` is left out.
const PROBES_PER_BUILD_ROW: usize = 16;

/// Tables keep a bit of a row number as a flag, and need up to one and a half words a row.
const MOST_BUILD_ROWS: usize = 1 << 30;

/// Pairs are counted in 32 bits, and a GPU's check of that count leaves some room for rounding.
const MOST_PAIRS: u64 = 4_000_000_000;

pub fn register(registry: &mut Registry) {
    let op = registry.add(HashJoin);
    op.cpu("prefetch", "Probes in row order, fetching buckets ahead", cpu::Join::Prefetch);
    op.cpu("radix", "Partitions the probes, so that buckets stay in the cache", cpu::Join::Radix);
    contract::register(op);
    #[cfg(feature = "gpu")]
    gpu::register(op);
}

fn build_rows(case: &Case) -> Result<usize> {
    if case.has("build") {
        return case.count("build");
    }
    Ok(case.count("size")?.div_ceil(PROBES_PER_BUILD_ROW))
}

/// The distinct keys of a generated build side.
fn distinct_keys(case: &Case) -> Result<usize> {
    Ok(build_rows(case)?.div_ceil(case.count("duplicates")?.max(1)))
}

/// The inputs, if they come from files.
fn from_files(files: &Files) -> Option<Data> {
    let [build, probe] = with_distinct_nulls([files.get("build")?, files.get("probe")?]);
    Some(Data::new().with("build", build).with("probe", probe))
}

fn expected_pairs(case: &Case, files: &Files) -> Result<f64> {
    let (size, build) = (case.count("size")? as f64, build_rows(case)? as f64);
    let Some(inputs) = from_files(files) else {
        return Ok(size * case.number("match_rate")? * build / distinct_keys(case)?.max(1) as f64);
    };
    let (all_build, all_probe) = (inputs.slice("build")?, inputs.slice("probe")?);
    let sampled = size / all_probe.len().max(1) as f64 * build / all_build.len().max(1) as f64;
    Ok(oracle::summarize(all_build, all_probe).pairs as f64 * sampled)
}

fn ensure_countable(pairs: u64) -> Result<()> {
    ensure!(
        pairs <= MOST_PAIRS,
        "the result would have {pairs} pairs, and the most is {MOST_PAIRS}; \
         lower `size`, or the number of build rows that share a key"
    );
    Ok(())
}

struct HashJoin;

impl Op for HashJoin {
    fn info(&self) -> OpInfo {
        let keys = |name, about| InputInfo::stored(name, InputKind::Keys, about);
        let (count, exponent) =
            (|min| ParamKind::Count { min }, ParamKind::Number { min: Some(0.0) });
        OpInfo::new("hash_join", "Every pair of rows whose keys are equal", "Probe rows")
            .optional("build", count(0), "Build rows; a sixteenth of `size` if left out")
            .param("match_rate", ParamKind::Fraction, 0.5, "The share of probe rows that match")
            .param("duplicates", count(1), 1, "Build rows for each key")
            .param("skew", exponent, 0, "The Zipf exponent of the keys that probes match")
            .param("sorted", ParamKind::Flag, false, "Both sides' keys come in ascending order")
            .input(keys("build", "The keys that the table is built from").rows("build"))
            .input(keys("probe", "The keys that are looked up").rows("size"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        match (files.contains_key("build"), files.contains_key("probe")) {
            (false, false) => return Ok(()),
            (true, false) => bail!("`build` is a file, so `probe` must be too; add `inputs.probe`"),
            (false, true) => bail!("`probe` is a file, so `build` must be too; add `inputs.build`"),
            (true, true) => {}
        }
        for name in ["match_rate", "duplicates", "skew", "sorted"] {
            ensure!(!case.has(name), "`{name}` shapes generated keys, not files; remove it");
        }
        Ok(())
    }

    fn plan(&self, case: &Case, files: &Files) -> Result<Cost> {
        let (size, build) = (case.count("size")?, build_rows(case)?);
        ensure!(u32::try_from(size).is_ok(), "row numbers have 32 bits; keep `size` below 2^32");
        ensure!(build <= MOST_BUILD_ROWS, "a table holds 2^30 rows at most; lower `build`");
        let pairs = expected_pairs(case, files)?.round() as u64;
        ensure_countable(pairs)?;
        Ok(Cost {
            stored_bytes: 4 * (size + build) as u64,
            result_bytes: 8 * pairs,
            flops: (size + build) as f64,
            result_grows: true,
            scattered: true,
            ..Cost::default()
        })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        if let Some(inputs) = from_files(source.files) {
            return Ok(inputs);
        }
        let (distinct, keys) = (distinct_keys(case)?, generate::stream(case.seed, "keys"));
        let build =
            Array::from_fn(build_rows(case)?, |row| scattered_key((row % distinct) as u32, keys));
        let (present, rate) =
            (generate::ranks(distinct, case.number("skew")?)?, case.number("match_rate")?);
        let probe = generate::random(case.count("size")?, case.seed, |rng| {
            let matches = rng.random::<f64>() < rate;
            let index = if matches { present(rng) } else { rng.random_range(distinct as _..=!0) };
            scattered_key(index, keys)
        });
        let (build, probe) = (sorted_if_asked(case, build)?, sorted_if_asked(case, probe)?);
        Ok(Data::new().with("build", build).with("probe", probe))
    }

    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        let summary = oracle::summarize(inputs.slice("build")?, inputs.slice("probe")?);
        ensure_countable(summary.pairs)?;
        Ok(Data::new()
            .with("matches", Array::from_slice(&[summary.pairs]))
            .with("matched_rows", Array::from_slice(&[summary.matched_rows]))
            .with("digest", Array::from_slice(&[summary.digest])))
    }

    fn check(&self, _: &Case, inputs: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let (pairs, odd) = got.slice::<u32>("pairs")?.as_chunks::<2>();
        ensure!(odd.is_empty(), "the result ends in half a pair");
        let (matches, expected) = (pairs.len() as u64, reference.scalar::<u64>("matches")?);
        ensure!(matches == expected, "there are {matches} pairs, not {expected}");
        if oracle::digest(pairs) != reference.scalar::<u64>("digest")? {
            bail!(oracle::first_fault(inputs.slice("build")?, inputs.slice("probe")?, pairs));
        }
        Ok(Checked::default().answer("matches", matches))
    }

    fn facts(&self, _: &Case, inputs: &Data, reference: &Data) -> Result<Facts> {
        let probes = inputs.array("probe")?.len().max(1) as f64;
        let match_rate = reference.scalar::<u64>("matched_rows")? as f64 / probes;
        Ok(Facts::from([
            ("build_rows".into(), inputs.array("build")?.len().into()),
            ("match_rate".into(), match_rate.into()),
            ("matches".into(), reference.scalar::<u64>("matches")?.into()),
        ]))
    }
}
