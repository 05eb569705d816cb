//! `scan`: the inclusive prefix sums of a column, in 32 bits, wrapping. Nulls add nothing.
//!
//! With segments, a bit for each row in `heads`, from the lowest up, says where sums start again.

mod cpu;
#[cfg(feature = "gpu")]
mod gpu;

use anyhow::{Result, ensure};
use rand::RngExt;

use super::keys::with_shared_null;
use super::{numbers, ordered};
use crate::data::{Array, Data, Dtype, Files, generate};
use crate::model::{Case, Checked, Cost, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source, compare_words};

const TYPES: &[Dtype] = &[Dtype::U32, Dtype::I32];

pub fn register(registry: &mut Registry) {
    let op = registry.add(Scan);
    op.cpu("simd", "Vector prefix sums; threads pass their blocks' totals on", cpu::Scan);
    #[cfg(feature = "gpu")]
    gpu::register(op);
}

fn is_head(heads: Option<&[u32]>, row: usize) -> bool {
    heads.is_some_and(|heads| heads[row / 32] >> (row % 32) & 1 == 1)
}

fn heads_of(inputs: &Data) -> Option<&[u32]> {
    inputs.slice("heads").ok()
}

/// The sums, before they wrap.
fn exact_sums<'a>(values: &'a Array, heads: Option<&'a [u32]>) -> impl Iterator<Item = i64> + 'a {
    let is_signed = values.dtype() == Dtype::I32;
    values.cast::<u32>().iter().enumerate().scan(0i64, move |sum, (row, &bits)| {
        let value = if is_signed { i64::from(bits as i32) } else { i64::from(bits) };
        *sum = if is_head(heads, row) { value } else { *sum + value };
        Some(*sum)
    })
}

fn from_files(case: &Case, files: &Files) -> Result<Data> {
    let mut inputs = Data::new();
    if let Some(file) = files.get("values") {
        inputs.insert("values", numbers::convert(file, numbers::dtype(case)?)?);
    }
    if let Some(keys) = files.get("segments").map(with_shared_null) {
        let keys = keys.cast::<u32>();
        let starts = |row: usize| row < keys.len() && (row == 0 || keys[row] != keys[row - 1]);
        let word = |word: usize| (0..32).map(|bit| u32::from(starts(32 * word + bit)) << bit).sum();
        inputs.insert("heads", Array::from_fn::<u32>(keys.len().div_ceil(32), word));
    }
    Ok(inputs)
}

struct Scan;

impl Op for Scan {
    fn info(&self) -> OpInfo {
        let op = OpInfo::new("scan", "Prefix sums, of a whole column or of its segments", "Values");
        let segments = "Keys; a segment starts where they change";
        numbers::with_params(op, TYPES)
            .optional("segment", ParamKind::Count { min: 1 }, "The mean length of a segment")
            .input(InputInfo::stored("values", InputKind::Numbers, "The column").rows("size"))
            .input(InputInfo::stored("segments", InputKind::Keys, segments).rows("size"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        let has_both = files.contains_key("segments") && case.has("segment");
        ensure!(!has_both, "`segment` shapes generated segments, not files; remove it");
        let Some(file) = files.get("values") else { return Ok(()) };
        numbers::resolve_type(case, file, TYPES)?;
        let inputs = from_files(case, files)?;
        let values = inputs.array("values")?;
        let least = if values.dtype() == Dtype::I32 { i32::MIN.into() } else { 0 };
        let wraps = exact_sums(values, heads_of(&inputs)).position(|sum| (sum - least) >> 32 != 0);
        let (origin, dtype) = (&file.origin, values.dtype());
        ensure!(
            wraps.is_none(),
            "the running sum of {origin} leaves {dtype} at row {}; scale the values down",
            wraps.unwrap_or(0) + 1
        );
        Ok(())
    }

    fn plan(&self, case: &Case, files: &Files) -> Result<Cost> {
        let size = ordered::size(case)?;
        let has_heads = case.has("segment") || files.contains_key("segments");
        let head_words = if has_heads { size.div_ceil(32) } else { 0 };
        Ok(Cost::of_map(4 * (size + head_words), 4 * size, size))
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let (size, mut inputs) = (case.count("size")?, from_files(case, source.files)?);
        if !inputs.has("values") {
            let values = match numbers::dtype(case)? {
                Dtype::I32 => generate::random(size, case.seed, |rng| rng.random_range(-8..=8i32)),
                _ => generate::random(size, case.seed, |rng| rng.random_range(0..16u32)),
            };
            inputs.insert("values", values);
        }
        if case.has("segment") {
            let (length, seed) =
                (case.count("segment")? as u64, generate::stream(case.seed, "heads"));
            let heads = generate::random::<u32>(size.div_ceil(32), seed, |rng| {
                (0..32).map(|bit| u32::from(rng.random_range(0..length) == 0) << bit).sum()
            });
            inputs.insert("heads", heads);
        }
        Ok(inputs)
    }

    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        let (values, mut reference) = (inputs.array("values")?, Data::new());
        let room = reference.room::<u32>("sums", values.len()).iter_mut();
        room.zip(exact_sums(values, heads_of(inputs))).for_each(|(sum, exact)| *sum = exact as u32);
        Ok(reference)
    }

    fn check(&self, case: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let last = compare_words("sums", reference, got)?.last().copied();
        Ok(Checked::default().answer("last", ordered::number(case, last.unwrap_or(0))?))
    }
}
