//! Key columns as `u32`s that are equal exactly where the files' keys are.
//!
//! Whole numbers that fit keep their bits, so that their order and spread reach the op. Otherwise
//! a case's key columns share one dictionary; and if any is text, all are compared as text.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, bail};
use hashbrown::HashMap;
use rayon::prelude::*;

use super::cell::{self, Number};
use super::dictionary::Lists;
use super::format::Format;
use super::parquet::{self, Chunk, Values};
use super::table::{self, Cells};
use super::{Source, arrays, each_file, ensure_one_unit, joined_nulls};
use crate::data::{Array, Dtype, FileData, Files, decimal};
use crate::model::{FileInput, InputKind};

/// Among more keys than this, a part has too few repeats to be worth finding.
const MOST_KNOWN: usize = 1 << 12;

/// Consecutive keys of one column.
#[derive(Default)]
pub struct Part {
    /// The keys as they were spelled, end to end. An array's have no spelling.
    text: Vec<u8>,
    ends: Vec<usize>,
    /// Where the file spells each distinct key once: which of them each row has.
    entries: Vec<u32>,
    /// Their values, until one turns out to be text.
    values: Vec<i64>,
    is_text: bool,
    nulls: Vec<usize>,
    /// Why a column of nothing but numbers would be refused.
    unfit_number: Option<String>,
    unit: Option<&'static str>,
}

impl Part {
    fn rows(&self) -> usize {
        if self.entries.is_empty() {
            self.ends.len().max(self.values.len())
        } else {
            self.entries.len()
        }
    }

    fn from_array(array: Array) -> Result<Self> {
        let values = match array.dtype() {
            Dtype::I32 => array.cast::<i32>().iter().map(|&value| value.into()).collect(),
            Dtype::I64 => array.cast().to_vec(),
            Dtype::U64 => {
                return Ok(Self::from_decimals(array.cast::<u64>().iter().map(|&it| it.into()), 0));
            }
            _ => {
                let number = arrays::reader(&array);
                let whole = |row| match number(row) {
                    Number::Whole(value) => Ok(value),
                    Number::Real(value) => bail!("row {row}: {value}: keys must be whole numbers"),
                };
                (0..array.len()).map(whole).collect::<Result<_>>()?
            }
        };
        Ok(Self { values, ..Self::default() })
    }

    /// They are text, unless all are whole and fit an `i64`.
    fn from_decimals(all: impl Iterator<Item = i128> + Clone, scale: u32) -> Self {
        let factor = 10i128.pow(scale);
        let whole =
            |digits: i128| (digits % factor == 0).then(|| (digits / factor).try_into().ok())?;
        if let Some(values) = all.clone().map(whole).collect() {
            return Self { values, ..Self::default() };
        }
        let mut part = Self { is_text: true, ..Self::default() };
        for digits in all {
            part.text.extend_from_slice(decimal::spell(digits, scale).as_bytes());
            part.ends.push(part.text.len());
        }
        part
    }

    fn from_chunk(Chunk { values, scale, nulls, unit }: Chunk) -> Result<Self> {
        let part = match values {
            Values::Text { text, ends, entries } => {
                Self { text, ends, entries, is_text: true, ..Self::default() }
            }
            Values::Huge(all) => Self::from_decimals(all.into_iter(), scale),
            Values::Array(array) if scale == 0 => Self::from_array(array)?,
            Values::Array(array) => {
                let all = Self::from_array(array)?.values;
                Self::from_decimals(all.into_iter().map(i128::from), scale)
            }
        };
        Ok(Self { nulls, unit, ..part })
    }

    fn spelling(&self, row: usize) -> &[u8] {
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    /// Spells the values the one usual way, so that `7.0` and `+7` meet the text `7`.
    fn spell_values(&mut self) {
        self.text.clear();
        self.ends.clear();
        for value in &self.values {
            write!(self.text, "{value}").expect("a Vec takes any write");
            self.ends.push(self.text.len());
        }
    }

    /// Lists rows that have all this part's keys, in order, and gives each row the place of its
    /// key there. A null gets a number beyond the list.
    fn number_keys<'a>(&self, codes: &mut [u32], key: impl Fn(usize) -> &'a [u8]) -> Vec<u32> {
        if !self.entries.is_empty() {
            codes.copy_from_slice(&self.entries);
            self.nulls.iter().for_each(|&row| codes[row] = u32::MAX);
            return (0..self.ends.len() as u32).collect();
        }
        let (mut known, mut listed) = (HashMap::with_capacity(MOST_KNOWN), Vec::new());
        let mut nulls = self.nulls.iter().peekable();
        for (row, code) in codes.iter_mut().enumerate() {
            let is_full = listed.len() >= MOST_KNOWN;
            let mut list = || {
                listed.push(row as u32);
                listed.len() as u32 - 1
            };
            *code = match nulls.next_if_eq(&&row) {
                Some(_) => u32::MAX,
                None if is_full => list(),
                None => *known.entry(key(row)).or_insert_with(list),
            };
        }
        listed
    }
}

