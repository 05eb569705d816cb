//! The `k` vectors nearest to each query: the kernels of the `knn` op and of the scorer.
//!
//! A result has `k` rows and `k` distances for each query, nearest first, with equal distances in
//! the order of their rows. Where there are too few, it is padded with [`NO_ROW`] and `f32::MAX`.

pub mod best;
pub mod cpu;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod rows;

use anyhow::{Result, ensure};

use super::distance::{Metric, Shape, lanes};
use crate::data::Dtype;
use crate::model::Side;

/// Pads a list of neighbours, or of candidates. As an `i32` it is -1.
pub const NO_ROW: u32 = u32::MAX;

/// A GPU's workgroup selects them in its own memory.
pub const MOST_NEIGHBOURS: usize = 1024;

/// Beyond this, tiles are much the faster wherever they apply.
const MOST_SCANNED_QUERIES: usize = 16;

/// Everything about a call but its data.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    pub shape: Shape,
    pub metric: Metric,
    /// The stored vectors' type: `f32` or `f16`.
    pub dtype: Dtype,
    pub k: usize,
    /// The length of each query's list of rows, where it is not measured against them all.
    pub candidates: Option<usize>,
}

impl Search {
    pub fn validate(&self) -> Result<()> {
        let (k, rows) = (self.k, self.shape.rows);
        ensure!(
            (1..=MOST_NEIGHBOURS).contains(&k),
            "`k` must be from 1 to {MOST_NEIGHBOURS}, not {k}"
        );
        ensure!(rows <= i32::MAX as usize, "{rows} vectors are too many; rows have 31 bits");
        Ok(())
    }

    /// The rows that each query is measured against.
    pub fn scored_rows(&self) -> usize {
        self.candidates.unwrap_or(self.shape.rows)
    }

    pub fn row_bytes(&self) -> usize {
        self.shape.dim * self.dtype.bytes()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// Each pair is measured directly.
    Scan,
    /// Many queries share each load of a row, in a matrix product.
    Tiled,
}

impl Method {
    pub const ALL: [Self; 2] = [Self::Scan, Self::Tiled];

    /// Its name among the op's variants.
    pub fn variant(self, side: Side) -> &'static str {
        match (side == Side::Gpu, self) {
            (false, Self::Scan) => "simd",
            (false, Self::Tiled) => "simd_tiled",
            (true, Self::Scan) => "scan",
            (true, Self::Tiled) => "tiled",
        }
    }

    /// Whether it can do the search, and might be the faster way. One of them always can.
    pub fn suits(self, search: &Search) -> bool {
        let Search { shape, metric, candidates, .. } = *search;
        let tiles = candidates.is_none() && shape.rows > 0 && shape.products_pay(metric);
        match self {
            Self::Scan => !tiles || shape.queries <= MOST_SCANNED_QUERIES,
            Self::Tiled => tiles,
        }
    }

    /// The queries that it does the work of, given that tiles are padded.
    pub fn padded_queries(self, side: Side, shape: Shape) -> usize {
        shape.queries.next_multiple_of(match self {
            Self::Scan => 1,
            Self::Tiled if side == Side::Gpu => shape.tile_queries(),
            Self::Tiled => lanes(),
        })
    }
}
