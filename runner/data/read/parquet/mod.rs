//! Parquet files. Only the wanted columns are read, and their row groups in parallel.

mod chunk;
mod column;
mod dictionary;

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use parquet::file::metadata::{ParquetMetaDataReader, RowGroupMetaData};
use rayon::prelude::*;

pub use self::chunk::{Chunk, Values};
use self::column::Column;
use super::select::Heading;
use super::{Source, arrays};
use crate::data::{Array, Dtype, decimal};
use crate::model::{FileInput, InputKind};

/// One column, with a part for each row group.
pub fn column<Part: Send>(
    path: &Path,
    input: &FileInput,
    kind: InputKind,
    part: impl Fn(Chunk) -> Result<Part> + Sync,
) -> Result<Source<Part>> {
    each_group(path, input, kind, |group, columns| part(chunk::read(path, group, &columns[0])?.0))
}

/// Rows of numbers: those of several columns, or the lists of one.
pub fn rows(
    path: &Path,
    input: &FileInput,
    kind: InputKind,
    part: impl Fn(Array) -> Result<Array> + Sync,
) -> Result<Source<Array>> {
    each_group(path, input, kind, |group, columns| {
        let blocks = columns.iter().map(|column| {
            let (chunk, width) = chunk::read(path, group, column)?;
            if let Some(null) = chunk.nulls.first() {
                bail!("row {} has a null; fill it or remove the row", null / width);
            }
            let (values, scale) = chunk.values.into_numbers(chunk.scale)?;
            Ok((values.into_rows(width), scale))
        });
        part(side_by_side(blocks.collect::<Result<_>>()?))
    })
}

/// Joins blocks of equally many rows, each with its scale.
fn side_by_side(mut blocks: Vec<(Array, u32)>) -> Array {
    if let [(_, 0)] = blocks[..] {
        return blocks.remove(0).0;
    }
    let width = blocks.iter().map(|(block, _)| block.width()).sum();
    let (mut joined, mut start) = (Array::zeroed(Dtype::F64, &[blocks[0].0.rows(), width]), 0);
    for (block, scale) in &blocks {
        let (number, factor) = (arrays::reader(block), decimal::to_f64(1, *scale));
        for (row, slots) in joined.cast_mut::<f64>().chunks_mut(width).enumerate() {
            for (at, slot) in slots[start..][..block.width()].iter_mut().enumerate() {
                *slot = number(row * block.width() + at).to_f64() * factor;
            }
        }
        start += block.width();
    }
    joined
}

fn each_group<Part: Send>(
    path: &Path,
    input: &FileInput,
    kind: InputKind,
    read: impl Fn(&RowGroupMetaData, &[Column]) -> Result<Part> + Sync,
) -> Result<Source<Part>> {
    let file = File::open(path)?;
    let metadata = unless_damaged(|| Ok(ParquetMetaDataReader::new().parse_and_finish(&file)?))
        .context("it is not a whole Parquet file; write or copy it again")?;
    let schema = metadata.file_metadata().schema_descr();
    let fields = schema.root_schema().get_fields().iter();
    let mut names: Vec<Vec<u8>> = fields.map(|field| field.name().into()).collect();
    // pandas saves its index in last columns, which are no part of a whole row.
    while input.columns.is_none() && names.pop_if(|it| it.starts_with(b"__index_level_")).is_some()
    {
    }
    ensure!(!names.is_empty(), "it has no columns");
    let heading = Heading { width: names.len(), names: &names };
    let chosen = heading.select(input.columns.as_ref(), kind)?;
    let column = |&at: &usize| Column::new(schema, at, kind).context(heading.describe(&[at]));
    let columns = chosen.iter().map(column).collect::<Result<Vec<_>>>()?;

    let origin = heading.describe(&chosen);
    let groups = metadata.row_groups().par_iter().enumerate().filter(|(_, it)| it.num_rows() > 0);
    let parts = groups.map(|(index, group)| {
        let place = || format!("{origin} in row group {index}").trim_start().to_owned();
        unless_damaged(|| read(group, &columns)).with_context(place)
    });
    // Gathered first, so that the error is always that of the first bad group.
    let parts = parts.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
    Ok(Source { parts, origin, file_type: columns[0].type_name.clone() })
}

/// The library panics on some damaged files.
fn unless_damaged<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(anyhow!("the data is damaged")))
}
