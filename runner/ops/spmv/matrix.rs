//! Sparse matrices in compressed rows: generated, or from a file's entries.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use crate::data::generate::{self, mix};
use crate::data::{Array, Data, FileData};
use crate::model::Case;

/// The most times longer than the mean that a ragged row is.
const LONGEST_SHARE: f64 = 1024.0;

pub struct Csr<'a> {
    pub offsets: &'a [u32],
    pub columns: &'a [u32],
    pub values: &'a [f32],
}

impl<'a> Csr<'a> {
    pub fn of(inputs: &'a Data) -> Result<Self> {
        let (offsets, columns) = (inputs.slice("offsets")?, inputs.slice("columns")?);
        Ok(Self { offsets, columns, values: inputs.slice("values")? })
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    pub fn entries(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }
}

/// Entries that share a place stay apart, and so add up.
pub fn from_file(file: &FileData) -> Data {
    let mut entries = file.array.cast::<[u32; 3]>().to_vec();
    entries.par_sort_unstable();
    let start = |row| entries.partition_point(|entry| (entry[0] as usize) < row) as u32;
    Data::new()
        .with("offsets", Array::from_fn(file.dimensions[0] + 1, start))
        .with("columns", Array::from_fn(entries.len(), |at| entries[at][1]))
        .with("values", Array::from_fn(entries.len(), |at| f32::from_bits(entries[at][2])))
}

/// A square matrix of exactly `size` times `per_row` entries.
pub fn generated(case: &Case) -> Result<Data> {
    let (rows, seed) = (case.count("size")?, generate::stream(case.seed, "matrix"));
    let (entries, is_ragged) = (rows * case.count("per_row")?, case.text("lengths")? == "ragged");
    // Pareto's law with an exponent of 1.25, from 0: a fifth of the rows have most of the entries.
    let weight = |row: usize| match is_ragged {
        true => (((mix(seed ^ row as u64) >> 11) as f64 / (1u64 << 53) as f64).powf(-0.8) - 1.0)
            .min(4.0 * LONGEST_SHARE),
        false => 1.0,
    };
    let mut ends = vec![0.0; rows + 1];
    (0..rows).for_each(|row| ends[row + 1] = ends[row] + weight(row));
    let offsets =
        Array::from_fn(rows + 1, |row| (ends[row] / ends[rows] * entries as f64).round() as u32);

    let band = if case.has("band") { case.count("band")?.min(rows) } else { rows };
    let mut columns = Array::from_fn(entries, |at| (mix(!seed ^ at as u64) % band as u64) as u32);
    let mut rest = columns.cast_mut::<u32>();
    let lengths = offsets.cast::<u32>().windows(2).map(|ends| (ends[1] - ends[0]) as usize);
    let each: Vec<_> = lengths.filter_map(|len| rest.split_off_mut(..len)).collect();
    each.into_par_iter().enumerate().for_each(|(row, columns)| {
        let first = row.saturating_sub(band / 2).min(rows - band) as u32;
        columns.iter_mut().for_each(|column| *column += first);
        columns.sort_unstable();
    });
    let values = generate::uniform(entries, case.seed, -1.0..1.0);
    Ok(Data::new().with("offsets", offsets).with("columns", columns).with("values", values))
}
