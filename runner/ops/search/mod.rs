//! `search`: a batch of look-ups in sorted keys. Rows are positions in that order.

mod cpu;
#[cfg(feature = "gpu")]
mod gpu;

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use rand::RngExt;
use rayon::prelude::*;

use super::indexed::{self, ensure_countable, key_at};
use crate::data::{Array, Data, Files, generate};
use crate::kernels::index::{Lookup, NONE};
use crate::model::{Case, Checked, Cost, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Skip, Source, compare_words};

const LINE_BYTES: usize = 64;

pub fn register(registry: &mut Registry) {
    let op = registry.add(Search);
    cpu::register(op);
    #[cfg(feature = "gpu")]
    gpu::register(op);
}

fn lookup(case: &Case) -> Result<Lookup> {
    Ok(match case.text("lookup")? {
        "range" => Lookup::Range,
        "rank" => Lookup::Rank,
        _ => Lookup::Point,
    })
}

fn only_for_points(case: &Case) -> Result<(), Skip> {
    if lookup(case)? == Lookup::Point { Ok(()) } else { Err(Skip::Irrelevant) }
}

fn probe_count(case: &Case) -> Result<usize> {
    case.count(if case.has("probes") { "probes" } else { "size" })
}

/// A file's keys in order, and its probes.
fn from_files(files: &Files) -> [Option<Arc<Array>>; 2] {
    let [mut keys, probes] = indexed::file_keys(files, ["keys", "probes"]);
    if let Some(keys) = &mut keys {
        Arc::make_mut(keys).cast_mut::<u32>().par_sort_unstable();
    }
    [keys, probes]
}

struct Search;

impl Op for Search {
    fn info(&self) -> OpInfo {
        let (count, exponent) = (ParamKind::Count { min: 0 }, ParamKind::Number { min: Some(0.0) });
        let kinds = ParamKind::choice(&["point", "range", "rank"]);
        let op = OpInfo::new("search", "A batch of look-ups in sorted keys", "Keys")
            .optional("probes", count.clone(), "Look-ups in a call; `size` if left out")
            .param("lookup", kinds, "point", "What a look-up finds")
            .param("span", count, 1 << 16, "A range's high end less its low one")
            .param("match_rate", ParamKind::Fraction, 0.5, "The share of probes that are keys")
            .param("skew", exponent, 0, "The Zipf exponent of the keys that probes match");
        indexed::with_page_size(op)
            .input(
                InputInfo::stored("keys", InputKind::Keys, "The keys, in any order").rows("size"),
            )
            .input(InputInfo::per_call("probes", InputKind::Keys, "What to find").rows("probes"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        if files.contains_key("probes") {
            ensure!(
                files.contains_key("keys"),
                "`probes` is a file, so `keys` must be too; add `inputs.keys`"
            );
            for name in ["match_rate", "skew"] {
                ensure!(!case.has(name), "`{name}` shapes generated probes, not files; remove it");
            }
        }
        let unordered =
            files.values().find(|file| file.encoded || file.signed || !file.nulls.is_empty());
        match unordered.filter(|_| case.text("lookup").is_ok_and(|kind| kind != "point")) {
            Some(file) => bail!(
                "ranges and ranks need whole numbers from 0 to 4294967295 in every row, which {} \
                 does not have; use lookup = \"point\"",
                file.origin
            ),
            None => Ok(()),
        }
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        indexed::shape(case)?;
        let (size, probes) =
            (ensure_countable(case.count("size")?)?, ensure_countable(probe_count(case)?)?);
        let words = if lookup(case)? == Lookup::Range { 2 * probes } else { probes };
        Ok(Cost {
            picked_bytes: Some((LINE_BYTES * probes) as u64),
            ships_all: true,
            per_call_bytes: 4 * words as u64,
            scattered: true,
            ..Cost::of_map(4 * size, 4 * words, words * size.max(2).ilog2() as usize)
        })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let ([keys, _], size) = (from_files(source.files), case.count("size")?);
        let keys = keys.unwrap_or_else(|| Array::from_fn(size, |at| key_at(at, size)).into());
        Ok(self.generate_call(case, source)?.with("keys", keys))
    }

    fn generate_call(&self, case: &Case, source: &Source) -> Result<Data> {
        let ([keys, probes], size) =
            (indexed::file_keys(source.files, ["keys", "probes"]), case.count("size")?);
        let (rank, rate) =
            (generate::ranks(size, case.number("skew")?)?, case.number("match_rate")?);
        let count = probe_count(case)?;
        let draw = |rng: &mut generate::Rng| {
            if size == 0 || rng.random::<f64>() >= rate {
                return rng.random();
            }
            // Popular keys are not neighbours.
            let at = (u64::from(rank(rng)) * 2_654_435_761 % size as u64) as usize;
            keys.as_ref().map_or_else(|| key_at(at, size), |keys| keys.cast()[at])
        };
        let mut probes =
            probes.unwrap_or_else(|| generate::random::<u32>(count, case.seed, draw).into());
        if lookup(case)? == Lookup::Range {
            let (lows, span) =
                (probes.cast::<u32>(), case.count("span")?.try_into().unwrap_or(u32::MAX));
            let end = |at: usize| lows[at / 2].saturating_add(at as u32 % 2 * span);
            probes = Array::from_fn(2 * lows.len(), end).into();
        }
        Ok(Data::new().with("probes", probes))
    }

    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        let (keys, probes, lookup) =
            (inputs.slice::<u32>("keys")?, inputs.slice::<u32>("probes")?, lookup(case)?);
        let answer = |at: usize| {
            let is_low_end = lookup == Lookup::Range && at.is_multiple_of(2);
            let rank =
                keys.partition_point(
                    |&key| if is_low_end { key < probes[at] } else { key <= probes[at] },
                );
            match lookup {
                Lookup::Point if keys[..rank].last() == Some(&probes[at]) => rank as u32 - 1,
                Lookup::Point => NONE,
                _ => rank as u32,
            }
        };
        Ok(Data::new().with("rows", Array::from_fn(probes.len(), answer)))
    }

    fn check(&self, case: &Case, inputs: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let (keys, expected) = (inputs.slice::<u32>("keys")?, reference.slice::<u32>("rows")?);
        let found: u64 = match lookup(case)? {
            Lookup::Point => {
                let rows = got.slice_of_len::<u32>("rows", expected.len())?;
                // Any row that has the key will do.
                let same_key = |a: u32, b: u32| {
                    keys.get(a as usize).is_some_and(|key| keys.get(b as usize) == Some(key))
                };
                let mut both = rows.iter().zip(expected);
                if let Some(at) =
                    both.position(|(&row, &right)| row != right && !same_key(row, right))
                {
                    bail!("rows[{at}] is {}, not {}", rows[at], expected[at]);
                }
                rows.iter().filter(|&&row| row != NONE).count() as u64
            }
            Lookup::Range => {
                let ranges = compare_words("rows", reference, got)?.as_chunks().0;
                ranges.iter().map(|[start, end]| u64::from(end - start)).sum()
            }
            Lookup::Rank => {
                compare_words("rows", reference, got)?.iter().map(|&rank| u64::from(rank)).sum()
            }
        };
        Ok(Checked::default().answer("found", found))
    }
}
