//! Each query's list of rows to rescore: from a file, or drawn at random.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use rayon::prelude::*;

use crate::data::generate::{self, Rng};
use crate::data::{Array, Data, Dtype, FileData, Files};
use crate::kernels::neighbours::{NO_ROW, Search};
use crate::model::Case;

/// Files are read as `f32`, in which a whole number from here on may have been rounded.
const FIRST_INEXACT: f32 = (1 << 24) as f32;

/// Sets `candidates` from the file, and refuses lists that are not of different rows.
pub fn resolve(case: &mut Case, file: &FileData) -> Result<()> {
    let (width, origin) = (file.array.width(), &file.origin);
    case.params.entry("candidates".into()).or_insert(width.into());
    let (count, size) = (case.count("candidates")?, case.count("size")?);
    ensure!(
        count <= width,
        "{origin} has {width} candidates for each query, but `candidates` is {count}; lower it"
    );
    let mut seen = HashSet::new();
    for (query, list) in file.array.as_slice::<f32>()?.chunks(width).enumerate() {
        seen.clear();
        let check = |&id: &f32| {
            ensure!(
                id >= 0.0 && id.fract() == 0.0,
                "{id} is no row; count from 0, and pad with -1"
            );
            ensure!(id < FIRST_INEXACT, "a file can only name rows below {FIRST_INEXACT}");
            ensure!((id as usize) < size, "{id} is beyond the {size} vectors; rows count from 0");
            ensure!(seen.insert(id as u32), "{id} is listed twice; pad with -1");
            Ok(())
        };
        let checked = list[..count].iter().filter(|&&id| id != -1.0).try_for_each(check);
        checked.with_context(|| format!("{origin}: row {query}"))?;
    }
    Ok(())
}

/// `inputs` with the lists, if the search has them.
pub fn added(inputs: Data, search: &Search, seed: u64, files: &Files) -> Data {
    let Some(count) = search.candidates else { return inputs };
    let mut lists = Array::zeroed(Dtype::U32, &[search.shape.queries, count]);
    let seed = generate::stream(seed, "candidates");
    lists.cast_mut::<u32>().par_chunks_mut(count).enumerate().for_each(|(query, list)| {
        if let Some(FileData { array, .. }) = files.get("candidates") {
            for (slot, &id) in list.iter_mut().zip(&array.cast::<f32>()[query * array.width()..]) {
                *slot = if id < 0.0 { NO_ROW } else { id as u32 };
            }
        } else {
            let mut rng = Rng::seed_from_u64(seed ^ query as u64);
            let drawn = rand::seq::index::sample(&mut rng, search.shape.rows, count);
            list.iter_mut().zip(drawn).for_each(|(slot, row)| *slot = row as u32);
        }
    });
    inputs.with("candidates", lists)
}
