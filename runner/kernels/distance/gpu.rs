//! The host's side of `common/tile.wgsl`, and how much work to put in a submit.

use anyhow::Result;

use super::{Metric, Shape, doubtful_share};
use crate::gpu::{Kernel, Recorder, Slice};

const PACK_QUERIES: Kernel =
    Kernel::builtin(include_str!("../../../shaders/distance/pack_queries.wgsl"), "pack_queries");

/// The rows of a tile, and the components that it takes in one step.
pub const TILE_ROWS: usize = 128;
const TILE_DEPTH: usize = 16;

/// Several times what fills the largest GPU. Metal is slow to start a workgroup with much memory.
const MOST_GROUPS: usize = 1 << 12;

/// The rows that a small GPU measures directly in some tens of milliseconds.
pub fn direct_submit_rows(dim: usize, queries: usize) -> usize {
    ((1 << 31) / (dim.max(TILE_DEPTH) * queries)).max(1)
}

/// A shape, cut into tiles.
#[derive(Clone, Copy)]
pub struct Tiling(pub Shape);

impl Tiling {
    pub fn kernel(self, kernel: Kernel) -> Kernel {
        kernel
            .constant("TILE_QUERIES", self.0.tile_queries() as u32)
            .constant("DOUBTFUL_SHARE_BITS", doubtful_share(self.0.dim).to_bits())
    }

    /// Kernels stride over the tiles, so any number of workgroups gives the right answer.
    pub fn groups(self) -> usize {
        let Shape { rows, queries, .. } = self.0;
        (rows.div_ceil(TILE_ROWS) * queries.div_ceil(self.0.tile_queries())).min(MOST_GROUPS)
    }

    /// As [`direct_submit_rows`], in whole tiles.
    pub fn submit_rows(self) -> usize {
        let rows = 8 * direct_submit_rows(self.0.dim, self.0.queries.next_multiple_of(64));
        rows.next_multiple_of(TILE_ROWS)
    }

    pub fn packed_words(self) -> usize {
        let [queries, dim] = self.padded();
        queries * (dim + 1)
    }

    /// Records the packing of the queries, and returns the bindings that tiles read them by.
    pub fn pack(
        self,
        recorder: &mut impl Recorder,
        metric: Metric,
        queries: &Slice,
    ) -> Result<[(&'static str, Slice); 2]> {
        let [padded_queries, padded_dim] = self.padded();
        let center = recorder.scratch("center", padded_dim)?;
        let packed = recorder.scratch("packed", self.packed_words())?;
        recorder.stream().dispatch(
            &PACK_QUERIES.constant("CENTERED", (metric == Metric::L2).into()),
            &[("queries", queries), ("center", &center), ("packed", &packed)],
            &[self.0.queries, self.0.dim, padded_queries, padded_dim].map(|count| count as u32),
            padded_queries.min(MOST_GROUPS),
        )?;
        Ok([("center", center), ("packed", packed)])
    }

    /// The queries and their components, in whole tiles and steps.
    fn padded(self) -> [usize; 2] {
        let Shape { dim, queries, .. } = self.0;
        [queries.next_multiple_of(self.0.tile_queries()), dim.next_multiple_of(TILE_DEPTH)]
    }
}
