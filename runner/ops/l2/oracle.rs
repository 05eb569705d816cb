//! The distances in `f64`, and the judgement of a variant's.

use std::iter::zip;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use crate::data::{Array, Dtype};
use crate::kernels::distance::{Shape, TOLERANCE};
use crate::model::Facts;
use crate::ops::vectors::{ANSWERED, UNDERFLOW, wide_sum};

/// A near-duplicate is within this share of the mean distance.
const NEAR: f64 = 1e-4;

/// A distance and its row. The order of tuples sends ties to the lower row.
type Neighbour = (f32, usize);

pub fn distances(shape: Shape, vectors: &[f32], queries: &[f32]) -> Array {
    let queries: Vec<f64> = queries.iter().map(|&value| value.into()).collect();
    let mut distances = Array::zeroed(Dtype::F32, &[shape.rows * shape.queries]);
    let rows = distances.cast_mut::<f32>().par_chunks_mut(shape.queries);
    rows.zip(vectors.par_chunks(shape.dim)).for_each_init(Vec::new, |wide, (distances, vector)| {
        wide.clear();
        wide.extend(vector.iter().map(|&value| f64::from(value)));
        for (slot, query) in zip(distances, queries.chunks(shape.dim)) {
            *slot = wide_sum(wide, query, |a, b| (a - b) * (a - b)) as f32;
        }
    });
    distances
}

/// Returns the nearest row to each of the first queries, by the distances in `got`.
pub fn check(shape: Shape, got: &[f32], expected: &[f32]) -> Result<Vec<usize>> {
    let (queries, wanted) = (shape.queries, expected.len());
    ensure!(got.len() == wanted, "there are {} distances, not {wanted}", got.len());
    let rows = (1usize << 14).div_ceil(queries);
    let blocks = got.par_chunks(rows * queries).zip(expected.par_chunks(rows * queries));
    let nearest = blocks.enumerate().map(|(index, (got, expected))| {
        let right = zip(got, expected).fold(true, |right, pair| right & is_close(pair));
        right.then(|| nearest_rows(got, queries, index * rows))
    });
    let nearer = |a: Neighbour, b: Neighbour| if b < a { b } else { a };
    let merge = |a, b| Some(zip(a, b).map(|(a, b)| nearer(a, b)).collect::<Vec<_>>());
    if let Some(nearest) = nearest.try_reduce_with(merge).unwrap_or(Some(Vec::new())) {
        return Ok(nearest.into_iter().map(|(_, row)| row).collect());
    }
    let at = zip(got, expected).take_while(|&pair| is_close(pair)).count();
    let (row, query) = (at / queries, at % queries);
    bail!("the distance from row {row} to query {query} is {:?}, not {:?}", got[at], expected[at])
}

fn is_close((got, expected): (&f32, &f32)) -> bool {
    (got - expected).abs() <= expected * TOLERANCE + UNDERFLOW
}

fn nearest_rows(distances: &[f32], queries: usize, first_row: usize) -> Vec<Neighbour> {
    let nearest = |query| {
        let column = zip(distances[query..].iter().step_by(queries), first_row..);
        column.fold((f32::INFINITY, first_row), |best, (&distance, row)| {
            if distance < best.0 { (distance, row) } else { best }
        })
    };
    (0..queries.min(ANSWERED)).map(nearest).collect()
}

pub fn facts(distances: &[f32]) -> Facts {
    let wide = || distances.par_iter().map(|&distance| f64::from(distance));
    let mean = wide().sum::<f64>() / distances.len().max(1) as f64;
    let exact = wide().filter(|&distance| distance == 0.0).count();
    let near = wide().filter(|&distance| distance > 0.0 && distance < NEAR * mean).count();
    Facts::from([
        ("exact_duplicates".into(), exact.into()),
        ("near_duplicates".into(), near.into()),
    ])
}
