//! A matrix of `f32`, a vector to a row.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::cell::{self, Number};
use super::format::Format;
use super::table::{self, Cells};
use super::{Source, arrays, each_file, parquet};
use crate::data::{Array, Dtype, FileData};
use crate::model::{FileInput, InputKind};

pub fn read(input: &FileInput) -> Result<FileData> {
    let mut dimension = None;
    let Source { parts, origin, file_type } = each_file(input, |path, format| {
        let source = match format {
            Format::Text => from_table(table::read(path, input, InputKind::Vectors)?),
            Format::Parquet => parquet::rows(path, input, InputKind::Vectors, check_range)?,
            _ => arrays::read(path, format, input, InputKind::Vectors, check_range)?,
        };
        for found in source.parts.iter().map(Array::width) {
            let first = *dimension.get_or_insert(found);
            ensure!(
                found == first,
                "its vectors have {found} dimensions, but earlier ones {first}"
            );
        }
        Ok(source)
    })?;
    let array = Arc::new(arrays::join(parts, single).into_rows(dimension.unwrap_or(1)));
    Ok(FileData { array, origin, file_type, ..FileData::default() })
}

fn single(number: Number) -> f32 {
    number.to_f64() as f32
}

fn check_range(array: Array) -> Result<Array> {
    if array.dtype() == Dtype::F64
        && let Some((row, number)) = arrays::find(&array, |number| single(number).is_infinite())
    {
        bail!("row {row}: {:e} is too large for an f32", number.to_f64());
    }
    Ok(array)
}

#[derive(Default)]
struct Components {
    values: Vec<f32>,
    has_fraction: bool,
}

impl Cells for Components {
    fn push(&mut self, cell: &[u8], _line: usize) -> Result<()> {
        ensure!(!cell.is_empty(), "a vector cannot have an empty cell; fill it or remove the row");
        let number = cell::number(cell)?;
        ensure!(single(number).is_finite(), "{} is too large for an f32", cell::quoted(cell));
        self.has_fraction |= matches!(number, Number::Real(_));
        self.values.push(single(number));
        Ok(())
    }
}

fn from_table(table: table::Table<Components>) -> Source<Array> {
    let has_fraction = table.blocks.iter().any(|block| block.has_fraction);
    let width = table.columns;
    let source = table.into_source(|block| Array::from_slice(&block.values).into_rows(width));
    Source { file_type: if has_fraction { "decimal" } else { "integer" }.into(), ..source }
}
