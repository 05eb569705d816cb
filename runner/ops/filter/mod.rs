//! `filter`: how many values lie strictly between two bounds, or those values in order.
//!
//! Nulls and NaNs pass nothing. Variants handle every type as integers of its width.

mod bounds;
mod contract;
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
mod word;

use anyhow::{Result, bail, ensure};
use rand::RngExt;
use rayon::prelude::*;

use self::bounds::Bounds;
use self::word::{Word, by_width};
use super::numbers;
use crate::data::{Array, Data, Dtype, FileData, Files, generate};
use crate::kernels::parallel;
use crate::model::{Case, Checked, Cost, Facts, InputInfo, InputKind, OpInfo, Param, ParamKind};
use crate::op::{Op, Registry, Skip, Source};

const TYPES: &[Dtype] = &[Dtype::F32, Dtype::I32, Dtype::I64, Dtype::F64];

pub fn register(registry: &mut Registry) {
    let op = registry.add(Filter);
    op.cpu("simd_count", "Vector compares, added up", cpu::Count);
    op.cpu("simd_compress", "Vector compress, in one pass on any number of threads", cpu::Compress);
    contract::register(op);
    #[cfg(feature = "gpu")]
    gpu::register(op);
    op.split(&["simd_count", "simd_compress", "count", "look_back"], join_halves);
}

fn join_halves(case: &Case, [first, rest]: [&Data; 2], out: &mut Data) -> Result<()> {
    if !keeps_values(case)? {
        out.set_scalar("count", first.scalar::<u64>("count")? + rest.scalar::<u64>("count")?);
        return Ok(());
    }
    let (first, rest) = (first.array("values")?, rest.array("values")?);
    let [values] = out.rooms([("values", first.dtype(), first.len() + rest.len())]);
    let (front, back) = values.bytes_mut().split_at_mut(first.bytes().len());
    parallel::copy(first.bytes(), front);
    parallel::copy(rest.bytes(), back);
    Ok(())
}

fn keeps_values(case: &Case) -> Result<bool> {
    Ok(case.text("output")? == "values")
}

/// For a variant that gives only this `output`.
fn only_for(output: &str, case: &Case) -> Result<(), Skip> {
    if case.text("output")? == output { Ok(()) } else { Err(Skip::Irrelevant) }
}

struct Filter;

