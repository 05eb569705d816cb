//! `ann`: approximate nearest neighbours by squared distance, from a search in a flat graph.
//!
//! The result is `rows` and `distances`, as `knn` has it. `graph` has a row of neighbours for each
//! vector, padded with `NO_ROW`, and a last row of the vectors at which every search starts.

mod beam;
#[cfg(feature = "gpu")]
mod gpu;
mod graph;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rayon::prelude::*;

use self::beam::{Beam, Vectors};
use super::vectors::{self, ANSWERED, UNDERFLOW};
use crate::data::{Array, Data, Dtype, Files, generate};
use crate::kernels::distance::{LARGEST_COMPONENT, Metric, Shape, direct};
use crate::kernels::neighbours::NO_ROW;
use crate::kernels::neighbours::best::{Best, Entry};
use crate::model::{Case, Checked, Cost, OpInfo, ParamKind};
use crate::op::{CpuCx, CpuVariant, Needs, Op, Registry, Skip, Source};

/// The neighbours of each vector.
const DEGREE: usize = 32;

/// How many of the nearest vectors so far a search keeps. Each is a variant of each side.
const WIDTHS: [usize; 8] = [12, 20, 32, 48, 64, 96, 160, 256];

/// Generated vectors lie near a space of so many dimensions, as embeddings do. Uniform ones have
/// no near neighbours for any index to find.
const LATENT: usize = 24;

/// About how many vectors a search measures.
const MEASURED_ROWS: usize = 1000;

const TOLERANCE: f64 = 1e-4;

pub fn register(registry: &mut Registry) {
    let op = registry.add(Ann);
    for width in WIDTHS {
        op.cpu(
            &format!("greedy_{width}"),
            &format!("A thread for each query, keeping the {width} nearest"),
            Width(width),
        );
    }
    #[cfg(feature = "gpu")]
    for width in WIDTHS {
        op.gpu(
            &format!("beam_{width}"),
            &format!("A workgroup for each query, keeping the {width} nearest"),
            Width(width),
        );
    }
}

struct Width(usize);

impl Width {
    fn holds_k(&self, case: &Case) -> Result<(), Skip> {
        if case.count("k")? <= self.0 { Ok(()) } else { Err(Skip::Irrelevant) }
    }
}

impl CpuVariant for Width {
    type Prepared = ();
    type Scratch = ();

    fn needs(&self, case: &Case, _: &Cost) -> Result<Needs, Skip> {
        self.holds_k(case).map(|()| Needs::default())
    }

    fn call(&self, cx: &mut CpuCx, (): &(), (): &mut ()) -> Result<()> {
        let (Shape { rows, dim, queries }, k) = (Shape::of(cx.case)?, cx.case.count("k")?);
        let (vectors, graph) = (
            Vectors { components: cx.inputs.slice("vectors")?, dim },
            cx.inputs.slice::<u32>("graph")?.as_chunks::<DEGREE>().0,
        );
        let [found, distances] = cx
            .out
            .rooms([("rows", Dtype::U32, k * queries), ("distances", Dtype::F32, k * queries)]);
        let lists = found
            .cast_mut::<u32>()
            .par_chunks_mut(k)
            .zip(distances.cast_mut::<f32>().par_chunks_mut(k));
        lists.zip(cx.inputs.slice::<f32>("queries")?.par_chunks(dim)).for_each_init(
            Beam::default,
            |beam, ((found, distances), query)| {
                beam.search(vectors, query, self.0, &graph[rows], |row| &graph[row as usize]);
                let nearest = beam.nearest().chain(std::iter::repeat(Entry::new(f32::MAX, NO_ROW)));
                for (at, entry) in nearest.take(k).enumerate() {
                    (found[at], distances[at]) = (entry.row(), entry.distance());
                }
            },
        );
        Ok(())
    }
}

/// No seed comes into the space, so that every call's queries lie in the same one.
fn embedded(rows: usize, dim: usize, seed: u64) -> Array {
    let basis = generate::uniform(LATENT * dim, 0, -1.0..1.0);
    let latent = generate::random(rows * LATENT, seed, |rng| {
        rng.sample::<f32, _>(rand_distr::StandardNormal)
    });
    let mut vectors = generate::uniform(rows * dim, !seed, -0.1..0.1);
    vectors
        .cast_mut::<f32>()
        .par_chunks_mut(dim)
        .zip(latent.cast::<f32>().par_chunks(LATENT))
        .for_each(|(vector, weights)| {
            for ((weight, direction), rank) in
                weights.iter().zip(basis.cast::<f32>().chunks(dim)).zip(4u8..)
            {
                let weight = weight * 2.0 / f32::from(rank).sqrt();
                vector
                    .iter_mut()
                    .zip(direction)
                    .for_each(|(component, part)| *component += weight * part);
            }
        });
    vectors.into_rows(dim)
}

fn queries(case: &Case, files: &Files) -> Result<Arc<Array>> {
    let shape = Shape::of(case)?;
    Ok(match files.is_empty() {
        true => embedded(shape.queries, shape.dim, generate::stream(case.seed, "queries")).into(),
        false => vectors::queries(shape, case.seed, files),
    })
}

struct Ann;

