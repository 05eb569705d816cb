//! Seeded graphs, and the inputs that a list of edges becomes.

use std::cmp::Reverse;
use std::ops::Range;

use anyhow::{Result, bail};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::csr::{Csr, Edges, Graph, Reversed};
use super::oracle::{self, UNREACHED};
use crate::data::generate::{self, Rng};
use crate::data::{Array, Data};
use crate::model::Case;

/// Graph500's chances for a quadrant, 0.57, 0.19, 0.19 and 0.05, as running totals out of 2^16.
const QUADRANTS: [u16; 3] = [37_356, 49_807, 62_259];

/// How many edges [`edges`] lists.
pub fn edge_count(case: &Case) -> Result<usize> {
    let vertices = case.count("size")?;
    if case.text("graph")? != "grid" {
        return Ok(vertices.saturating_mul(case.count("degree")?));
    }
    let width = vertices.isqrt();
    Ok(2 * vertices - vertices.div_ceil(width) - width)
}

/// Pairs of `u32` ends.
pub fn edges(case: &Case) -> Result<Array> {
    let (vertices, count) = (case.count("size")? as u32, edge_count(case)?);
    let seed = generate::stream(case.seed, "edges");
    Ok(match case.text("graph")? {
        "kronecker" => kronecker(vertices, count, seed),
        "uniform" => generate::random(2 * count, seed, |rng| rng.random_range(0..vertices)),
        "grid" => grid(vertices),
        other => bail!("there is no graph `{other}`"),
    })
}

fn kronecker(vertices: u32, count: usize, seed: u64) -> Array {
    let scale = u64::from(vertices).next_power_of_two().ilog2();
    let mut edges = generate::random(count, seed, |rng| {
        loop {
            // Between powers of two, edges that fall outside are drawn again.
            let ends = kronecker_edge(rng, scale);
            if ends[0] < vertices && ends[1] < vertices {
                return bytemuck::cast::<_, u64>(ends);
            }
        }
    });
    // Otherwise the hubs would all have low ids, and share cache lines.
    let mut ids: Vec<u32> = (0..vertices).collect();
    ids.shuffle(&mut Rng::seed_from_u64(generate::stream(seed, "ids")));
    edges.cast_mut::<u32>().par_iter_mut().for_each(|end| *end = ids[*end as usize]);
    edges
}

fn kronecker_edge(rng: &mut Rng, scale: u32) -> [u32; 2] {
    let (mut from, mut to) = (0, 0);
    for _ in 0..scale.div_ceil(4) {
        let draws = rng.random::<u64>();
        for shift in [0, 16, 32, 48] {
            let draw = (draws >> shift) as u16;
            let lower = draw >= QUADRANTS[1];
            from = from << 1 | u32::from(lower);
            to = to << 1 | u32::from((draw >= QUADRANTS[0]) ^ lower ^ (draw >= QUADRANTS[2]));
        }
    }
    let spare = scale.next_multiple_of(4) - scale;
    [from >> spare, to >> spare]
}

/// Each vertex of a near-square points right and down. The last row may be short.
fn grid(vertices: u32) -> Array {
    let width = vertices.isqrt();
    let right = (1..vertices).filter(|vertex| vertex % width != 0).map(|to| [to - 1, to]);
    let down = (width..vertices).map(|to| [to - width, to]);
    Array::from_slice(right.chain(down).collect::<Vec<_>>().as_flattened())
}

/// A list's edges turned round, and as they are too if they go `both_ways`.
struct Incoming<'a> {
    edges: &'a [[u32; 2]],
    both_ways: bool,
}

impl Edges for Incoming<'_> {
    fn count(&self) -> usize {
        self.edges.len()
    }

    fn each(&self, range: Range<usize>, mut visit: impl FnMut(u32, u32)) {
        for &[from, to] in &self.edges[range] {
            visit(to, from);
            if self.both_ways {
                visit(from, to);
            }
        }
    }
}

/// The op's inputs: sorted rows with no repeats or self-loops, and `source` or else a seeded one.
pub fn inputs(case: &Case, edges: Array, both_ways: bool, source: Option<u32>) -> Result<Data> {
    let vertices = case.count("size")?;
    let (mut incoming, mut outgoing, mut staging) = <(Csr, Csr, Array)>::default();
    incoming.build(vertices, &Incoming { edges: edges.cast(), both_ways }, &mut staging);
    drop(edges);
    // Reversing a graph sorts its rows.
    outgoing.build(vertices, &Reversed(incoming.graph()), &mut staging);
    drop(staging);
    outgoing.simplify();
    let source =
        source.unwrap_or_else(|| seeded_source(outgoing.graph(), incoming.graph(), case.seed));
    Ok(Data::new()
        .with("offsets", outgoing.offsets)
        .with("targets", outgoing.targets)
        .with("source", Array::from_slice(&[source])))
}

/// One of the vertices that lead to the largest hub, and so to the big component.
fn seeded_source(outgoing: Graph, incoming: Graph, seed: u64) -> u32 {
    let hub = (0..outgoing.vertices()).min_by_key(|&vertex| Reverse(outgoing.degree(vertex)));
    let depths = oracle::depths(incoming, hub.expect("a graph has a vertex") as u32);
    let leading = (0..).zip(depths).filter(|&(_, depth)| depth != UNREACHED);
    let candidates: Vec<u32> = leading.map(|(vertex, _)| vertex).collect();
    let mut rng = Rng::seed_from_u64(generate::stream(seed, "source"));
    *candidates.choose(&mut rng).expect("the hub leads to itself")
}
