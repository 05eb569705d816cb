//! Columns of the binary formats, and arrays of any type read as numbers.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::cell::Number;
use super::format::Format;
use super::select::Heading;
use super::{Source, npy};
use crate::data::{Array, Dtype, Element, Half};
use crate::model::{FileInput, InputKind};

/// The wanted columns of a binary file, as rows of finite numbers.
pub fn read<Part>(
    path: &Path,
    format: Format,
    input: &FileInput,
    kind: InputKind,
    part: impl FnOnce(Array) -> Result<Part>,
) -> Result<Source<Part>> {
    let (mut array, file_type) = match format {
        Format::Npy => npy::read(path, Dtype::F32)?,
        Format::Fvecs => (fvecs(path)?, "f32".into()),
        _ => bail!("a Matrix Market file gives edges, not {kind}; use CSV or .npy"),
    };
    let [rows, width] = match *array.shape() {
        [len] if kind == InputKind::Vectors => [1, len],
        [len] => [len, 1],
        [rows, width] => [rows, width],
        ref shape => bail!("its shape is {shape:?}; save an array of one or two dimensions"),
    };
    ensure!(rows > 0 && width > 0, "the array is empty");
    array.reuse(array.dtype(), &[rows, width]);
    let heading = Heading { width, names: &[] };
    let columns = heading.select(input.columns.as_ref(), kind)?;
    if columns.len() < width {
        array = take_columns(&array, columns[0], columns.len());
    }
    // Keys may use all 64 bits.
    if (kind, array.dtype()) != (InputKind::Keys, Dtype::U64) {
        check_values(&array)?;
    }
    Ok(Source { parts: vec![part(array)?], origin: heading.describe(&columns), file_type })
}

/// Each vector is its dimension, as an `i32`, and then that many `f32`s; all little-endian.
fn fvecs(path: &Path) -> Result<Array> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut reader = BufReader::with_capacity(1 << 20, file);
    let mut word = [0; 4];
    reader.read_exact(&mut word).context("it is too short to hold a vector")?;
    let dimension = u32::from_le_bytes(word);
    let record = 4 * (u64::from(dimension) + 1);
    ensure!(
        dimension > 0 && length.is_multiple_of(record),
        "its {length} bytes are not whole vectors of {dimension} dimensions; it is truncated, or \
         not a .fvecs file"
    );
    reader.rewind()?;
    let mut array = Array::zeroed(Dtype::F32, &[(length / record) as usize, dimension as usize]);
    for (row, vector) in array.bytes_mut().chunks_mut(4 * dimension as usize).enumerate() {
        reader.read_exact(&mut word)?;
        let found = u32::from_le_bytes(word);
        ensure!(found == dimension, "row {row} has {found} dimensions, but row 0 has {dimension}");
        reader.read_exact(vector)?;
    }
    array.cast_mut::<u32>().iter_mut().for_each(|bits| *bits = u32::from_le(*bits));
    Ok(array)
}

fn take_columns(source: &Array, first: usize, count: usize) -> Array {
    let size = source.dtype().bytes();
    let mut array = Array::zeroed(source.dtype(), &[source.rows(), count]);
    let rows = source.bytes().par_chunks(source.width() * size);
    let taken = array.bytes_mut().par_chunks_mut(count * size);
    taken.zip(rows).for_each(|(to, row)| to.copy_from_slice(&row[first * size..][..to.len()]));
    array
}

pub fn check_values(array: &Array) -> Result<()> {
    fn first<T: Element>(array: &Array, is_bad: fn(&T) -> bool, reason: &str) -> Result<()> {
        let values = array.cast::<T>();
        match values.par_iter().position_first(is_bad) {
            Some(at) => bail!("row {}: {} {reason}", at / array.width(), values[at]),
            None => Ok(()),
        }
    }
    const NOT_FINITE: &str = "is not a finite number; remove or replace such values";
    match array.dtype() {
        Dtype::F32 => first::<f32>(array, |value| !value.is_finite(), NOT_FINITE),
        Dtype::F64 => first::<f64>(array, |value| !value.is_finite(), NOT_FINITE),
        Dtype::U64 => {
            first::<u64>(array, |value| value >> 63 == 1, "does not fit a signed 64 bits")
        }
        _ => Ok(()),
    }
}

/// An array's elements by index, whatever their type.
pub fn reader(array: &Array) -> impl Fn(usize) -> Number + Sync {
    let (dtype, bytes) = (array.dtype(), array.bytes());
    fn at<T: Element>(bytes: &[u8], index: usize) -> T {
        bytemuck::pod_read_unaligned(&bytes[index * size_of::<T>()..][..size_of::<T>()])
    }
    move |index| match dtype {
        Dtype::U8 => Number::Whole(bytes[index].into()),
        Dtype::U32 => Number::Whole(at::<u32>(bytes, index).into()),
        Dtype::I32 => Number::Whole(at::<i32>(bytes, index).into()),
        // `check_values` has refused what would turn negative.
        Dtype::U64 | Dtype::I64 => Number::Whole(at(bytes, index)),
        Dtype::F16 => Number::from_f64(at::<Half>(bytes, index).to_f32().into()),
        Dtype::F32 => Number::from_f64(at::<f32>(bytes, index).into()),
        Dtype::F64 => Number::from_f64(at(bytes, index)),
    }
}

/// The first element that `is_bad`, and its row.
pub fn find(array: &Array, is_bad: impl Fn(Number) -> bool + Sync) -> Option<(usize, Number)> {
    let number = reader(array);
    let at = (0..array.len()).into_par_iter().position_first(|at| is_bad(number(at)))?;
    Some((at / array.width(), number(at)))
}

/// The parts' elements end to end, as `T`.
pub fn join<T: Element>(mut parts: Vec<Array>, convert: impl Fn(Number) -> T + Sync) -> Array {
    let len = parts.iter().map(Array::len).sum();
    if let [only] = &mut parts[..]
        && only.dtype() == T::DTYPE
    {
        only.reuse(T::DTYPE, &[len]);
        return parts.remove(0);
    }
    let mut joined = Array::zeroed(T::DTYPE, &[len]);
    let slots = split(joined.cast_mut::<T>(), parts.iter().map(Array::len));
    slots.into_par_iter().zip(parts).for_each(|(slots, part)| {
        if part.dtype() == T::DTYPE {
            return slots.copy_from_slice(part.cast());
        }
        let number = reader(&part);
        let slots = slots.par_iter_mut().with_min_len(1 << 16).enumerate();
        slots.for_each(|(at, slot)| *slot = convert(number(at)));
    });
    joined
}

/// Consecutive slices of these lengths, so that threads can fill them at once.
pub fn split<T>(mut slots: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.filter_map(|len| slots.split_off_mut(..len)).collect()
}
