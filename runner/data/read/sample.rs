//! A smaller size of a user's file.

use std::sync::Arc;

use anyhow::{Result, ensure};
use rand::{RngExt, SeedableRng};

use crate::data::generate::Rng;
use crate::data::{Array, FileData};

/// `rows` of the file's rows, chosen evenly by `seed` and kept in their order.
pub fn sample(file: &FileData, rows: usize, seed: u64) -> Result<FileData> {
    let (source, available) = (&file.array, file.array.rows());
    ensure!(
        rows <= available,
        "{rows} rows were asked for, but {} has only {available}; lower the size, or leave it \
         out to use the whole file",
        file.origin
    );
    if rows == available {
        return Ok(file.clone());
    }
    let mut array = Array::zeroed(source.dtype(), &[&[rows], &source.shape()[1..]].concat());
    let row_bytes = source.width() * source.dtype().bytes();
    let (from, to) = (source.bytes(), array.bytes_mut());
    let mut rng = Rng::seed_from_u64(seed);
    let (mut nulls, mut taken) = (Vec::new(), 0);
    for row in 0..available {
        // Taking each row with probability wanted / left makes every subset equally likely.
        if rng.random_range(0..(available - row) as u64) >= (rows - taken) as u64 {
            continue;
        }
        to[taken * row_bytes..][..row_bytes].copy_from_slice(&from[row * row_bytes..][..row_bytes]);
        if file.nulls.binary_search(&row).is_ok() {
            nulls.push(taken);
        }
        taken += 1;
    }
    Ok(FileData { array: Arc::new(array), nulls, ..file.clone() })
}
