//! A column of numbers, in the narrowest type that holds them all.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use rayon::prelude::*;

use super::cell::{self, EXACT_IN_F64, Number};
use super::format::Format;
use super::table::{self, Cells};
use super::{Source, arrays, each_file, joined_nulls};
use crate::data::{Array, Dtype, FileData};
use crate::model::{FileInput, InputKind};

struct Part {
    values: Array,
    nulls: Vec<usize>,
}

pub fn read(input: &FileInput) -> Result<FileData> {
    let source = each_file(input, |path, format| match format {
        Format::Text => from_table(table::read(path, input, InputKind::Numbers)?),
        _ => arrays::read(path, format, input, InputKind::Numbers, |values| {
            Ok(Part { values, nulls: Vec::new() })
        }),
    })?;
    let Source { parts, origin, mut file_type } = source;
    let nulls = joined_nulls(parts.iter().map(|part| (part.values.len(), &part.nulls[..])));
    let values = parts.into_iter().map(|part| part.values).collect();
    let array = narrowest(values).map_err(|error| anyhow!("{origin}: {error}"))?;
    if file_type.is_empty() {
        let is_whole = matches!(array.dtype(), Dtype::I32 | Dtype::I64);
        file_type = if is_whole { "integer" } else { "decimal" }.into();
    }
    Ok(FileData { array: Arc::new(array), nulls, origin, file_type, ..FileData::default() })
}

fn narrowest(parts: Vec<Array>) -> Result<Array> {
    let find = |is_bad: fn(Number) -> bool| {
        parts.par_iter().find_map_first(|part| arrays::find(part, is_bad))
    };
    let all_are = |dtype| parts.iter().all(|part| part.dtype() == dtype);
    let whole = |number| match number {
        Number::Whole(value) => value,
        Number::Real(value) => value as i64,
    };
    let is_real = |number| matches!(number, Number::Real(_));
    let single = |number: Number| number.to_f64() as f32;
    if !parts.is_empty() && all_are(Dtype::F32) {
        return Ok(arrays::join(parts, single));
    }
    let beyond_i32 =
        |number| !matches!(number, Number::Whole(value) if i32::try_from(value).is_ok());
    if all_are(Dtype::I32) || find(beyond_i32).is_none() {
        return Ok(arrays::join(parts, |number| whole(number) as i32));
    }
    if find(is_real).is_none() {
        return Ok(arrays::join(parts, whole));
    }
    if let Some((_, number)) = find(rounds_in_f64) {
        bail!(would_round(whole(number)));
    }
    Ok(match find(|number| f64::from(number.to_f64() as f32) != number.to_f64()) {
        None => arrays::join(parts, single),
        Some(_) => arrays::join(parts, Number::to_f64),
    })
}

fn rounds_in_f64(number: Number) -> bool {
    matches!(number, Number::Whole(value) if value.unsigned_abs() > EXACT_IN_F64)
}

fn would_round(value: i64) -> String {
    format!("{value} would be rounded, as the column also has fractions; scale it to whole numbers")
}

/// The cells of one block of a table.
#[derive(Default)]
struct Parsed {
    /// Whole numbers until the first that is not, then the bits of `f64`s.
    values: Vec<i64>,
    is_real: bool,
    nulls: Vec<usize>,
    /// The first cell whose point could separate thousands, as in `1.234`, and its line.
    doubtful_point: Option<(usize, String)>,
    has_decimal_point: bool,
}

impl Parsed {
    fn real_bits(number: Number) -> Result<i64> {
        match number {
            Number::Whole(value) if rounds_in_f64(number) => bail!(would_round(value)),
            _ => Ok(number.to_f64().to_bits() as i64),
        }
    }

    fn into_part(self) -> Part {
        let mut values = Array::from_slice(&self.values);
        if self.is_real {
            values.reuse(Dtype::F64, &[self.values.len()]);
        }
        Part { values, nulls: self.nulls }
    }

    fn numbers(&self) -> impl DoubleEndedIterator<Item = f64> {
        let number = |&raw| if self.is_real { f64::from_bits(raw as u64) } else { raw as f64 };
        self.values.iter().map(number)
    }
}

impl Cells for Parsed {
    fn push(&mut self, cell: &[u8], line: usize) -> Result<()> {
        if cell.is_empty() {
            self.nulls.push(self.values.len());
            self.values.push(0);
            return Ok(());
        }
        if !self.has_decimal_point && cell.contains(&b'.') {
            self.has_decimal_point = !cell::has_thousands(cell, b'.');
            self.doubtful_point.get_or_insert_with(|| (line, cell::quoted(cell)));
        }
        match cell::number(cell)? {
            Number::Whole(value) if !self.is_real => self.values.push(value),
            number => {
                if !std::mem::replace(&mut self.is_real, true) {
                    for value in &mut self.values {
                        *value = Self::real_bits(Number::Whole(*value))?;
                    }
                }
                self.values.push(Self::real_bits(number)?);
            }
        }
        Ok(())
    }
}

fn from_table(table: table::Table<Parsed>) -> Result<Source<Part>> {
    // Semicolons separate cells where commas are decimal marks, and points group thousands.
    if table.separator == b';'
        && !table.blocks.iter().any(|block| block.has_decimal_point)
        && let Some((line, cell)) =
            table.blocks.iter().find_map(|block| block.doubtful_point.as_ref())
    {
        bail!(
            "line {line}: {cell} is ambiguous in a file with semicolons; remove the thousands \
             separators or, if these are decimal points, separate the cells with commas"
        );
    }
    if let Some(last) = &table.last_row {
        let values = table.blocks.iter().flat_map(Parsed::numbers);
        let fewest = if last.starts_empty() { 2 } else { 5 };
        if ends_with_its_sum(values, fewest) {
            return Err(last.totals_error("holds the sum of the rows above"));
        }
    }
    Ok(table.into_source(|block| block.into_part()))
}

/// Sums of few values, or of both signs, match by chance too often to count.
fn ends_with_its_sum(mut values: impl DoubleEndedIterator<Item = f64>, fewest: usize) -> bool {
    const TOLERANCE: f64 = 1e-12;
    let last = values.next_back().unwrap_or_default();
    let (mut sum, mut count) = (0.0, 0);
    for value in values {
        sum += value;
        count += usize::from(value > 0.0);
        if value < 0.0 || sum > last * (1.0 + TOLERANCE) {
            return false;
        }
    }
    count >= fewest && sum >= last * (1.0 - TOLERANCE)
}
