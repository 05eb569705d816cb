//! A search that keeps the nearest vectors so far, and always goes on from the nearest of those
//! whose neighbours it has not yet measured.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::data::prefetch;
use crate::kernels::hash::{hash_key, slot_of};
use crate::kernels::neighbours::NO_ROW;
use crate::kernels::neighbours::best::Entry;

/// Slots of the visited set, for each vector that is kept.
const SLOTS_PER_ENTRY: usize = 128;

#[derive(Clone, Copy)]
pub struct Vectors<'a> {
    pub components: &'a [f32],
    pub dim: usize,
}

impl<'a> Vectors<'a> {
    pub fn rows(self) -> usize {
        self.components.len() / self.dim
    }

    #[inline(always)]
    pub fn row(self, row: u32) -> &'a [f32] {
        &self.components[row as usize * self.dim..][..self.dim]
    }
}

#[inline(always)]
pub fn distance<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_tail), (b, b_tail)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = f32x16::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        let gaps = f32x16::from_slice(simd, a) - f32x16::from_slice(simd, b);
        sums = gaps.mul_add(gaps, sums);
    }
    a_tail.iter().zip(b_tail).fold(sums.reduce_sum(), |sum, (a, b)| sum + (a - b) * (a - b))
}

#[derive(Default)]
pub struct Beam {
    /// In order, each with whether its neighbours have been measured.
    kept: Vec<(Entry, bool)>,
    /// A slot remembers only the last row that hashed to it. A forgotten one is measured again.
    visited: Vec<u32>,
    unvisited: Vec<u32>,
    /// The vectors whose neighbours were measured, in turn.
    pub path: Vec<Entry>,
}

impl Beam {
    pub fn search<'g>(
        &mut self,
        vectors: Vectors,
        query: &[f32],
        width: usize,
        starts: &'g [u32],
        neighbours: impl Fn(u32) -> &'g [u32],
    ) {
        self.kept.clear();
        self.path.clear();
        self.visited.clear();
        self.visited.resize(SLOTS_PER_ENTRY * width, NO_ROW);
        let (level, mut rows) = (Level::new(), starts);
        loop {
            dispatch!(level, simd => measure(simd, self, vectors, query, width, rows));
            let mut open = self.kept.iter_mut().filter(|(_, is_done)| !*is_done);
            let Some((entry, is_done)) = open.next() else { return };
            open.next().inspect(|(likely, _)| prefetch(neighbours(likely.row()), 0));
            *is_done = true;
            self.path.push(*entry);
            rows = neighbours(entry.row());
        }
    }

    pub fn nearest(&self) -> impl Iterator<Item = Entry> {
        self.kept.iter().map(|(entry, _)| *entry)
    }
}

#[simd]
fn measure<S: Simd>(
    simd: S,
    beam: &mut Beam,
    vectors: Vectors,
    query: &[f32],
    width: usize,
    rows: &[u32],
) {
    let Beam { kept, visited, unvisited, .. } = beam;
    unvisited.clear();
    for &row in rows.iter().take_while(|&&row| row != NO_ROW) {
        let slot = slot_of(hash_key(row), visited.len());
        if std::mem::replace(&mut visited[slot], row) != row {
            unvisited.push(row);
            for line in (0..vectors.dim.min(128)).step_by(16) {
                prefetch(vectors.components, row as usize * vectors.dim + line);
            }
        }
    }
    for &row in &*unvisited {
        let entry = Entry::new(distance(simd, vectors.row(row), query), row);
        if kept.get(width - 1).is_some_and(|last| last.0 <= entry) {
            continue;
        }
        if let Err(place) = kept.binary_search_by(|other| other.0.cmp(&entry)) {
            kept.truncate(width - 1);
            kept.insert(place, (entry, false));
        }
    }
}
