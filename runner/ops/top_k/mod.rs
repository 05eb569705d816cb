//! `top_k`: a column's `k` largest `values` in descending order, and their `rows`.
//!
//! Of equal values, any will do. Both sides use one fact: if a column is cut into blocks, its `k`
//! largest values are in the `k` blocks with the largest maxima.

mod cpu;
#[cfg(feature = "gpu")]
mod gpu;

use anyhow::{Result, ensure};

use super::ordered;
use crate::data::{Array, Data, Dtype, Files};
use crate::kernels::order::Order;
use crate::model::{Case, Checked, Cost, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source, compare_words};

const TYPES: &[Dtype] = &[Dtype::F32, Dtype::I32, Dtype::U32];

pub fn register(registry: &mut Registry) {
    let op = registry.add(TopK);
    op.cpu("block_maxima", "Vector maxima of blocks; then only the best blocks", cpu::top_k);
    #[cfg(feature = "gpu")]
    op.gpu("tournament", "Maxima of maxima; then the best blocks, level by level", gpu::Tournament);
}

/// How many values the result has.
fn wanted(case: &Case) -> Result<usize> {
    Ok(case.count("k")?.min(case.count("size")?))
}

fn descending(case: &Case) -> Result<Order> {
    Ok(ordered::ascending(case)?.reversed())
}

struct TopK;

impl Op for TopK {
    fn info(&self) -> OpInfo {
        ordered::with_params(
            OpInfo::new("top_k", "A column's largest values, and their rows", "Values"),
            TYPES,
        )
        .param("k", ParamKind::Count { min: 1 }, 100, "How many")
        .input(InputInfo::stored("values", InputKind::Numbers, "The column").rows("size"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        ordered::resolve(case, files.get("values"), TYPES)
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        let size = ordered::size(case)?;
        Ok(Cost { result_grows: false, ..Cost::of_map(4 * size, 8 * wanted(case)?, size) })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        Ok(Data::new()
            .with("values", ordered::column(case, source.files, "values", descending(case)?)?))
    }

    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        let (values, k) = (inputs.array("values")?, wanted(case)?);
        let largest = match values.dtype() {
            Dtype::F32 => largest(values.cast(), k, f32::total_cmp),
            Dtype::I32 => largest(values.cast(), k, i32::cmp),
            _ => largest(values.cast(), k, u32::cmp),
        };
        Ok(Data::new().with("values", largest))
    }

    fn check(&self, case: &Case, inputs: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let (column, values) =
            (inputs.array("values")?.cast::<u32>(), compare_words("values", reference, got)?);
        let rows = got.slice_of_len::<u32>("rows", values.len())?;
        for (at, (&row, value)) in rows.iter().zip(values).enumerate() {
            ensure!(
                column.get(row as usize) == Some(value),
                "rows[{at}] is {row}, which has another value"
            );
        }
        let mut distinct = rows.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        ensure!(distinct.len() == rows.len(), "a row is given twice");
        let first = ordered::first_numbers(case, values)?;
        Ok(Checked::default().answer("rows", &rows[..first.len()]).answer("values", first))
    }
}

fn largest<T: crate::data::Element>(
    values: &[T],
    k: usize,
    order: impl Fn(&T, &T) -> std::cmp::Ordering,
) -> Array {
    let mut values = values.to_vec();
    if k < values.len() {
        values.select_nth_unstable_by(k, |a, b| order(b, a));
    }
    values[..k].sort_unstable_by(|a, b| order(b, a));
    Array::from_slice(&values[..k])
}