impl Op for Ann {
    fn info(&self) -> OpInfo {
        let mut op = vectors::info("ann", "Approximate nearest vectors, from a search in a graph");
        op.params
            .iter_mut()
            .filter(|it| it.name == "queries")
            .for_each(|it| it.default = Some(1000.into()));
        op.param("k", ParamKind::Count { min: 1 }, 10, "Neighbours for each query, up to 256")
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        vectors::resolve(case, files, LARGEST_COMPONENT)
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        let (shape, k) = (Shape::of(case)?, case.count("k")?);
        ensure!(k <= WIDTHS[WIDTHS.len() - 1], "`k` must be from 1 to 256, not {k}");
        ensure!(
            shape.rows < 1 << 27 && shape.queries < 1 << 16,
            "keep `size` below 2^27, and `queries` below 2^16"
        );
        let cost = vectors::cost(shape, Dtype::F32)?;
        let picked = vectors::cost(
            Shape { rows: shape.queries * MEASURED_ROWS.min(shape.rows), queries: 1, ..shape },
            Dtype::F32,
        )?;
        Ok(Cost {
            stored_bytes: cost.stored_bytes + (4 * DEGREE * (shape.rows + 1)) as u64,
            picked_bytes: Some(picked.stored_bytes),
            ships_all: true,
            result_bytes: (8 * k * shape.queries) as u64,
            flops: picked.flops,
            scattered: true,
            ..cost
        })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let Shape { rows, dim, .. } = Shape::of(case)?;
        let vectors = source
            .files
            .get("vectors")
            .map_or_else(|| embedded(rows, dim, case.seed).into(), |file| file.array.clone());
        let graph = graph::cached(Vectors { components: vectors.cast(), dim });
        Ok(self.generate_call(case, source)?.with("vectors", vectors).with("graph", graph))
    }

    fn generate_call(&self, case: &Case, source: &Source) -> Result<Data> {
        Ok(Data::new().with("queries", queries(case, source.files)?))
    }

    /// The distance of each query's last true neighbour.
    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        const QUERIES: usize = 16;
        const ROWS: usize = 64;
        let (dim, k, vectors) =
            (case.count("dim")?, case.count("k")?, inputs.slice::<f32>("vectors")?);
        let furthest =
            inputs.slice::<f32>("queries")?.par_chunks(QUERIES * dim).flat_map_iter(|queries| {
                let mut best: Vec<_> = (0..queries.len() / dim)
                    .map(|_| Best { bar: f32::MAX, ..Best::default() })
                    .collect();
                let mut distances = [0.0; QUERIES * ROWS];
                for block in vectors.chunks(ROWS * dim) {
                    let distances = &mut distances[..block.len() / dim * best.len()];
                    direct::distances(Metric::L2, block, queries, dim, distances);
                    for row in distances.chunks(best.len()) {
                        let nearer = best
                            .iter_mut()
                            .zip(row)
                            .filter(|(best, distance)| **distance <= best.bar);
                        nearer.for_each(|(best, &distance)| {
                            _ = best.offer(Entry::new(distance, 0), k)
                        });
                    }
                }
                best.into_iter().map(move |mut best| {
                    best.cut(k);
                    best.entries.iter().max().map_or(0.0, |entry| entry.distance())
                })
            });
        Ok(Data::new().with("furthest", Array::from_slice(&furthest.collect::<Vec<f32>>())))
    }

    fn check(&self, case: &Case, inputs: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let (shape @ Shape { dim, .. }, k) = (Shape::of(case)?, case.count("k")?);
        let (rows, distances, vectors) = (
            got.slice_of_len::<u32>("rows", k * shape.queries)?,
            got.slice_of_len::<f32>("distances", k * shape.queries)?,
            inputs.slice::<f32>("vectors")?,
        );
        let (queries, mut hits) = (
            inputs.slice::<f32>("queries")?.chunks(dim).zip(reference.slice::<f32>("furthest")?),
            0,
        );
        for (at, ((rows, distances), (query, &furthest))) in
            rows.chunks(k).zip(distances.chunks(k)).zip(queries).enumerate()
        {
            ensure!(distances.is_sorted(), "query {at} has its neighbours out of order");
            for (place, (&row, &distance)) in
                rows.iter().zip(distances).enumerate().filter(|(_, it)| *it.0 != NO_ROW)
            {
                let vector = vectors
                    .chunks(dim)
                    .nth(row as usize)
                    .with_context(|| format!("query {at} has row {row}, which does not exist"))?;
                let right: f64 = vector
                    .iter()
                    .zip(query)
                    .map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2))
                    .sum();
                let error = TOLERANCE * right + f64::from(UNDERFLOW);
                ensure!(
                    (f64::from(distance) - right).abs() <= error,
                    "row {row} is {right} from query {at}, not {distance}"
                );
                ensure!(!rows[..place].contains(&row), "query {at} has row {row} twice");
                hits += usize::from(right <= f64::from(furthest) + error);
            }
        }
        let first: Vec<_> = rows.chunks(k).take(ANSWERED).map(|rows| &rows[..k.min(10)]).collect();
        Ok(Checked::default()
            .answer("neighbours", first)
            .with_recall(hits, shape.queries * k.min(shape.rows)))
    }
}
