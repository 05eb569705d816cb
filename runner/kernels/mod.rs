//! What ops share.

pub mod disjoint;
pub mod distance;
pub mod hash;
pub mod hash_table;
pub mod index;
pub mod neighbours;
pub mod order;
pub mod parallel;
pub mod partition;
pub mod relay;
#[cfg(feature = "gpu")]
pub mod scan;
pub mod sort;
