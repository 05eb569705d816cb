//! What tuning chooses for a GPU variant.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Geometry {
    /// What a full grid is divided by, so that each workgroup takes more tiles.
    pub grid_divisor: usize,
    /// Kernels that would have large workgroups have ordinary ones.
    pub small_groups: bool,
}

impl Geometry {
    /// What suits the largest GPU.
    pub const FULL: Self = Self { grid_divisor: 1, small_groups: false };

    /// [`FULL`](Self::FULL), and then those that differ from it in these respects.
    pub fn all(grids: bool, groups: bool) -> Vec<Self> {
        let divisors = &[1, 2, 4, 8, 16][..if grids { 5 } else { 1 }];
        let with = |&small_groups| {
            divisors.iter().map(move |&grid_divisor| Self { grid_divisor, small_groups })
        };
        [false, true][..=usize::from(groups)].iter().flat_map(with).collect()
    }
}
