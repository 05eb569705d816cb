//! What the ops on vectors share: their parameters, their inputs, and their oracles' arithmetic.

use std::iter::zip;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rand::{RngExt, SeedableRng};

use crate::data::generate::{self, Rng};
use crate::data::{Array, Data, Dtype, FileData, Files};
use crate::kernels::distance::{LARGEST_COMPONENT, MOST_DIMENSIONS, Shape, find_unfit};
use crate::model::{Case, Cost, InputInfo, InputKind, OpInfo, ParamKind};

/// An error that is always allowed, since the squares in so small a distance underflow.
pub const UNDERFLOW: f32 = 1e-30;

/// The queries whose nearest rows make the answer.
pub const ANSWERED: usize = 8;

/// The most that a component of a near-duplicate differs from its query's, relatively.
const NEARNESS: f32 = 1e-3;

impl Shape {
    pub(super) fn of(case: &Case) -> Result<Self> {
        let (rows, dim) = (case.count("size")?, case.count("dim")?);
        Ok(Self { rows, dim, queries: case.count("queries")? })
    }
}

pub fn info(name: &str, about: &str) -> OpInfo {
    let (positive, kind) = (ParamKind::Count { min: 1 }, InputKind::Vectors);
    OpInfo::new(name, about, "Vectors")
        .param("dim", positive.clone(), 128, "Components in a vector")
        .param("queries", positive, 1, "Queries in a call")
        .input(InputInfo::stored("vectors", kind, "The vectors, a row each").rows("size"))
        .input(InputInfo::per_call("queries", kind, "The queries, a row each").rows("queries"))
}

/// Sets `dim` from the files. No stored component may be beyond ±`largest`.
pub fn resolve(case: &mut Case, files: &Files, largest: f32) -> Result<()> {
    let mut decided_by = None;
    for (name, largest) in [("vectors", largest), ("queries", LARGEST_COMPONENT)] {
        let Some(file) = files.get(name) else { continue };
        check_components(file, largest)?;
        let (width, origin) = (file.array.width(), &file.origin);
        if !case.has("dim") {
            case.params.insert("dim".into(), width.into());
            decided_by = Some(origin);
        }
        let dim = case.count("dim")?;
        match decided_by {
            _ if width == dim => {}
            Some(other) => bail!(
                "{origin} has {width} dimensions, but {other} has {dim}; choose the same \
                     from both, as with `columns = [0, {}]`",
                width.min(dim)
            ),
            None => bail!(
                "{origin} has {width} dimensions, but `dim` is {dim}; remove `dim`, or \
                     choose the file's `columns`"
            ),
        }
    }
    Ok(())
}

fn check_components(file: &FileData, largest: f32) -> Result<()> {
    let components = file.array.as_slice::<f32>()?;
    let Some(at) = find_unfit(components, largest) else { return Ok(()) };
    bail!(
        "{}: row {} holds {:e}, which may overflow; scale the vectors to within ±{largest:e}",
        file.origin,
        at / file.array.width(),
        components[at]
    )
}

pub fn bytes(rows: usize, width: usize, dtype: Dtype) -> Result<u64> {
    let elements = rows.checked_mul(width).filter(|&elements| elements < 1 << 58);
    Ok((elements.context("too large; lower `size` or `queries`")? * dtype.bytes()) as u64)
}

/// The cost of measuring every pair, without the result.
pub fn cost(Shape { rows, dim, queries }: Shape, stored: Dtype) -> Result<Cost> {
    ensure!(dim > 0 && queries > 0, "`dim` and `queries` must be at least 1");
    ensure!(
        dim <= MOST_DIMENSIONS,
        "f32 cannot promise the tolerance over {dim} dimensions; use {MOST_DIMENSIONS} at most"
    );
    Ok(Cost {
        stored_bytes: bytes(rows, dim, stored)?,
        per_call_bytes: bytes(queries, dim, Dtype::F32)?,
        flops: 2.0 * rows as f64 * dim as f64 * queries as f64,
        ..Cost::default()
    })
}

/// The sum of `term` over pairs of components, in `f64`. Separate sums let it be vectorized.
pub fn wide_sum(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a, a_tail), (b, b_tail)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in zip(a, b) {
        for lane in 0..8 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    sums.iter().sum::<f64>() + zip(a_tail, b_tail).map(|(&a, &b)| term(a, b)).sum::<f64>()
}

/// `vectors` and `queries`, as `f32`.
pub fn inputs(shape: Shape, seed: u64, files: &Files, with_duplicates: bool) -> Data {
    let queries = queries(shape, seed, files);
    let vectors = files.get("vectors").map(|file| file.array.clone()).unwrap_or_else(|| {
        let mut vectors = uniform(shape.rows, shape.dim, generate::stream(seed, "vectors"));
        if with_duplicates {
            let mut rng = Rng::seed_from_u64(generate::stream(seed, "rows"));
            plant_duplicates(shape, vectors.cast_mut(), queries.cast(), &mut rng);
        }
        Arc::new(vectors)
    });
    Data::new().with("vectors", vectors).with("queries", queries)
}

pub fn queries(shape: Shape, seed: u64, files: &Files) -> Arc<Array> {
    let mut rng = Rng::seed_from_u64(generate::stream(seed, "rows"));
    match (files.get("queries"), files.get("vectors").filter(|file| !file.array.is_empty())) {
        (Some(file), _) => file.array.clone(),
        (None, Some(file)) => some_rows(&file.array, shape.queries, &mut rng).into(),
        (None, None) => uniform(shape.queries, shape.dim, generate::stream(seed, "queries")).into(),
    }
}

fn uniform(rows: usize, dim: usize, seed: u64) -> Array {
    generate::random(rows * dim, seed, |rng| rng.random::<f32>()).into_rows(dim)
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
