//! A call to the scorer, and its result.

use anyhow::{Result, bail, ensure};

use super::Reason;
use crate::kernels::distance::{LARGEST_COMPONENT, Shape, find_unfit};
use crate::kernels::neighbours::{NO_ROW, Search};
use crate::model::Side;

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub(super) queries: &'a [f32],
    pub(super) candidates: Option<&'a [u32]>,
    pub(super) side: Option<Side>,
    k: usize,
}

impl<'a> Request<'a> {
    /// The `k` nearest vectors to each of `queries`, which lie end to end.
    pub fn nearest(queries: &'a [f32], k: usize) -> Self {
        Self { queries, candidates: None, side: None, k }
    }

    /// Only among these rows: a list for each query, all padded to one length with [`NO_ROW`].
    /// A row that a list has twice may be found twice.
    pub fn among(self, candidates: &'a [u32]) -> Self {
        Self { candidates: Some(candidates), ..self }
    }

    /// On this side, whatever the policy says. If the GPU cannot, the CPU still answers.
    pub fn on(self, side: Side) -> Self {
        Self { side: Some(side), ..self }
    }

    /// What it asks of the vectors that `stored` describes, if it is valid.
    pub(super) fn search(&self, stored: Search) -> Result<Search> {
        let (Shape { rows, dim, .. }, len) = (stored.shape, self.queries.len());
        ensure!(len > 0 && len % dim == 0, "{len} components are not one or more queries of {dim}");
        if let Some(at) = find_unfit(self.queries, LARGEST_COMPONENT) {
            let (query, value) = (at / dim, self.queries[at]);
            bail!(
                "query {query} holds {value:e}; components must be within ±{LARGEST_COMPONENT:e}"
            );
        }
        let queries = len / dim;
        if let Some(lists) = self.candidates {
            let count = lists.len();
            ensure!(
                count % queries == 0,
                "{count} candidates are not {queries} lists of one length"
            );
            // Padding wraps around to the least.
            let end = lists.iter().fold(0, |end, row| row.wrapping_sub(NO_ROW).max(end)) as usize;
            ensure!(end <= rows, "candidate {} is beyond the {rows} vectors", end.max(1) - 1);
        }
        let candidates = self.candidates.map(|lists| lists.len() / queries);
        let search =
            Search { shape: Shape { rows, dim, queries }, k: self.k, candidates, ..stored };
        search.validate().map(|()| search)
    }
}

/// Each query's `k` nearest rows and their distances, nearest first. Where it has fewer, they are
/// padded with [`NO_ROW`] and `f32::MAX`.
#[derive(Clone, Debug)]
pub struct Neighbours {
    pub rows: Vec<u32>,
    pub distances: Vec<f32>,
    pub k: usize,
    /// Where the call ran, and why there.
    pub side: Side,
    pub reason: Reason,
}

impl Neighbours {
    /// One query's rows and distances, without padding.
    ///
    /// # Panics
    /// If there was no such query.
    pub fn of(&self, query: usize) -> impl Iterator<Item = (u32, f32)> {
        let at = query * self.k..(query + 1) * self.k;
        let pairs = std::iter::zip(&self.rows[at.clone()], &self.distances[at]);
        pairs.map(|(&row, &distance)| (row, distance)).take_while(|&(row, _)| row != NO_ROW)
    }
}
