//! NumPy's `.npy` files: users' arrays, and how workers pass arrays to each other.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};
use rayon::prelude::*;

use crate::data::{Array, Dtype, Half};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const LONGEST_HEADER: u64 = 1 << 16;
/// Bytes that one thread reads or swaps at a time.
const CHUNK: usize = 8 << 20;

/// Reads an array into row-major order. `i8`, `i16`, `u16` and `f16` are widened to 32 bits.
pub fn load(path: &Path) -> Result<Array> {
    load_with(path, Dtype::F32)
}

/// Reads what [`save`] wrote, in the type that it had.
pub fn load_saved(path: &Path) -> Result<Array> {
    load_with(path, Dtype::F16)
}

fn load_with(path: &Path, halves: Dtype) -> Result<Array> {
    let read = read(path, halves).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(read.0)
}

pub fn save(path: &Path, array: &Array) -> Result<()> {
    write(path, array).with_context(|| format!("cannot write {}", path.display()))
}

fn write(path: &Path, array: &Array) -> Result<()> {
    let order = Endianness::of_machine().to_str();
    let (letter, size) = (&array.dtype().name()[..1], array.dtype().bytes());
    let shape: String = array.shape().iter().map(|extent| format!("{extent},")).collect();
    let fields =
        format!("{{'descr': '{order}{letter}{size}', 'fortran_order': False, 'shape': ({shape})}}");
    // The format wants the body to start at a multiple of 64 bytes.
    let preamble = MAGIC.len() + 4;
    let length = (preamble + fields.len() + 1).next_multiple_of(64) - preamble;
    let header = format!("{fields:width$}\n", width = length - 1);

    let mut file = File::create(path)?;
    let length = u16::try_from(length)?.to_le_bytes();
    file.write_all(&[MAGIC, &[1, 0], &length, header.as_bytes()].concat())?;
    Ok(file.write_all(array.bytes())?)
}

/// The array, and the name of the type that the file held. `halves` is the type for `f16`.
pub(super) fn read(path: &Path, halves: Dtype) -> Result<(Array, String)> {
    let file = File::open(path)?;
    let (header, start) = read_header(&file)?;
    let DType::Plain(stored) = header.dtype() else {
        bail!("it holds a structured array; save the field that you want as an array of its own");
    };
    let dtype = widened_type(&stored, halves)?;
    let size = stored.size_field() as usize;
    let shape: Vec<usize> = header.shape().iter().map(|&extent| extent as usize).collect();

    let (declared, found) = (header.len() * size as u64, file.metadata()?.len() - start);
    ensure!(
        declared == found,
        "its header declares {shape:?} values in {declared} bytes, but {found} bytes follow: {}",
        if found < declared { "the file is truncated" } else { "save one array to a file" }
    );

    let mut array = Array::zeroed(Dtype::U8, &[declared as usize]);
    let swap = size > 1 && stored.endianness() != Endianness::of_machine();
    array.bytes_mut().par_chunks_mut(CHUNK).enumerate().try_for_each(|(index, chunk)| {
        file.read_exact_at(chunk, start + (index * CHUNK) as u64)?;
        if swap {
            chunk.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        anyhow::Ok(())
    })?;
    let mut array = if dtype == Dtype::F16 { array } else { widen(array, &stored) };
    array.reuse(dtype, &shape);
    if header.order() == Order::Fortran && shape.len() > 1 {
        array = to_row_major(&array, header.strides());
    }
    Ok((array, format!("{}{}", stored.type_char().to_str(), size * 8)))
}

/// The header, and where the body starts.
fn read_header(file: &File) -> Result<(NpyHeader, u64)> {
    let mut head = Vec::new();
    file.take(LONGEST_HEADER).read_to_end(&mut head)?;
    // npyz trusts the header's length and multiplies its shape unchecked, so look at both first.
    let (text_start, length) = match head.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, ..]) => (10, u16::from_le_bytes([a, b]) as usize),
        Some(&[_, _, a, b, c, d, ..]) => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => bail!("it does not start as a .npy file does; write it with `numpy.save`"),
    };
    let end = text_start + length;
    let text = head.get(text_start..end).context("its header is truncated")?;
    let numbers = text.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let mut numbers = numbers.map(|digits| str::from_utf8(digits).ok()?.parse::<u64>().ok());
    numbers
        .try_fold(1u64, |product, number| product.checked_mul(number?.max(1)))
        .context("its header declares more values than a file can hold")?;
    let header = NpyHeader::from_reader(&head[..end]).context("its header is damaged")?;
    Ok((header, end as u64))
}

fn widened_type(stored: &TypeStr, halves: Dtype) -> Result<Dtype> {
    Ok(match (stored.type_char(), stored.size_field()) {
        (TypeChar::Uint | TypeChar::Bool, 1) => Dtype::U8,
        (TypeChar::Uint, 2 | 4) => Dtype::U32,
        (TypeChar::Uint, 8) => Dtype::U64,
        (TypeChar::Int, 1 | 2 | 4) => Dtype::I32,
        (TypeChar::Int, 8) => Dtype::I64,
        (TypeChar::Float, 2) => halves,
        (TypeChar::Float, 4) => Dtype::F32,
        (TypeChar::Float, 8) => Dtype::F64,
        (kind, _) => bail!(
            "its type, `{stored}` ({kind:?}), is not supported; save integers or floats of up \
             to 64 bits, or text as CSV"
        ),
    })
}

fn widen(bytes: Array, stored: &TypeStr) -> Array {
    let len = bytes.len() / stored.size_field() as usize;
    match (stored.type_char(), stored.size_field()) {
        (TypeChar::Int, 1) => Array::from_fn(len, |at| i32::from(bytes.cast::<i8>()[at])),
        (TypeChar::Int, 2) => Array::from_fn(len, |at| i32::from(bytes.cast::<i16>()[at])),
        (TypeChar::Uint, 2) => Array::from_fn(len, |at| u32::from(bytes.cast::<u16>()[at])),
        (TypeChar::Float, 2) => Array::from_fn(len, |at| bytes.cast::<Half>()[at].to_f32()),
        _ => bytes,
    }
}

fn to_row_major(source: &Array, strides: &[u64]) -> Array {
    let (size, bytes) = (source.dtype().bytes(), source.bytes());
    let mut array = Array::zeroed(source.dtype(), source.shape());
    array.bytes_mut().par_chunks_mut(size).enumerate().for_each(|(mut rest, slot)| {
        let mut at = 0;
        for (&extent, &stride) in source.shape().iter().zip(strides).rev() {
            at += rest % extent * stride as usize;
            rest /= extent;
        }
        slot.copy_from_slice(&bytes[at * size..][..size]);
    });
    array
}