impl Cells for Part {
    fn push(&mut self, cell: &[u8], line: usize) -> Result<()> {
        if cell.is_empty() {
            self.nulls.push(self.ends.len());
        }
        self.text.extend_from_slice(cell);
        self.ends.push(self.text.len());
        // A leading zero marks a code, such as a postcode: `007` is not `7`.
        self.is_text |= matches!(cell::unsigned(cell), [b'0', b'0'..=b'9', ..]);
        if self.is_text {
            return Ok(());
        }
        // `1E5` is more often a code than a way to write 100000.
        let has_exponent = cell.iter().any(|byte| matches!(byte, b'e' | b'E'));
        let number = if cell.is_empty() { Some(Number::Whole(0)) } else { cell::parse(cell) };
        let reason = match number {
            Some(Number::Whole(value)) if !has_exponent => {
                self.values.push(value);
                return Ok(());
            }
            Some(_) if cell.contains(&b'.') => "keys must be whole numbers or text, not decimals",
            None if cell::has_thousands(cell, b',') => "write keys without thousands separators",
            _ => {
                self.is_text = true;
                return Ok(());
            }
        };
        self.unfit_number
            .get_or_insert_with(|| format!("line {line}: {}: {reason}", cell::quoted(cell)));
        Ok(())
    }
}

pub fn read(input: &FileInput) -> Result<Source<Part>> {
    let mut column = each_file(input, |path, format| {
        let mut source = match format {
            Format::Text => table::read(path, input, InputKind::Keys)?.into_source(|part| part),
            Format::Parquet => parquet::column(path, input, InputKind::Keys, Part::from_chunk)?,
            _ => arrays::read(path, format, input, InputKind::Keys, Part::from_array)?,
        };
        let faults = source.parts.iter_mut().filter_map(|part| part.unfit_number.as_mut());
        faults.for_each(|fault| *fault = format!("{}: {fault}", path.display()));
        Ok(source)
    })?;
    let is_text = column.is_text();
    if !is_text && let Some(fault) = column.parts.iter().find_map(|it| it.unfit_number.clone()) {
        bail!(fault);
    }
    if column.file_type.is_empty() {
        column.file_type = if is_text { "text" } else { "integer" }.into();
    }
    Ok(column)
}

impl Source<Part> {
    fn is_text(&self) -> bool {
        self.parts.iter().any(|part| part.is_text)
    }
}

/// Encodes all of a case's key columns alike.
pub fn encode(mut columns: BTreeMap<String, Source<Part>>) -> Result<Files> {
    ensure_one_unit(
        columns
            .values()
            .flat_map(|column| column.parts.iter().map(|part| (part.unit, &*column.origin))),
    )?;
    let any_text = columns.values().any(Source::is_text);
    if any_text {
        for column in columns.values_mut() {
            let is_text = column.is_text();
            let numbers =
                column.parts.par_iter_mut().filter(|part| !is_text || part.ends.is_empty());
            numbers.for_each(Part::spell_values);
        }
    }
    // One type must hold them all, since -1 and 4294967295 have the same bits.
    let unsigned = all_fit::<u32>(&columns);
    let encoded = any_text || !(unsigned || all_fit::<i32>(&columns));
    let room = |column: &Source<Part>| {
        Array::zeroed(Dtype::U32, &[column.parts.iter().map(Part::rows).sum()])
    };
    let mut arrays: Vec<_> = columns.values().map(room).collect();
    let both = arrays.iter_mut().zip(columns.values());
    let codes = both
        .flat_map(|(array, it)| arrays::split(array.cast_mut(), it.parts.iter().map(Part::rows)));
    let mut parts: Vec<_> = columns.values().flat_map(|it| &it.parts).zip(codes).collect();
    if any_text {
        number_all(&mut parts, Part::spelling)?;
    } else if encoded {
        number_all(&mut parts, |part, row| bytemuck::bytes_of(&part.values[row]))?;
    } else {
        parts.par_iter_mut().for_each(|(part, codes)| {
            codes.iter_mut().zip(&part.values).for_each(|(code, &value)| *code = value as u32);
        });
    }
    let mut files = Files::new();
    for ((name, Source { parts, origin, file_type }), array) in columns.iter().zip(arrays) {
        let file = FileData {
            array: Arc::new(array),
            nulls: joined_nulls(parts.iter().map(|part| (part.rows(), &part.nulls[..]))),
            origin: origin.clone(),
            file_type: file_type.clone(),
            encoded,
            signed: !encoded && !unsigned,
            ..FileData::default()
        };
        files.insert(name.clone(), file);
    }
    Ok(files)
}

fn all_fit<T: TryFrom<i64>>(columns: &BTreeMap<String, Source<Part>>) -> bool {
    let fits = |part: &Part| part.values.iter().all(|&value| T::try_from(value).is_ok());
    columns.values().all(|column| column.parts.par_iter().all(fits))
}

/// Threads drop each part's repeated keys, so that fewer meet the one dictionary.
fn number_all<'a>(
    parts: &mut [(&'a Part, &mut [u32])],
    key: impl Fn(&'a Part, usize) -> &'a [u8] + Sync,
) -> Result<()> {
    let listed = parts
        .par_iter_mut()
        .map(|(part, codes)| (*part, part.number_keys(codes, |row| key(part, row))));
    let listed: Vec<_> = listed.collect();
    let lists = Lists {
        lens: listed.iter().map(|(_, rows)| rows.len()).collect(),
        key: |list: usize, index: usize| key(listed[list].0, listed[list].1[index] as usize),
    };
    let mut shared = lists.codes()?;
    let shared = arrays::split(&mut shared, lists.lens.iter().copied());
    parts.par_iter_mut().zip(shared).for_each(|((_, codes), shared)| {
        codes.iter_mut().for_each(|code| *code = shared.get(*code as usize).map_or(0, |it| *it));
    });
    Ok(())
}
