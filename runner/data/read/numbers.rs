//! A column of numbers, in the narrowest type that holds them all.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use rayon::prelude::*;

use super::cell::{self, EXACT_IN_F64, Number};
use super::format::Format;
use super::parquet::{self, Chunk};
use super::table::{self, Cells};
use super::{Source, arrays, each_file, ensure_one_unit, joined_nulls};
use crate::data::{Array, Dtype, FileData, decimal};
use crate::model::{FileInput, InputKind};

/// Consecutive numbers of one column.
#[derive(Default)]
struct Part {
    values: Array,
    /// Of integers.
    scale: u32,
    /// The file declares them decimals, so they may not become doubles for their length.
    is_decimal: bool,
    nulls: Vec<usize>,
    unit: Option<&'static str>,
}

impl Part {
    fn from_chunk(chunk: Chunk) -> Result<Self> {
        let (values, scale) = chunk.values.into_numbers(chunk.scale)?;
        Ok(Self {
            values,
            scale,
            is_decimal: chunk.scale > 0,
            nulls: chunk.nulls,
            unit: chunk.unit,
        })
    }

    fn is_exact(&self) -> bool {
        matches!(self.values.dtype(), Dtype::I32 | Dtype::I64)
    }

    /// Makes the values `i32` or `i64`, unless they are floats that are no short decimals.
    fn make_exact(&mut self) {
        if self.is_exact() {
            return;
        }
        if self.values.dtype() != Dtype::F64 {
            let is_whole = arrays::find(&self.values, |it| matches!(it, Number::Real(_))).is_none();
            let values = vec![std::mem::take(&mut self.values)];
            if is_whole {
                self.values = arrays::join(values, whole);
                return;
            }
            self.values = arrays::join(values, Number::to_f64);
        }
        if let Some((digits, scale)) = decimal::from_doubles(self.values.cast()) {
            (self.values, self.scale) = (Array::from_slice(&digits), scale);
        }
    }

    /// Says whether the integers fit at the larger `scale`.
    fn rescale(&mut self, scale: u32) -> bool {
        if scale > self.scale {
            self.values = arrays::join(vec![std::mem::take(&mut self.values)], whole);
            if decimal::add_places(self.values.cast_mut(), scale - self.scale) {
                self.scale = scale;
            }
        }
        self.scale == scale
    }

    fn fits_i32(&self) -> bool {
        self.values.dtype() == Dtype::I32
            || self.values.cast::<i64>().iter().all(|&value| i32::try_from(value).is_ok())
    }

    fn into_doubles(self) -> Result<Array> {
        if !self.is_exact() {
            return Ok(self.values);
        }
        let mut values = arrays::join(vec![self.values], whole);
        make_real(values.cast_mut(), self.scale)?;
        values.reuse(Dtype::F64, &[values.len()]);
        Ok(values)
    }
}

pub fn read(input: &FileInput) -> Result<FileData> {
    let source = each_file(input, |path, format| match format {
        Format::Text => from_table(table::read(path, input, InputKind::Numbers)?),
        Format::Parquet => parquet::column(path, input, InputKind::Numbers, Part::from_chunk),
        _ => arrays::read(path, format, input, InputKind::Numbers, |values| {
            Ok(Part { values, ..Part::default() })
        }),
    })?;
    let Source { parts, origin, file_type } = source;
    ensure_one_unit(parts.iter().map(|part| (part.unit, &*origin)))?;
    let nulls = joined_nulls(parts.iter().map(|part| (part.values.len(), &part.nulls[..])));
    let (array, scale) = narrowest(parts).map_err(|error| anyhow!("{origin}: {error}"))?;
    Ok(FileData { array: Arc::new(array), scale, nulls, origin, file_type, ..FileData::default() })
}

/// The parts end to end, and their scale.
fn narrowest(mut parts: Vec<Part>) -> Result<(Array, u32)> {
    let values = |parts: Vec<Part>| parts.into_iter().map(|part| part.values).collect();
    let single = |number: Number| number.to_f64() as f32;
    if !parts.is_empty() && parts.iter().all(|part| part.values.dtype() == Dtype::F32) {
        return Ok((arrays::join(values(parts), single), 0));
    }
    parts.par_iter_mut().for_each(Part::make_exact);
    let scale = parts.iter().map(|part| part.scale).max().unwrap_or(0);
    if parts.iter().all(Part::is_exact) && parts.par_iter_mut().all(|part| part.rescale(scale)) {
        if parts.par_iter().all(Part::fits_i32) {
            return Ok((arrays::join(values(parts), |number| whole(number) as i32), scale));
        }
        return Ok((arrays::join(values(parts), whole), scale));
    }
    if parts.iter().all(Part::is_exact) && parts.iter().any(|part| part.is_decimal) {
        bail!(
            "at the {scale} decimal places that some values use, another does not fit a signed 64 \
             bits; round or scale the column"
        );
    }
    let parts: Vec<_> = parts.into_par_iter().map(Part::into_doubles).collect::<Result<_>>()?;
    let is_single = |&value: &f64| f64::from(value as f32) == value;
    if parts.par_iter().all(|part| part.cast().iter().all(is_single)) {
        return Ok((arrays::join(parts, single), 0));
    }
    Ok((arrays::join(parts, Number::to_f64), 0))
}

