//! `bfs`: each vertex's distance, in edges, from a source.
//!
//! Variants get the graph as `offsets` and `targets`, and the vertex to start from as `source`.
//! An undirected graph holds each edge in both directions, so it is its own reverse.

mod contract;
mod cpu;
mod csr;
mod file;
mod generate;
#[cfg(feature = "gpu")]
mod gpu;
mod oracle;

use anyhow::{Result, ensure};

use crate::data::{Data, FileData, Files};
use crate::model::{Case, Checked, Cost, Facts, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source};
use csr::Graph;
use file::Vertices;

/// Vertices and edges are numbered in 32 bits, and the highest depth means "unreached".
const MOST: usize = u32::MAX as usize - 1;

pub fn register(registry: &mut Registry) {
    let op = registry.add(Bfs);
    op.cpu(
        "direction_optimizing",
        "Top-down on small frontiers, bottom-up on large ones",
        cpu::DirectionOptimizing,
    );
    contract::register(op);
    #[cfg(feature = "gpu")]
    gpu::register(op);
}

struct Bfs;

impl Op for Bfs {
    fn info(&self) -> OpInfo {
        let graphs = ParamKind::choice(&["kronecker", "uniform", "grid"]);
        OpInfo::new("bfs", "Breadth-first search: each vertex's depth from a source", "Vertices")
            .param("graph", graphs, "kronecker", "The kind of graph to generate")
            .param("degree", ParamKind::Count { min: 1 }, 16, "Edges generated for each vertex")
            .optional(
                "source",
                ParamKind::Count { min: 0 },
                "Where to start; left out, 0 in a file, else a seeded vertex of the big component",
            )
            .param("directed", ParamKind::Flag, false, "Whether an edge leads one way only")
            .input(InputInfo::stored("edges", InputKind::Edges, "The graph's edges"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        ensure!(case.count("size").ok() != Some(0), "a search needs a vertex; raise the size");
        let Some(file) = files.get("edges") else {
            ensure!(
                !(case.has("degree") && case.text("graph").is_ok_and(|graph| graph == "grid")),
                "a grid's vertices have four neighbours; remove `degree`, or give the grid a \
                 bench of its own"
            );
            return Ok(());
        };
        for name in ["graph", "degree"] {
            let origin = &file.origin;
            ensure!(!case.has(name), "`{name}` is for generated graphs, not {origin}; remove it");
        }
        let size = Vertices::new(case, file)?.count();
        case.params.insert("size".into(), size.into());
        Ok(())
    }

    fn plan(&self, case: &Case, files: &Files) -> Result<Cost> {
        let (vertices, file) = (case.count("size")?, files.get("edges"));
        ensure!(vertices <= MOST, "vertices are numbered in 32 bits; lower the size to {MOST}");
        let listed = match file {
            Some(file) => Vertices::new(case, file)?.edge_count(),
            None => given_source(case).and(generate::edge_count(case))?,
        };
        let edges = listed.saturating_mul(if both_ways(case, file)? { 2 } else { 1 });
        ensure!(
            edges <= MOST,
            "edges are numbered in 32 bits, and this graph would hold {edges}; lower the size or \
             the degree"
        );
        Ok(Cost {
            stored_bytes: 4 * (vertices + 1 + edges) as u64,
            result_bytes: 4 * vertices as u64,
            flops: edges as f64,
            result_grows: true,
            scattered: true,
            ..Cost::default()
        })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let file = source.files.get("edges");
        let (edges, start) = match file {
            Some(file) => {
                let vertices = Vertices::new(case, file)?;
                (vertices.edges(), Some(vertices.source))
            }
            None => (generate::edges(case)?, given_source(case)?),
        };
        generate::inputs(case, edges, both_ways(case, file)?, start)
    }

    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        oracle::reference(inputs)
    }

    fn check(&self, _: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        oracle::check(reference, got)
    }

    fn facts(&self, _: &Case, inputs: &Data, reference: &Data) -> Result<Facts> {
        let (graph, levels) = (Graph::of(inputs)?, reference.slice::<u32>("levels")?);
        let degrees = (0..graph.vertices()).map(|vertex| graph.degree(vertex));
        Ok(Facts::from([
            ("vertices".into(), graph.vertices().into()),
            ("stored_edges".into(), graph.targets.len().into()),
            ("largest_degree".into(), degrees.max().into()),
            ("levels".into(), levels.len().into()),
            ("reached".into(), levels.iter().sum::<u32>().into()),
        ]))
    }
}

fn both_ways(case: &Case, file: Option<&FileData>) -> Result<bool> {
    Ok(!case.flag("directed")? || file.is_some_and(|file| file.symmetric))
}

/// The source that a case names in a generated graph.
fn given_source(case: &Case) -> Result<Option<u32>> {
    if !case.has("source") {
        return Ok(None);
    }
    let (source, size) = (case.count("source")?, case.count("size")?);
    ensure!(
        source < size,
        "there is no vertex {source} among {size}; lower `source`, or remove it"
    );
    Ok(Some(source as u32))
}

/// The most that `targets` holds, by the plan.
fn stored_edges(case: &Case, cost: &Cost) -> Result<usize> {
    Ok(cost.stored_bytes as usize / 4 - case.count("size")? - 1)
}
