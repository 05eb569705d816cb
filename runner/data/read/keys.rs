//! Key columns as `u32`s that are equal exactly where the files' keys are.
//!
//! Whole numbers keep their bits, so that their order and spread reach the op. If any of a case's
//! key columns is text, all are compared as text and share one dictionary.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use hashbrown::HashMap;
use rayon::prelude::*;

use super::cell::{self, Number};
use super::format::Format;
use super::table::{self, Cells};
use super::{Source, arrays, each_file, joined_nulls};
use crate::data::{Array, Dtype, FileData, Files};
use crate::model::{FileInput, InputKind};

/// Consecutive keys of one column.
#[derive(Default)]
pub struct Part {
    /// The keys as they were spelled, end to end. An array's have no spelling.
    text: Vec<u8>,
    ends: Vec<usize>,
    /// Their values, until one turns out to be text.
    values: Vec<i64>,
    is_text: bool,
    nulls: Vec<usize>,
    /// Why a column of nothing but numbers would be refused.
    unfit_number: Option<String>,
    /// The same, unless another column makes it text.
    wide_number: Option<String>,
}

impl Part {
    fn rows(&self) -> usize {
        self.ends.len().max(self.values.len())
    }

    fn push_value(&mut self, value: i64, place: impl FnOnce() -> String) {
        if !(i32::MIN.into()..=u32::MAX.into()).contains(&value) && self.wide_number.is_none() {
            let reason = "integer keys beyond 32 bits are not supported; renumber the keys";
            self.wide_number = Some(format!("{}: {value}: {reason}", place()));
        }
        self.values.push(value);
    }

    fn from_array(array: Array) -> Result<Self> {
        let (mut part, number) = (Self::default(), arrays::reader(&array));
        for row in 0..array.len() {
            match number(row) {
                Number::Whole(value) => part.push_value(value, || format!("row {row}")),
                Number::Real(value) => bail!("row {row}: {value}: keys must be whole numbers"),
            }
        }
        Ok(part)
    }

    /// Spells the values the one usual way, so that `7.0` and `+7` meet the text `7`.
    fn spell_values(&mut self) {
        self.text.clear();
        self.ends.clear();
        for (row, value) in self.values.iter().enumerate() {
            if self.nulls.binary_search(&row).is_err() {
                write!(self.text, "{value}").expect("a Vec takes any write");
            }
            self.ends.push(self.text.len());
        }
    }

    /// Numbers this part's keys by first appearance, and returns them in that order.
    fn number_keys(&self, codes: &mut [u32]) -> Vec<&[u8]> {
        let (mut known, mut distinct, mut start) = (HashMap::new(), Vec::new(), 0);
        for (code, &end) in codes.iter_mut().zip(&self.ends) {
            let key = &self.text[start..end];
            *code = *known.entry(key).or_insert_with(|| {
                distinct.push(key);
                distinct.len() as u32 - 1
            });
            start = end;
        }
        distinct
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
                self.push_value(value, || format!("line {line}"));
                return Ok(());
            }
            Some(_) if cell.contains(&b'.') => "keys must be whole numbers or text, not decimals",
            None if cell::is_digits(cell) => "integer keys beyond 32 bits are not supported",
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
            _ => arrays::read(path, format, input, InputKind::Keys, Part::from_array)?,
        };
        let faults = source
            .parts
            .iter_mut()
            .flat_map(|part| [&mut part.unfit_number, &mut part.wide_number]);
        faults.flatten().for_each(|fault| *fault = format!("{}: {fault}", path.display()));
        Ok(source)
    })?;
    if column.is_text() {
        column.file_type = "text".into();
    } else if let Some(fault) = column.parts.iter().find_map(|part| part.unfit_number.clone()) {
        bail!(fault);
    } else if column.file_type.is_empty() {
        column.file_type = "integer".into();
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
    let parts = || columns.values().flat_map(|column| &column.parts);
    let any_text = columns.values().any(Source::is_text);
    if !any_text && let Some(fault) = parts().find_map(|part| part.wide_number.clone()) {
        bail!(fault);
    }
    let any_value = |test: fn(&i64) -> bool| parts().any(|part| part.values.iter().any(test));
    // -1 and 4294967295 have the same bits.
    let needs_dictionary =
        any_text || any_value(|&value| value < 0) && any_value(|&value| value > i32::MAX.into());
    if needs_dictionary {
        for column in columns.values_mut() {
            let is_text = column.is_text();
            let numbers =
                column.parts.par_iter_mut().filter(|part| !is_text || part.ends.is_empty());
            numbers.for_each(Part::spell_values);
        }
    }
    let mut dictionary = needs_dictionary.then(HashMap::new);
    let mut files = Files::new();
    for (name, Source { parts, origin, file_type }) in &columns {
        let mut array = Array::zeroed(Dtype::U32, &[parts.iter().map(Part::rows).sum()]);
        let codes = arrays::split(array.cast_mut(), parts.iter().map(Part::rows));
        match &mut dictionary {
            Some(dictionary) => look_up(parts, codes, dictionary)?,
            None => codes.into_par_iter().zip(parts).for_each(|(codes, part)| {
                codes.iter_mut().zip(&part.values).for_each(|(code, &value)| *code = value as u32);
            }),
        }
        let file = FileData {
            array: Arc::new(array),
            nulls: joined_nulls(parts.iter().map(|part| (part.rows(), &part.nulls[..]))),
            origin: origin.clone(),
            file_type: file_type.clone(),
            ..FileData::default()
        };
        files.insert(name.clone(), file);
    }
    Ok(files)
}

/// Threads find each part's distinct keys, so that only those meet the one dictionary.
fn look_up<'a>(
    parts: &'a [Part],
    mut codes: Vec<&mut [u32]>,
    dictionary: &mut HashMap<&'a [u8], u32>,
) -> Result<()> {
    let distinct: Vec<_> =
        parts.par_iter().zip(&mut codes).map(|(part, codes)| part.number_keys(codes)).collect();
    let mut shared_code = |key: &'a [u8]| {
        let next = u32::try_from(dictionary.len()).context("there are over 2^32 distinct keys")?;
        Ok(if key.is_empty() { 0 } else { *dictionary.entry(key).or_insert(next) })
    };
    let shared = distinct.into_iter().map(|keys| keys.into_iter().map(&mut shared_code).collect());
    let shared: Vec<Vec<u32>> = shared.collect::<Result<_>>()?;
    codes.into_par_iter().zip(shared).for_each(|(codes, shared)| {
        codes.iter_mut().for_each(|code| *code = shared[*code as usize]);
    });
    Ok(())
}
