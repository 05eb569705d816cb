//! The edges of a graph, with the ids that the file gives them.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::cell::{self, Number};
use super::format::Format;
use super::table::{self, Cells};
use super::{Source, arrays, each_file, matrix_market, parquet};
use crate::data::{Array, FileData};
use crate::model::{FileInput, InputKind};

const NOT_AN_ID: &str = "is not a vertex id; ids are whole numbers from 0 to 4294967295";

pub fn read(input: &FileInput) -> Result<FileData> {
    let (mut declared_vertices, mut symmetry) = (0, None);
    let Source { parts, origin, file_type } = each_file(input, |path, format| {
        let (source, symmetric) = match format {
            Format::Text => {
                (from_table(table::read(path, input, InputKind::Edges)?, input)?, false)
            }
            Format::MatrixMarket => {
                ensure!(input.columns.is_none(), "a Matrix Market file has no columns to choose");
                let (source, header) = matrix_market::read_graph(path)?;
                declared_vertices = declared_vertices.max(header.dimensions[0]);
                (source, header.mirror.is_some())
            }
            Format::Parquet => (parquet::rows(path, input, InputKind::Edges, check_ids)?, false),
            _ => (arrays::read(path, format, input, InputKind::Edges, check_ids)?, false),
        };
        let agrees = *symmetry.get_or_insert(symmetric) == symmetric;
        ensure!(agrees, "symmetric matrices cannot be joined with other graphs");
        Ok(source)
    })?;
    let array = arrays::join(parts, |number| id(number).unwrap_or_default()).into_rows(2);
    let highest = array.cast::<u32>().iter().max();
    Ok(FileData {
        vertices: highest.map_or(0, |&id| id as usize + 1).max(declared_vertices),
        symmetric: symmetry == Some(true),
        array: Arc::new(array),
        origin,
        file_type,
        ..FileData::default()
    })
}

fn id(number: Number) -> Option<u32> {
    match number {
        Number::Whole(value) => value.try_into().ok(),
        Number::Real(_) => None,
    }
}

fn check_ids(array: Array) -> Result<Array> {
    match arrays::find(&array, |number| id(number).is_none()) {
        Some((row, number)) => bail!("row {row}: {} {NOT_AN_ID}", number.to_f64()),
        None => Ok(array),
    }
}

impl Cells for Vec<u32> {
    fn push(&mut self, cell: &[u8], _line: usize) -> Result<()> {
        ensure!(
            !cell.is_empty(),
            "an edge needs both of its ends; fill the cell or remove the row"
        );
        let id = cell::parse(cell).and_then(id);
        Vec::push(self, id.with_context(|| format!("{} {NOT_AN_ID}", cell::quoted(cell)))?);
        Ok(())
    }
}

fn from_table(table: table::Table<Vec<u32>>, input: &FileInput) -> Result<Source<Array>> {
    let edges = table.blocks.iter().map(Vec::len).sum::<usize>() / 2;
    let mut ids = table.blocks.iter().flatten();
    if input.header.is_none()
        && !table.has_header
        && let (Some(&vertices), Some(&count)) = (ids.next(), ids.next())
        && count as usize == edges - 1
        && count > 2
        && ids.max().is_some_and(|&highest| (0..=1).contains(&(vertices.wrapping_sub(highest))))
    {
        bail!(
            "its first row, `{vertices} {count}`, could be an edge or the numbers of vertices and \
             edges; say `header = true` to skip it, or `header = false`"
        );
    }
    let source = table.into_source(|ids| Array::from_slice(&ids));
    Ok(Source { file_type: "integer".into(), ..source })
}
