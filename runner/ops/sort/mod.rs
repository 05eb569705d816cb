//! `sort`: a column's `keys` in ascending order, stably, with or without a `payload` for each.
//!
//! The payloads are the row numbers, which shows whether a sort is stable.

mod cpu;
#[cfg(feature = "gpu")]
mod gpu;

use anyhow::Result;

use super::ordered;
use crate::data::{Array, Data, Dtype, Files};
use crate::model::{Case, Checked, Cost, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source, compare_words};

const TYPES: &[Dtype] = &[Dtype::U32, Dtype::I32, Dtype::F32];

pub fn register(registry: &mut Registry) {
    let op = registry.add(Sort);
    cpu::register(op);
    #[cfg(feature = "gpu")]
    gpu::register(op);
}

struct Sort;

impl Op for Sort {
    fn info(&self) -> OpInfo {
        ordered::with_params(
            OpInfo::new("sort", "A column in ascending order, stably", "Keys"),
            TYPES,
        )
        .param("payload", ParamKind::Flag, false, "Each key carries a 32-bit payload")
        .input(InputInfo::stored("keys", InputKind::Numbers, "The column").rows("size"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        ordered::resolve(case, files.get("keys"), TYPES)
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        let size = ordered::size(case)?;
        let bytes = size * if case.flag("payload")? { 8 } else { 4 };
        Ok(Cost { scattered: true, ..Cost::of_map(bytes, bytes, size) })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let keys = ordered::column(case, source.files, "keys", ordered::ascending(case)?)?;
        let mut inputs = Data::new();
        if case.flag("payload")? {
            inputs.insert("payload", Array::from_fn(keys.len(), |row| row as u32));
        }
        Ok(inputs.with("keys", keys))
    }

    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        let (rows, mut reference) = (ordered::rows_in_order(inputs.array("keys")?), Data::new());
        for (name, column) in inputs.arrays() {
            let column = column.cast::<u32>();
            reference.insert(name, Array::from_fn(rows.len(), |at| column[rows[at] as usize]));
        }
        Ok(reference)
    }

    fn check(&self, case: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let keys = compare_words("keys", reference, got)?;
        if reference.has("payload") {
            compare_words("payload", reference, got)?;
        }
        Ok(Checked::default().answer("first", ordered::first_numbers(case, keys)?))
    }
}
