//! `l2`: the squared Euclidean distance from every vector to every query.
//!
//! The result is `distances[row * queries + query]`, so it splits by rows as the vectors do.

mod contract;
mod cpu;
mod generator;
#[cfg(feature = "gpu")]
mod gpu;
mod oracle;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use crate::data::{Data, FileData, Files};
use crate::model::{Case, Checked, Cost, Facts, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Skip, Source};

/// The relative error allowed in each distance.
const TOLERANCE: f32 = 1e-3;

/// The most squares that an `f32` sum is sure to add within the tolerance.
const MOST_DIMENSIONS: usize = 1 << 14;

/// Sums of products of larger components could overflow.
const LARGEST_COMPONENT: f32 = 1e16;

pub fn register(registry: &mut Registry) {
    let op = registry.add(L2);
    cpu::register(op);
    contract::register(op);
    #[cfg(feature = "gpu")]
    gpu::register(op);
}

#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    dim: usize,
    queries: usize,
}

impl Shape {
    fn of(case: &Case) -> Result<Self> {
        let (rows, dim) = (case.count("size")?, case.count("dim")?);
        Ok(Self { rows, dim, queries: case.count("queries")? })
    }

    /// A distance found as `|x|² + |q|² - 2 x·q` is within the tolerance unless it comes out
    /// below this share of `|x|² + |q|²`.
    ///
    /// In half epsilons of that sum, and in any order of addition, the norms err by at most
    /// `dim`, the product by `dim`, centering `x` and `q` by 4, and the last two additions by 3.
    /// A tenth of the tolerance is kept for the terms of higher order.
    fn doubtful_share(self) -> f32 {
        (self.dim + 4) as f32 * f32::EPSILON / (0.9 * TOLERANCE)
    }

    /// Skips the cases in which norms and dot products cannot beat plain differences.
    fn unless_products_pay(self) -> Result<(), Skip> {
        if self.queries == 1 {
            return Err(Skip::Irrelevant);
        }
        if self.doubtful_share() > 0.6 {
            // Dot products this long are too inexact to save any work.
            return Err(Skip::Irrelevant);
        }
        Ok(())
    }
}

struct L2;

impl Op for L2 {
    fn info(&self) -> OpInfo {
        let (positive, kind) = (ParamKind::Count { min: 1 }, InputKind::Vectors);
        OpInfo::new("l2", "Squared Euclidean distances from every vector to each query", "Vectors")
            .param("dim", positive.clone(), 128, "Components in a vector")
            .param("queries", positive, 1, "Queries in a call")
            .input(InputInfo::stored("vectors", kind, "The vectors, a row each").rows("size"))
            .input(InputInfo::per_call("queries", kind, "The queries, a row each").rows("queries"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        let mut decided_by = None;
        for file in ["vectors", "queries"].into_iter().filter_map(|name| files.get(name)) {
            check_components(file)?;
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

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        let Shape { rows, dim, queries } = Shape::of(case)?;
        ensure!(dim > 0 && queries > 0, "`dim` and `queries` must be at least 1");
        ensure!(
            dim <= MOST_DIMENSIONS,
            "f32 cannot promise the tolerance over {dim} dimensions; use {MOST_DIMENSIONS} at most"
        );
        let bytes = |rows: usize, width: usize| {
            let elements = rows.checked_mul(width).filter(|&elements| elements < 1 << 58);
            elements.map(|count| count as u64 * 4).context("too large; lower `size` or `queries`")
        };
        Ok(Cost {
            stored_bytes: bytes(rows, dim)?,
            per_call_bytes: bytes(queries, dim)?,
            result_bytes: bytes(rows, queries)?,
            flops: 2.0 * rows as f64 * dim as f64 * queries as f64,
            result_grows: true,
            scattered: false,
            ..Cost::default()
        })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        Ok(generator::inputs(Shape::of(case)?, case.seed, source.files))
    }

    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        let (vectors, queries) = (inputs.slice("vectors")?, inputs.slice("queries")?);
        Ok(Data::new().with("distances", oracle::distances(Shape::of(case)?, vectors, queries)))
    }

    fn check(&self, case: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let (got, expected) = (got.slice("distances")?, reference.slice("distances")?);
        let nearest = oracle::check(Shape::of(case)?, got, expected)?;
        Ok(Checked::default().answer("nearest", nearest))
    }

    fn facts(&self, _: &Case, _: &Data, reference: &Data) -> Result<Facts> {
        Ok(oracle::facts(reference.slice("distances")?))
    }
}

fn check_components(file: &FileData) -> Result<()> {
    let components = file.array.as_slice::<f32>()?;
    let unfit = |value: &f32| value.is_nan() || value.abs() > LARGEST_COMPONENT;
    let Some(at) = components.par_iter().position_first(unfit) else { return Ok(()) };
    bail!(
        "{}: row {} holds {:e}, so its distances may not fit an f32; scale the vectors to \
         within ±{LARGEST_COMPONENT:e}",
        file.origin,
        at / file.array.width(),
        components[at]
    )
}
