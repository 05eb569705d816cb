//! A column of 32-bit values that an op puts in order.

use std::sync::Arc;

use anyhow::{Result, ensure};
use rand::RngExt;
use rayon::prelude::*;

use super::numbers;
use crate::data::{Array, Dtype, FileData, Files, decimal, generate};
use crate::kernels::order::Order;
use crate::model::{Case, OpInfo, ParamKind};

const SPREADS: &[&str] = &["uniform", "sorted", "reversed", "few", "skewed"];

/// How many values there are when they are `few`.
const FEW: u32 = 16;

/// Adds the parameters `type`, whose default is the first of `types`, `scale` and `distribution`.
pub fn with_params(op: OpInfo, types: &[Dtype]) -> OpInfo {
    let about = "How generated values lie";
    numbers::with_params(op, types).param(
        "distribution",
        ParamKind::choice(SPREADS),
        "uniform",
        about,
    )
}

pub fn resolve(case: &mut Case, file: Option<&FileData>, types: &[Dtype]) -> Result<()> {
    let Some(file) = file else { return Ok(()) };
    ensure!(
        !case.has("distribution"),
        "`distribution` shapes generated values, not files; remove it"
    );
    numbers::resolve_type(case, file, types)
}

/// The case's `size`, whose rows must be numbered in 32 bits.
pub fn size(case: &Case) -> Result<usize> {
    let size = case.count("size")?;
    numbers::scale(case)?;
    ensure!(size <= 1 << 31, "row numbers have 32 bits; keep `size` to 2^31");
    Ok(size)
}

pub fn ascending(case: &Case) -> Result<Order> {
    Ok(Order::ascending(numbers::dtype(case)?))
}

/// The input `name`. A file's nulls become the value that comes last in `order`.
pub fn column(case: &Case, files: &Files, name: &str, order: Order) -> Result<Arc<Array>> {
    let dtype = numbers::dtype(case)?;
    let Some(file) = files.get(name) else { return generated(case, dtype).map(Arc::new) };
    let mut column = numbers::convert(file, dtype)?;
    let values = Arc::make_mut(&mut column).cast_mut::<u32>();
    let mut last = order.bits(u32::MAX);
    if dtype == Dtype::F32 {
        last = f32::INFINITY.copysign(f32::from_bits(last)).to_bits();
        // Zeros are equal, whatever their signs.
        values.iter_mut().filter(|bits| **bits << 1 == 0).for_each(|bits| *bits = 0);
    }
    file.nulls.iter().for_each(|&row| values[row] = last);
    Ok(column)
}

fn generated(case: &Case, dtype: Dtype) -> Result<Array> {
    let (size, seed) = (case.count("size")?, case.seed);
    let rising = |row: usize| ((row as u64) << 32).checked_div(size as u64).unwrap_or(0) as u32;
    let mut array = match case.text("distribution")? {
        "sorted" => Array::from_fn(size, rising),
        "reversed" => Array::from_fn(size, |row| !rising(row)),
        "few" => generate::random(size, seed, |rng| {
            generate::scattered_key(rng.random_range(0..FEW), seed)
        }),
        "skewed" => {
            let rank = generate::ranks(size, 1.0)?;
            generate::random(size, seed, |rng| generate::scattered_key(rank(rng), seed))
        }
        _ => generate::random(size, seed, |rng| rng.random::<u32>()),
    };
    // These keep the order, and cover the type's range, or -1 to 1.
    let signed = |at: usize| (array.cast::<u32>()[at] ^ (1 << 31)) as i32;
    match dtype {
        Dtype::I32 => array = Array::from_fn(size, signed),
        Dtype::F32 => array = Array::from_fn(size, |at| signed(at) as f32 / (1u32 << 31) as f32),
        _ => {}
    }
    Ok(array)
}

/// A value as a number, for an answer or a message.
pub fn number(case: &Case, bits: u32) -> Result<f64> {
    let scale = numbers::scale(case)?;
    Ok(match numbers::dtype(case)? {
        Dtype::F32 => f32::from_bits(bits).into(),
        Dtype::I32 => decimal::to_f64((bits as i32).into(), scale),
        _ => decimal::to_f64(bits.into(), scale),
    })
}

/// The first few, for an answer.
pub fn first_numbers(case: &Case, bits: &[u32]) -> Result<Vec<f64>> {
    bits.iter().take(10).map(|&bits| number(case, bits)).collect()
}

/// The row numbers in stable order, by comparisons that owe nothing to [`Order`].
pub fn rows_in_order(values: &Array) -> Vec<u32> {
    fn by<T: Copy + Send + Sync>(
        values: &[T],
        order: impl Fn(&T, &T) -> std::cmp::Ordering + Sync,
    ) -> Vec<u32> {
        let mut rows: Vec<_> = values.iter().copied().zip(0..).collect();
        rows.par_sort_unstable_by(|a: &(T, u32), b| order(&a.0, &b.0).then(a.1.cmp(&b.1)));
        rows.par_iter().map(|row| row.1).collect()
    }
    match values.dtype() {
        Dtype::F32 => by(values.cast(), f32::total_cmp),
        Dtype::I32 => by(values.cast(), i32::cmp),
        _ => by(values.cast(), u32::cmp),
    }
}