fn whole(number: Number) -> i64 {
    match number {
        Number::Whole(value) => value,
        Number::Real(value) => value as i64,
    }
}

/// Replaces decimals with the bits of the nearest `f64`s.
fn make_real(values: &mut [i64], scale: u32) -> Result<()> {
    let factor = 10i128.pow(scale);
    for value in values {
        let whole = (i128::from(*value) / factor) as i64;
        if rounds_in_f64(Number::Whole(whole)) {
            bail!(would_round(whole));
        }
        *value = decimal::to_f64(*value, scale).to_bits() as i64;
    }
    Ok(())
}

fn rounds_in_f64(number: Number) -> bool {
    matches!(number, Number::Whole(value) if value.unsigned_abs() > EXACT_IN_F64)
}

fn would_round(value: i64) -> String {
    format!("{value} would be rounded, as the column also has fractions; scale it to whole numbers")
}

/// The cells of one block of a table.
#[derive(Default)]
pub struct Parsed {
    /// Decimals until the first that 64 bits cannot hold, then the bits of `f64`s.
    values: Vec<i64>,
    scale: u32,
    is_real: bool,
    nulls: Vec<usize>,
    /// The first cell whose point could separate thousands, as in `1.234`, and its line.
    doubtful_point: Option<(usize, String)>,
    has_decimal_point: bool,
}

impl Parsed {
    #[inline]
    pub fn note_point(&mut self, cell: &[u8], line: usize) {
        if !self.has_decimal_point && cell.contains(&b'.') {
            self.has_decimal_point = !cell::has_thousands(cell, b'.');
            self.doubtful_point.get_or_insert_with(|| (line, cell::quoted(cell)));
        }
    }

    fn real_bits(number: Number) -> Result<i64> {
        match number {
            Number::Whole(value) if rounds_in_f64(number) => bail!(would_round(value)),
            _ => Ok(number.to_f64().to_bits() as i64),
        }
    }

    /// Says whether it could be added as a decimal.
    #[inline]
    fn push_exact(&mut self, digits: i64, scale: u32) -> bool {
        if self.is_real {
            return false;
        }
        if scale > self.scale && decimal::add_places(&mut self.values, scale - self.scale) {
            self.scale = scale;
        }
        let places = self.scale.checked_sub(scale);
        let digits = places.and_then(|places| digits.checked_mul(10i64.pow(places)));
        self.values.extend(digits);
        digits.is_some()
    }

    fn into_part(self) -> Part {
        let mut values = Array::from_slice(&self.values);
        if self.is_real {
            values.reuse(Dtype::F64, &[self.values.len()]);
        }
        Part { values, scale: self.scale, nulls: self.nulls, ..Part::default() }
    }

    fn numbers(&self) -> impl DoubleEndedIterator<Item = f64> {
        self.values.iter().map(|&raw| {
            if self.is_real { f64::from_bits(raw as u64) } else { decimal::to_f64(raw, self.scale) }
        })
    }
}

impl Cells for Parsed {
    fn push(&mut self, cell: &[u8], line: usize) -> Result<()> {
        if cell.is_empty() {
            self.nulls.push(self.values.len());
            self.values.push(0);
            return Ok(());
        }
        self.note_point(cell, line);
        if cell::decimal(cell).is_some_and(|(digits, scale)| self.push_exact(digits, scale)) {
            return Ok(());
        }
        match cell::number(cell)? {
            Number::Whole(value) if !cell.contains(&b'.') && self.push_exact(value, 0) => {}
            number => {
                if !std::mem::replace(&mut self.is_real, true) {
                    make_real(&mut self.values, std::mem::take(&mut self.scale))?;
                }
                self.values.push(Self::real_bits(number)?);
            }
        }
        Ok(())
    }
}

/// Semicolons separate cells where commas are decimal marks, and points group thousands.
pub fn check_points<'a>(
    separator: u8,
    mut blocks: impl Iterator<Item = &'a Parsed> + Clone,
) -> Result<()> {
    if separator == b';'
        && !blocks.clone().any(|block| block.has_decimal_point)
        && let Some((line, cell)) = blocks.find_map(|block| block.doubtful_point.as_ref())
    {
        bail!(
            "line {line}: {cell} is ambiguous in a file with semicolons; remove the thousands \
             separators or, if these are decimal points, separate the cells with commas"
        );
    }
    Ok(())
}

fn from_table(table: table::Table<Parsed>) -> Result<Source<Part>> {
    check_points(table.separator, table.blocks.iter())?;
    if let Some(last) = &table.last_row {
        let values = table.blocks.iter().flat_map(Parsed::numbers);
        let fewest = if last.starts_empty() { 2 } else { 5 };
        if ends_with_its_sum(values, fewest) {
            return Err(last.totals_error("holds the sum of the rows above"));
        }
    }
    let file_type = match table.blocks.iter().map(|block| (block.is_real, block.scale)).max() {
        Some((true, _)) => "double",
        Some((_, 1..)) => "decimal",
        _ => "integer",
    };
    Ok(Source { file_type: file_type.into(), ..table.into_source(|block| block.into_part()) })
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
