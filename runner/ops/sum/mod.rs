//! `sum`: the sum of a column. Nulls add nothing.
//!
//! Integers and decimals are exact: variants add in 64 bits, wrapping, which gives one answer in any order.
//! An `f32` sum depends on the order, so it gets a tolerance, and a second check on whole numbers.

mod contract;
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;

use anyhow::{Context, Result, ensure};
use rand::RngExt;

use super::numbers;
use crate::data::{Array, Data, Dtype, Files, generate};
use crate::model::{Case, Checked, Cost, InputInfo, InputKind, OpInfo};
use crate::op::{Op, Registry, Source};

/// Of the sum of magnitudes. Adding in short runs errs far less; one long run errs far more.
const TOLERANCE: f64 = 1e-5;

const TYPES: &[Dtype] = &[Dtype::F32, Dtype::I32, Dtype::I64];

pub fn register(registry: &mut Registry) {
    let op = registry.add(Sum);
    op.cpu("simd", "Several vector accumulators, over short runs", cpu::sum);
    contract::register(op);
    #[cfg(feature = "gpu")]
    gpu::register(op);
    op.split(&["simd", "workgroup"], add_halves);
}

fn add_halves(_: &Case, [first, rest]: [&Data; 2], out: &mut Data) -> Result<()> {
    match first.array("sum")?.dtype() {
        Dtype::F64 => {
            out.set_scalar("sum", first.scalar::<f64>("sum")? + rest.scalar::<f64>("sum")?)
        }
        _ => out.set_scalar("sum", first.scalar::<i64>("sum")?.wrapping_add(rest.scalar("sum")?)),
    }
    Ok(())
}

struct Sum;

impl Op for Sum {
    fn info(&self) -> OpInfo {
        let op = OpInfo::new("sum", "The sum of a column; exact for integers", "Values");
        numbers::with_params(op, TYPES)
            .input(InputInfo::stored("values", InputKind::Numbers, "The column").rows("size"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        let Some(file) = files.get("values") else { return Ok(()) };
        numbers::resolve_type(case, file, TYPES)?;
        let inputs = Data::new().with("values", numbers::convert(file, numbers::dtype(case)?)?);
        self.reference(case, &inputs).map(drop).with_context(|| file.origin.clone())
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        numbers::scale(case)?;
        let size = case.count("size")? as u64;
        let stored_bytes = size * numbers::dtype(case)?.bytes() as u64;
        Ok(Cost { stored_bytes, result_bytes: 8, flops: size as f64, ..Cost::default() })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let (size, dtype) = (case.count("size")?, numbers::dtype(case)?);
        let values = match (source.files.get("values"), dtype) {
            (Some(file), _) => numbers::convert(file, dtype)?,
            (None, Dtype::F32) => {
                generate::random(size, case.seed, |rng| rng.random::<f32>()).into()
            }
            (None, Dtype::I32) => {
                generate::random(size, case.seed, |rng| rng.random::<i32>()).into()
            }
            (None, _) => generate::random(size, case.seed, |rng| rng.random::<i64>() >> 22).into(),
        };
        Ok(Data::new().with("values", values))
    }

    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        let values = inputs.array("values")?;
        let exact: i128 = match values.dtype() {
            Dtype::F32 => return float_reference(values.cast(), TOLERANCE),
            Dtype::I32 => values.cast::<i32>().iter().map(|&value| i128::from(value)).sum(),
            _ => values.as_slice::<i64>()?.iter().map(|&value| i128::from(value)).sum(),
        };
        let sum = numbers::narrow_sum(exact, numbers::scale(case)?)?;
        Ok(Data::new().with("sum", Array::from_slice(&[sum])))
    }

    fn check(&self, case: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        if !reference.has("tolerance") {
            let (sum, expected) = (got.scalar::<i64>("sum")?, reference.scalar::<i64>("sum")?);
            ensure!(sum == expected, "the sum is {sum}, not {expected}");
            return numbers::answer_sum(Checked::default(), sum.into(), numbers::scale(case)?);
        }
        let (sum, expected) = (got.scalar::<f64>("sum")?, reference.scalar::<f64>("sum")?);
        let tolerance = reference.scalar::<f64>("tolerance")?;
        ensure!(
            (sum - expected).abs() <= tolerance,
            "the sum is {sum}, not {expected} ± {tolerance}"
        );
        Ok(Checked::default().answer("sum", sum))
    }

    /// A tolerance passes a large sum that reads one half twice. Partial sums of small signed
    /// whole numbers stay far below 2^24, so they are exact in any order.
    fn exact_inputs(&self, case: &Case) -> Result<Option<(Data, Data)>> {
        if numbers::dtype(case)? != Dtype::F32 {
            return Ok(None);
        }
        let values = generate::random(case.count("size")?, case.seed, |rng| {
            let magnitude = rng.random_range(1..=16) as f32;
            if rng.random() { magnitude } else { -magnitude }
        });
        let reference = float_reference(values.cast(), 0.0)?;
        Ok(Some((Data::new().with("values", values), reference)))
    }
}

fn float_reference(values: &[f32], tolerance: f64) -> Result<Data> {
    let (sum, magnitudes) = values.iter().fold((0.0, 0.0), |(sum, magnitudes), &value| {
        (sum + f64::from(value), magnitudes + f64::from(value.abs()))
    });
    ensure!(magnitudes <= f64::from(f32::MAX), "the values could add up to more than f32 holds");
    Ok(Data::new()
        .with("sum", Array::from_slice(&[sum]))
        .with("tolerance", Array::from_slice(&[magnitudes * tolerance])))
}
