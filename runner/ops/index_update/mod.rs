//! `index_update`: a batch of inserts into an index from keys to rows, and then of look-ups.
//!
//! Keys may repeat, and a look-up gives the newest row that has its key. Inserted rows are
//! numbered on from the index's. Every call starts from the same index.

mod cpu;
#[cfg(feature = "gpu")]
mod gpu;

use std::sync::Arc;

use anyhow::{Result, ensure};
use hashbrown::HashMap;
use rand::RngExt;

use super::indexed::{self, ensure_countable, key_at};
use super::ordered::rows_in_order;
use crate::data::{Array, Data, Files, generate};
use crate::kernels::index::NONE;
use crate::model::{Case, Checked, Cost, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source, compare_words};

/// Keys for each insert or look-up, where `batch` is left out.
const KEYS_PER_OPERATION: usize = 64;

const INPUTS: [&str; 3] = ["keys", "inserts", "probes"];

pub fn register(registry: &mut Registry) {
    let op = registry.add(IndexUpdate);
    op.cpu("paged", "A B+tree, changed in place a level at a time", cpu::InTree);
    op.cpu("merged", "Merges the inserts into a second sorted array", cpu::Merged);
    #[cfg(feature = "gpu")]
    gpu::register(op);
}

/// The inserts and the look-ups of a batch.
fn batch(case: &Case) -> Result<(usize, usize)> {
    let all = match case.has("batch") {
        true => case.count("batch")?,
        false => case.count("size")?.div_ceil(KEYS_PER_OPERATION),
    };
    let inserts = (all as f64 * case.number("insert_share")?).round() as usize;
    Ok((inserts, all - inserts))
}

/// Two sorted arrays of keys and rows, before and after.
fn merged_bytes(size: usize, inserts: usize) -> usize {
    8 * (2 * size + inserts)
}

/// The index as sorted `keys` and their `rows`.
fn index_of(file: Option<Arc<Array>>, size: usize) -> Data {
    let Some(file) = file else {
        let rows = Array::from_fn(size, |at| (at as u64 * 2_654_435_761 % size as u64) as u32);
        return Data::new()
            .with("keys", Array::from_fn(size, |at| key_at(at, size)))
            .with("rows", rows);
    };
    let rows = rows_in_order(&file);
    let keys = Array::from_fn(size, |at| file.cast::<u32>()[rows[at] as usize]);
    Data::new().with("keys", keys).with("rows", Array::from_slice(&rows))
}

struct IndexUpdate;

impl Op for IndexUpdate {
    fn info(&self) -> OpInfo {
        let op = OpInfo::new("index_update", "A batch of inserts and look-ups in an index", "Keys")
            .optional("batch", ParamKind::Count { min: 0 }, "Operations; `size` / 64 if left out")
            .param("insert_share", ParamKind::Fraction, 0.5, "The share that are inserts");
        indexed::with_page_size(op)
            .input(
                InputInfo::stored("keys", InputKind::Keys, "The keys, in any order").rows("size"),
            )
            .input(InputInfo::per_call("inserts", InputKind::Keys, "The keys to insert"))
            .input(InputInfo::per_call("probes", InputKind::Keys, "The keys to look up"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        let [_, inserts, probes] =
            INPUTS.map(|name| files.get(name).map_or(0, |it| it.array.len()));
        if inserts + probes == 0 {
            return Ok(());
        }
        ensure!(
            files.contains_key("keys"),
            "the batch is a file, so `keys` must be too; add `inputs.keys`"
        );
        let share = inserts as f64 / (inserts + probes) as f64;
        for (name, value) in [("batch", (inserts + probes).into()), ("insert_share", share.into())]
        {
            let earlier = case.params.insert(name.into(), value);
            ensure!(earlier.is_none(), "`{name}` comes from the files; remove it");
        }
        Ok(())
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        let (size, (inserts, probes)) = (case.count("size")?, batch(case)?);
        let operations = ensure_countable(inserts + probes)?;
        ensure_countable(size.saturating_add(inserts))?;
        Ok(Cost {
            picked_bytes: Some(indexed::shape(case)?.bytes(operations) as u64),
            ships_all: true,
            per_call_bytes: 4 * operations as u64,
            scattered: true,
            ..Cost::of_map(8 * size, 4 * probes, operations * size.max(2).ilog2() as usize)
        })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let [keys, ..] = indexed::file_keys(source.files, INPUTS);
        let (mut inputs, call) =
            (index_of(keys, case.count("size")?), self.generate_call(case, source)?);
        call.iter().for_each(|(name, value)| inputs.insert(name, value.clone()));
        Ok(inputs)
    }

    fn generate_call(&self, case: &Case, source: &Source) -> Result<Data> {
        let (size, (inserts, probes)) = (case.count("size")?, batch(case)?);
        let [keys, listed @ ..] = indexed::file_keys(source.files, INPUTS);
        if listed.iter().any(Option::is_some) {
            let [inserts, probes] =
                listed.map(|it| it.unwrap_or_else(|| Array::from_slice::<u32>(&[]).into()));
            return Ok(Data::new().with("inserts", inserts).with("probes", probes));
        }
        let new = generate::random::<u32>(inserts, generate::stream(case.seed, "inserts"), |rng| {
            rng.random()
        });
        let probes = generate::random::<u32>(probes, case.seed, |rng| {
            match (rng.random_range(0..4), &keys) {
                (0 | 1, Some(keys)) if size > 0 => keys.cast()[rng.random_range(0..size)],
                (0 | 1, None) if size > 0 => key_at(rng.random_range(0..size), size),
                (2, _) if inserts > 0 => new.cast()[rng.random_range(0..inserts)],
                _ => rng.random(),
            }
        });
        Ok(Data::new().with("inserts", new).with("probes", probes))
    }

    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        let (keys, rows) = (inputs.slice::<u32>("keys")?, inputs.slice::<u32>("rows")?);
        let newest: HashMap<u32, u32> =
            inputs.slice("inserts")?.iter().copied().zip(keys.len() as u32..).collect();
        let older = |probe| {
            let last = keys.partition_point(|&key| key <= probe).checked_sub(1);
            last.filter(|&last| keys[last] == probe).map_or(NONE, |last| rows[last])
        };
        let probes = inputs.slice::<u32>("probes")?;
        let answer =
            |at: usize| newest.get(&probes[at]).copied().unwrap_or_else(|| older(probes[at]));
        Ok(Data::new().with("rows", Array::from_fn(probes.len(), answer)))
    }

    fn check(&self, _: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let found =
            compare_words("rows", reference, got)?.iter().filter(|&&row| row != NONE).count();
        let checked = Checked::default().answer("found", found);
        Ok(match got.scalar::<u64>("peak_bytes") {
            Ok(bytes) => checked.metric("peak_bytes", bytes as f64),
            Err(_) => checked,
        })
    }

    /// A batch's own look-ups would miss most lost entries, so these look up every key.
    fn exact_inputs(&self, case: &Case) -> Result<Option<(Data, Data)>> {
        let mut inputs =
            self.generate(case, &Source { files: &Files::new(), scratch: "".as_ref() })?;
        let every_key = [inputs.slice::<u32>("keys")?, inputs.slice("inserts")?].concat();
        inputs.insert("probes", Array::from_slice(&every_key));
        let reference = self.reference(case, &inputs)?;
        Ok(Some((inputs, reference)))
    }
}
