//! `group_by`: the count and the exact sum of the rows of each key, in any order.
//!
//! Null keys make one group. A null value adds nothing, but its row counts.

mod contract;
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;

use anyhow::{Context, Result, ensure};
use rand::RngExt;

use super::groups::{self, FEW_GROUPS, Group};
use super::{keys, numbers};
use crate::data::generate::{self, scattered_key, stream};
use crate::data::{Array, Data, Dtype, Element, Files};
use crate::model::{Case, Checked, Cost, Facts, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source};

/// Generated values are below this in magnitude, so the sums of large groups outgrow 32 bits.
const VALUE_LIMIT: i32 = 1 << 24;

/// The same for `i64`, whose sums stay far within 64 bits, since the signs are random.
const WIDE_VALUE_LIMIT: i64 = 1 << 40;

const TYPES: &[Dtype] = &[Dtype::I32, Dtype::I64];

/// What is added up. Sums wrap, so they are exact in any order if the last one fits.
trait Value: Element + Default + Into<i64> {}
impl Value for i32 {}
impl Value for i64 {}

pub fn register(registry: &mut Registry) {
    let op = registry.add(GroupBy);
    op.cpu("adaptive", "A table for each thread; radix partitions for many groups", cpu::Adaptive);
    contract::register(op);
    #[cfg(feature = "gpu")]
    gpu::register(op);
}

struct GroupBy;

impl Op for GroupBy {
    fn info(&self) -> OpInfo {
        let skew = ParamKind::Number { min: Some(0.0) };
        let op = OpInfo::new("group_by", "The count and exact sum of the rows of each key", "Rows");
        numbers::with_params(op, TYPES)
            .param("groups", ParamKind::Count { min: 1 }, 1024, "How many keys rows are drawn from")
            .param("skew", skew, 0, "The Zipf exponent of the keys' shares; 0 is uniform")
            .param("sorted", ParamKind::Flag, false, "The keys come in ascending order")
            .input(InputInfo::stored("keys", InputKind::Keys, "What to group by").rows("size"))
            .input(InputInfo::stored("values", InputKind::Numbers, "What to add up").rows("size"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        if let Some(keys) = files.get("keys") {
            for name in ["groups", "skew", "sorted"] {
                let origin = &keys.origin;
                ensure!(!case.has(name), "the keys come from {origin}; remove `{name}`");
            }
        }
        let Some(values) = files.get("values") else { return Ok(()) };
        numbers::resolve_type(case, values, TYPES)?;
        // Only values this large can have a sum beyond 64 bits, which the oracle refuses.
        let most = i64::MAX.unsigned_abs() / values.array.len().max(1) as u64;
        let wide = values.array.as_slice::<i64>().unwrap_or_default();
        if let Some(keys) = files.get("keys")
            && wide.iter().any(|value| value.unsigned_abs() > most)
        {
            let keys = keys::with_shared_null(keys);
            let inputs = Data::new().with("keys", keys).with("values", values.array.clone());
            self.reference(case, &inputs).with_context(|| values.origin.clone())?;
        }
        Ok(())
    }

    fn plan(&self, case: &Case, files: &Files) -> Result<Cost> {
        for name in ["size", "groups"] {
            let (count, most) = (case.count(name)?, u32::MAX as usize);
            ensure!(
                count <= most,
                "keys and counts have 32 bits; lower `{name}` to {most} or less"
            );
        }
        let rows = case.count("size")?;
        let (possible, expected) = match files.get("keys") {
            // A bound, which dictionary codes reach.
            Some(keys) => {
                let highest = keys.array.cast::<u32>().iter().max().map_or(0, |&key| key as usize);
                let possible = highest + 1 + keys.nulls.len().min(1);
                (possible, possible.min(rows))
            }
            None => {
                let possible = case.count("groups")?;
                let drawn_share = -(-(rows as f64) / possible as f64).exp_m1();
                (possible, (possible as f64 * drawn_share).ceil() as usize)
            }
        };
        numbers::scale(case)?;
        let (columns, value_bytes) =
            if has_values(files) { (2, numbers::dtype(case)?.bytes()) } else { (1, 0) };
        Ok(Cost {
            stored_bytes: (rows * (4 + value_bytes)) as u64,
            result_bytes: (expected * size_of::<Group>()) as u64,
            flops: (rows * columns) as f64,
            result_grows: possible > FEW_GROUPS,
            scattered: expected > FEW_GROUPS,
            ..Cost::default()
        })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let (rows, files) = (case.count("size")?, source.files);
        let mut inputs = match files.get("keys") {
            Some(file) => Data::new().with("keys", keys::with_shared_null(file)),
            None => Data::new().with("keys", random_keys(case)?),
        };
        if let Some(file) = files.get("values") {
            inputs.insert("values", numbers::convert(file, numbers::dtype(case)?)?);
        } else if has_values(files) {
            let seed = stream(case.seed, "values");
            let values = if numbers::dtype(case)? == Dtype::I64 {
                generate::random(rows, seed, |rng| {
                    rng.random_range(-WIDE_VALUE_LIMIT..WIDE_VALUE_LIMIT)
                })
            } else {
                generate::random(rows, seed, |rng| rng.random_range(-VALUE_LIMIT..VALUE_LIMIT))
            };
            inputs.insert("values", values);
        }
        Ok(inputs)
    }

    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        let reference = if is_wide(inputs) { reference_of::<i64> } else { reference_of::<i32> };
        reference(inputs, numbers::scale(case)?)
    }

    fn check(&self, case: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        groups::check(reference, got, numbers::scale(case)?)
    }

    fn facts(&self, _: &Case, _: &Data, reference: &Data) -> Result<Facts> {
        let groups = groups::groups_in(reference)?;
        let largest = groups.iter().map(|group| group.count).max().unwrap_or(0);
        Ok(Facts::from([
            ("groups".into(), groups.len().into()),
            ("largest_group".into(), largest.into()),
        ]))
    }
}

fn reference_of<V: Value>(inputs: &Data, scale: u32) -> Result<Data> {
    let (keys, values) = columns::<V>(inputs)?;
    let row = |index| (keys[index], values.map_or(V::default(), |values| values[index]));
    groups::reference((0..keys.len()).map(row).collect(), scale)
}

/// A file of keys with no file of values is only counted.
fn has_values(files: &Files) -> bool {
    files.contains_key("values") || !files.contains_key("keys")
}

fn random_keys(case: &Case) -> Result<Array> {
    let rank = generate::ranks(case.count("groups")?, case.number("skew")?)?;
    let names = stream(case.seed, "names");
    let keys = generate::random(case.count("size")?, stream(case.seed, "keys"), |rng| {
        scattered_key(rank(rng), names)
    });
    keys::sorted_if_asked(case, keys)
}

fn is_wide(inputs: &Data) -> bool {
    inputs.has("values") && inputs.array("values").is_ok_and(|values| values.dtype() == Dtype::I64)
}

/// The keys, and the values if there are any.
fn columns<V: Value>(inputs: &Data) -> Result<(&[u32], Option<&[V]>)> {
    let keys = inputs.slice("keys")?;
    let values = inputs.has("values").then(|| inputs.slice("values")).transpose()?;
    let (rows, value_rows) = (keys.len(), values.map_or(keys.len(), <[V]>::len));
    ensure!(rows == value_rows, "there are {rows} keys but {value_rows} values");
    Ok((keys, values))
}
