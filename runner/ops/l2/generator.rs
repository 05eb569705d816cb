//! The inputs that no file gives.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};

use super::Shape;
use crate::data::generate::{self, Rng};
use crate::data::{Array, Data, Files};

/// The most that a component of a near-duplicate differs from its query's, relatively.
const NEARNESS: f32 = 1e-3;

pub fn inputs(shape: Shape, seed: u64, files: &Files) -> Data {
    let file = |name| files.get(name).map(|file| file.array.clone());
    let uniform = |name, rows: usize| {
        let draw = |rng: &mut Rng| rng.random::<f32>();
        generate::random(rows * shape.dim, generate::stream(seed, name), draw).into_rows(shape.dim)
    };
    let mut rng = Rng::seed_from_u64(generate::stream(seed, "rows"));
    let queries = file("queries").unwrap_or_else(|| {
        Arc::new(match file("vectors").filter(|vectors| !vectors.is_empty()) {
            Some(vectors) => some_rows(&vectors, shape.queries, &mut rng),
            None => uniform("queries", shape.queries),
        })
    });
    let vectors = file("vectors").unwrap_or_else(|| {
        let mut vectors = uniform("vectors", shape.rows);
        plant_duplicates(shape, vectors.cast_mut(), queries.cast(), &mut rng);
        Arc::new(vectors)
    });
    Data::new().with("vectors", vectors).with("queries", queries)
}

fn some_rows(vectors: &Array, count: usize, rng: &mut Rng) -> Array {
    let (components, dim) = (vectors.cast::<f32>(), vectors.width());
    let rows = (0..count).map(|_| &components[rng.random_range(0..vectors.rows()) * dim..][..dim]);
    Array::from_slice(&rows.collect::<Vec<_>>().concat()).into_rows(dim)
}

/// Gives each query a near and an exact duplicate, whose distances a careless method loses to
/// cancellation. The later queries go without when that would take over a sixteenth of the rows.
fn plant_duplicates(shape: Shape, vectors: &mut [f32], queries: &[f32], rng: &mut Rng) {
    let Shape { rows, dim, .. } = shape;
    let count = (rows / 16).clamp(2, 2 * shape.queries).min(rows);
    for index in 0..count {
        let row = rng.random_range(index * rows / count..(index + 1) * rows / count);
        let noise = if index % 2 == 0 { NEARNESS } else { 0.0 };
        for (slot, value) in vectors[row * dim..][..dim].iter_mut().zip(&queries[index / 2 * dim..])
        {
            *slot = value * (1.0 + noise * rng.random_range(-1.0..1.0f32));
        }
    }
}
