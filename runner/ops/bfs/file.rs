//! The vertices of a user's graph, and samples of them.

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::data::generate::{self, Rng};
use crate::data::{Array, FileData};
use crate::model::Case;

/// Beyond this many ids an edge, most are unused, and only those with an edge are vertices.
const IDS_PER_EDGE: usize = 4;

/// Unused ids below this cost little, however few edges there are.
const ALWAYS_DENSE: usize = 1 << 16;

/// The file's ids that a case searches, ascending. An id's place among them is its vertex.
pub struct Vertices<'a> {
    file: &'a FileData,
    ids: Vec<u32>,
    pub source: u32,
}

impl<'a> Vertices<'a> {
    /// All of them, or a seeded sample of the case's `size` that includes its source.
    pub fn new(case: &Case, file: &'a FileData) -> Result<Self> {
        let mut ids = all_ids(file);
        let mut source = find_source(case, file, &ids)?;
        let size = if case.has("size") { case.count("size")? } else { ids.len() };
        ensure!(
            size <= ids.len(),
            "{size} vertices were asked for, but {} has only {}; lower the size, or leave it out \
             to use the whole file",
            file.origin,
            ids.len()
        );
        if size < ids.len() {
            let source_id = ids.swap_remove(source);
            let mut rng = Rng::seed_from_u64(generate::stream(case.seed, "vertices"));
            ids = [ids.partial_shuffle(&mut rng, size - 1).0, &[source_id][..]].concat();
            ids.par_sort_unstable();
            source = ids.partition_point(|&id| id < source_id);
        }
        Ok(Self { file, ids, source: source as u32 })
    }

    pub fn count(&self) -> usize {
        self.ids.len()
    }

    pub fn edge_count(&self) -> usize {
        self.kept_edges().count()
    }

    /// Pairs of `u32` ends.
    pub fn edges(&self) -> Array {
        Array::from_slice(self.kept_edges().collect::<Vec<_>>().as_flattened())
    }

    fn kept_edges(&self) -> impl ParallelIterator<Item = [u32; 2]> {
        let edges = self.file.array.cast::<[u32; 2]>().par_iter();
        edges.filter_map(|&[from, to]| Some([self.vertex(from)?, self.vertex(to)?]))
    }

    fn vertex(&self, id: u32) -> Option<u32> {
        if self.ids.len() == self.file.vertices {
            return Some(id);
        }
        self.ids.binary_search(&id).ok().map(|place| place as u32)
    }
}

fn all_ids(file: &FileData) -> Vec<u32> {
    if file.vertices <= (IDS_PER_EDGE * file.array.rows()).max(ALWAYS_DENSE) {
        return (0..file.vertices).map(|id| id as u32).collect();
    }
    let mut ids = file.array.cast::<u32>().to_vec();
    ids.par_sort_unstable();
    ids.dedup();
    ids
}

/// The source's place among `ids`.
fn find_source(case: &Case, file: &FileData, ids: &[u32]) -> Result<usize> {
    let (ends, origin) = (file.array.cast::<u32>(), &file.origin);
    let example = ends.first().with_context(|| format!("{origin} has no edges"))?;
    if !case.has("source") {
        // Many files count from 1, and a search from their vertex 0 would time nothing.
        ensure!(
            ends.contains(&0),
            "no edge of {origin} has vertex 0, the default source; set `source` to one of its \
             ids, such as {example}"
        );
        return Ok(0);
    }
    let source = case.count("source")?;
    ids.binary_search_by_key(&source, |&id| id as usize).ok().with_context(|| {
        format!(
            "{origin} has no vertex {source}; set `source` to one of its ids, such as {example}"
        )
    })
}