impl Op for Filter {
    fn info(&self) -> OpInfo {
        let bound = || ParamKind::Number { min: None };
        let outputs = ParamKind::choice(&["count", "values"]);
        let op = OpInfo::new("filter", "The values between two bounds, or their count", "Values");
        numbers::with_params(op, TYPES)
            .param("output", outputs, "count", "How many pass, or those values in order")
            .optional("selectivity", ParamKind::Fraction, "The share that passes; 0.5 if no bound")
            .optional("above", bound(), "Only greater values pass")
            .optional("below", bound(), "Only smaller values pass")
            .input(InputInfo::stored("values", InputKind::Numbers, "The column").rows("size"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        let bounded = case.has("above") || case.has("below");
        let mut chosen = None;
        if let Some(file) = files.get("values") {
            numbers::resolve_type(case, file, TYPES)?;
            if case.has("selectivity") || !bounded {
                let bounds = Bounds::of(case)?;
                chosen = Some(by_width!(bounds.dtype, bound_for_selectivity(case, file, &bounds))?);
            }
        }
        ensure!(
            !(bounded && case.has("selectivity")),
            "`selectivity` chooses the bound; remove either it, or `above` and `below`"
        );
        if let (Some(above), Some(below)) = (case.params.get("above"), case.params.get("below")) {
            let in_order = match (above, below) {
                (Param::Int(above), Param::Int(below)) => above < below,
                _ => above.as_number() < below.as_number(),
            };
            ensure!(in_order, "no value is above {above} and below {below}; swap them");
        }
        bounds::ensure_exact(case)?;
        case.params.extend(chosen.map(|below| ("below".into(), below)));
        Ok(())
    }

    fn plan(&self, case: &Case, files: &Files) -> Result<Cost> {
        let (size, bounds) = (case.count("size")? as f64, Bounds::of(case)?);
        let bytes = bounds.dtype.bytes() as f64 * size;
        let result_grows = keeps_values(case)?;
        let result_bytes = match files.get("values") {
            _ if !result_grows => 8.0,
            Some(file) => bytes * by_width!(bounds.dtype, share_of_file(file, &bounds))?,
            None => bytes * bounds.generated_share(),
        };
        let (stored_bytes, result_bytes) = (bytes as u64, result_bytes as u64);
        Ok(Cost { stored_bytes, result_bytes, flops: size, result_grows, ..Cost::default() })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let (size, bounds) = (case.count("size")?, Bounds::of(case)?);
        let values = match (source.files.get("values"), bounds.dtype) {
            (Some(file), _) => by_width!(bounds.dtype, with_failing_nulls(file, &bounds))?,
            (None, Dtype::F32) => generate::random(size, case.seed, |rng| rng.random::<f32>()),
            (None, Dtype::F64) => generate::random(size, case.seed, |rng| rng.random::<f64>()),
            (None, Dtype::I64) => generate::random(size, case.seed, |rng| rng.random::<i64>()),
            (None, _) => generate::random(size, case.seed, |rng| rng.random::<i32>()),
        };
        Ok(Data::new().with("values", values))
    }

    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        let bounds = Bounds::of(case)?;
        let values = inputs.array("values")?;
        Ok(by_width!(bounds.dtype, reference(values, &bounds, keeps_values(case)?)))
    }

    fn check(&self, case: &Case, inputs: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let kept = keeps_values(case)?.then(|| got.array("values")).transpose()?;
        let count = kept.map_or_else(|| got.scalar("count"), |kept| Ok(kept.len() as u64))?;
        let expected = reference.scalar::<u64>("count")?;
        ensure!(count == expected, "{count} values passed, not {expected}");
        if let Some(kept) = kept {
            let (values, dtype) = (inputs.array("values")?, numbers::dtype(case)?);
            ensure!(kept.dtype() == dtype, "the values are {}, not {dtype}", kept.dtype());
            if digest(kept.cast()) != reference.scalar::<u64>("digest")? {
                by_width!(dtype, name_first_difference(values, kept, &Bounds::of(case)?))?;
            }
        }
        Ok(Checked::default().answer("count", count))
    }

    fn facts(&self, case: &Case, _: &Data, reference: &Data) -> Result<Facts> {
        let share = reference.scalar::<u64>("count")? as f64 / case.count("size")?.max(1) as f64;
        Ok(Facts::from([("selectivity".into(), share.into())]))
    }
}

fn reference<W: Word>(values: &Array, bounds: &Bounds, keeps_values: bool) -> Data {
    let passing = values.cast::<W>().par_iter().copied().filter(|&bits| bounds.admit(bits));
    if !keeps_values {
        return Data::new().with("count", Array::from_slice(&[passing.count() as u64]));
    }
    let passing: Vec<W> = passing.collect();
    Data::new()
        .with("count", Array::from_slice(&[passing.len() as u64]))
        .with("digest", Array::from_slice(&[digest(bytemuck::cast_slice(&passing))]))
}

/// The bits of a file's values, with `null` for each null, or without them.
fn file_values<W: Word>(file: &FileData, dtype: Dtype, null: Option<W>) -> Result<Vec<W>> {
    let (array, mut nulls) = (numbers::convert(file, dtype)?, file.nulls.iter().peekable());
    let rows = array.cast::<W>().iter().enumerate();
    Ok(rows
        .filter_map(|(row, &bits)| nulls.next_if_eq(&&row).map_or(Some(bits), |_| null))
        .collect())
}

/// Nulls become a value that fails, so that they are still read. If none fails they are left out.
fn with_failing_nulls<W: Word>(file: &FileData, bounds: &Bounds) -> Result<Array> {
    let values = file_values(file, bounds.dtype, bounds.outsider::<W>())?;
    let mut array = Array::zeroed(bounds.dtype, &[values.len()]);
    array.cast_mut().copy_from_slice(&values);
    Ok(array)
}

fn bound_for_selectivity<W: Word>(case: &Case, file: &FileData, bounds: &Bounds) -> Result<Param> {
    let wanted = (bounds::selectivity(case)? * file.array.len() as f64).round() as usize;
    Ok(bounds.quantile(file_values::<W>(file, bounds.dtype, None)?, wanted))
}

fn share_of_file<W: Word>(file: &FileData, bounds: &Bounds) -> Result<f64> {
    let values = numbers::convert(file, bounds.dtype)?;
    let passing = values.cast::<W>().par_iter().filter(|&&bits| bounds.admit(bits)).count();
    let nulls = if bounds.admit(0i32) { file.nulls.len() } else { 0 };
    Ok(passing.saturating_sub(nulls) as f64 / values.len().max(1) as f64)
}

/// Depends on every word and on its place.
fn digest(values: &[i32]) -> u64 {
    let placed = values.par_iter().with_min_len(1 << 14).enumerate();
    placed
        .map(|(at, bits)| generate::mix((at as u64) << 32 | u64::from(bits.cast_unsigned())))
        .reduce(|| 0, u64::wrapping_add)
}

fn name_first_difference<W: Word>(values: &Array, kept: &Array, bounds: &Bounds) -> Result<()> {
    let passing = values.cast::<W>().iter().filter(|&&bits| bounds.admit(bits));
    let Some((at, (&got, &expected))) = kept
        .cast::<W>()
        .iter()
        .zip(passing)
        .enumerate()
        .find(|(_, (got, expected))| got != expected)
    else {
        bail!("the reference is not of these inputs")
    };
    let [got, expected] = [got, expected].map(|bits| bounds.param(bits.into()));
    bail!("value {at} of the result is {got}, not {expected}")
}
