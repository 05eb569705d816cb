//! Building the graph, as Vamana does (Subramanya et al., 2019), and keeping it between runs.
//!
//! Vectors join in batches, which search the graph as it was before them. So the graph does not
//! depend on the number of threads.

use std::fs;
use std::path::Path;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::DEGREE;
use super::beam::{Beam, Vectors, distance};
use crate::data::generate::mix;
use crate::data::{Array, cache_folder};
use crate::kernels::neighbours::NO_ROW;
use crate::kernels::neighbours::best::Entry;

/// The width of the searches that find a new vector's neighbours.
const BUILDING_WIDTH: usize = 64;

/// An edge is dropped if one that is kept leads this much nearer to its end, in squared distance.
const DETOUR: f32 = 1.2;

/// A list grows to this before it is pruned.
const LONGEST_LIST: usize = DEGREE + DEGREE / 2;

/// A batch is this share of the vectors before it at most.
const BATCHES_TO_DOUBLE: usize = 16;

/// A graph of fewer vectors is built in about a second.
const LEAST_CACHED: usize = 1 << 13;

/// Changes whenever the graph of the same vectors would.
const METHOD: u64 = 1;

pub fn cached(vectors: Vectors) -> Array {
    let rows = vectors.rows();
    let folder = cache_folder("graphs").filter(|_| rows >= LEAST_CACHED);
    let file = folder
        .map(|folder| folder.join(format!("{rows}x{}-{:016x}", vectors.dim, digest(vectors))));
    let graph = file.as_deref().and_then(|file| read(file, rows)).unwrap_or_else(|| {
        let graph = build(vectors);
        // A cache that cannot be written only costs time.
        file.inspect(|file| _ = write(file, &graph));
        graph
    });
    Array::from_slice(&graph).into_rows(DEGREE)
}

fn digest(vectors: Vectors) -> u64 {
    let chunks = vectors.components.par_chunks(1 << 12).enumerate();
    let digests = chunks.map(|(at, chunk)| {
        chunk.iter().fold(mix(at as u64), |state, it| mix(state ^ u64::from(it.to_bits())))
    });
    digests.reduce(|| 0, u64::wrapping_add) ^ METHOD
}

/// Kernels trust the graph, so a damaged file must not pass.
fn read(file: &Path, rows: usize) -> Option<Vec<u32>> {
    let graph: Vec<u32> =
        fs::read(file).ok()?.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    let is_sound = |list: &[u32]| {
        list.iter()
            .enumerate()
            .all(|(at, &row)| row == NO_ROW || (row < rows as u32 && !list[..at].contains(&row)))
    };
    (graph.len() == (rows + 1) * DEGREE && graph.par_chunks(DEGREE).all(is_sound)).then_some(graph)
}

fn write(file: &Path, graph: &[u32]) -> std::io::Result<()> {
    let partial = file.with_extension(std::process::id().to_string());
    file.parent().map(fs::create_dir_all).transpose()?;
    fs::write(&partial, bytemuck::cast_slice(graph))
        .and_then(|()| fs::rename(&partial, file))
        .inspect_err(|_| _ = fs::remove_file(&partial))
}

fn build(vectors: Vectors) -> Vec<u32> {
    let (rows, level) = (vectors.rows(), Level::new());
    // A file may be in the order of its clusters.
    let mut order: Vec<u32> = (0..rows as u32).collect();
    order.par_sort_unstable_by_key(|&row| mix(row.into()));
    let (mut lists, mut joined) = (vec![Vec::<u32>::new(); rows], rows.min(1));
    let pruned = |row: u32, candidates: &mut Vec<Entry>| dispatch!(level, simd => prune(simd, vectors, row, candidates));
    let shorten = |row: usize, list: &mut Vec<u32>| {
        let entry =
            |&other: &u32| dispatch!(level, simd => entry_of(simd, vectors, row as u32, other));
        *list = pruned(row as u32, &mut list.iter().map(entry).collect());
    };
    while joined < rows {
        let batch = &order[joined..rows.min(joined + joined.div_ceil(BATCHES_TO_DOUBLE))];
        let found: Vec<_> = batch
            .par_iter()
            .map_init(Beam::default, |beam, &row| {
                beam.search(
                    vectors,
                    vectors.row(row),
                    BUILDING_WIDTH,
                    &order[..joined.min(DEGREE)],
                    |row| &lists[row as usize],
                );
                pruned(row, &mut beam.path)
            })
            .collect();
        for (&row, neighbours) in batch.iter().zip(found) {
            neighbours.iter().for_each(|&neighbour| lists[neighbour as usize].push(row));
            lists[row as usize] = neighbours;
        }
        joined += batch.len();
        let most = if joined == rows { DEGREE } else { LONGEST_LIST };
        lists
            .par_iter_mut()
            .enumerate()
            .filter(|(_, list)| list.len() > most)
            .for_each(|(row, list)| shorten(row, list));
    }
    lists.push(order[..rows.min(DEGREE)].into());
    lists
        .iter()
        .flat_map(|list| (0..DEGREE).map(|at| list.get(at).copied().unwrap_or(NO_ROW)))
        .collect()
}

#[simd]
fn entry_of<S: Simd>(simd: S, vectors: Vectors, row: u32, other: u32) -> Entry {
    Entry::new(distance(simd, vectors.row(row), vectors.row(other)), other)
}

/// The nearest candidates to which no nearer one already leads.
#[simd]
fn prune<S: Simd>(simd: S, vectors: Vectors, row: u32, candidates: &mut Vec<Entry>) -> Vec<u32> {
    candidates.sort_unstable();
    candidates.dedup();
    let mut kept: Vec<u32> = Vec::with_capacity(LONGEST_LIST + 1);
    'candidates: for candidate in candidates.iter().filter(|it| it.row() != row) {
        for &other in &kept {
            if DETOUR * distance(simd, vectors.row(other), vectors.row(candidate.row()))
                < candidate.distance()
            {
                continue 'candidates;
            }
        }
        kept.push(candidate.row());
        if kept.len() == DEGREE {
            break;
        }
    }
    kept
}
