//! The textbook search, and the check of an output against it.

use std::collections::VecDeque;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::csr::Graph;
use crate::data::{Array, Data};
use crate::model::Checked;

/// The depth of a vertex that no path leads to.
pub const UNREACHED: u32 = u32::MAX;

pub fn depths(graph: Graph, source: u32) -> Vec<u32> {
    let mut depths = vec![UNREACHED; graph.vertices()];
    depths[source as usize] = 0;
    let mut queue = VecDeque::from([source]);
    while let Some(vertex) = queue.pop_front() {
        let depth = depths[vertex as usize] + 1;
        for &neighbour in graph.neighbours(vertex as usize) {
            if depths[neighbour as usize] == UNREACHED {
                depths[neighbour as usize] = depth;
                queue.push_back(neighbour);
            }
        }
    }
    depths
}

pub fn reference(inputs: &Data) -> Result<Data> {
    let depths = depths(Graph::of(inputs)?, inputs.scalar("source")?);
    let reached = || depths.iter().filter(|&&depth| depth != UNREACHED);
    let mut levels = vec![0u32; reached().max().map_or(0, |&deepest| deepest as usize + 1)];
    reached().for_each(|&depth| levels[depth as usize] += 1);
    Ok(Data::new()
        .with("depths", Array::from_slice(&depths))
        .with("levels", Array::from_slice(&levels)))
}

pub fn check(reference: &Data, got: &Data) -> Result<Checked> {
    const CHUNK: usize = 1 << 16;
    let expected = reference.slice::<u32>("depths")?;
    let depths = got.slice_of_len::<u32>("depths", expected.len())?;
    if depths.par_chunks(CHUNK).zip(expected.par_chunks(CHUNK)).any(|(got, right)| got != right) {
        let vertex = std::iter::zip(depths, expected).take_while(|(a, b)| a == b).count();
        let (depth, expected) = (describe(depths[vertex]), describe(expected[vertex]));
        bail!("vertex {vertex} is {depth}, not {expected}");
    }
    // The depths are the reference's, so their levels are too.
    Ok(Checked::default().answer("levels", reference.slice::<u32>("levels")?))
}

fn describe(depth: u32) -> String {
    if depth == UNREACHED { "unreached".into() } else { format!("at depth {depth}") }
}
