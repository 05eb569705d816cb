//! What ops share.

pub mod disjoint;
pub mod distance;
pub mod hash;
pub mod neighbours;
pub mod parallel;
pub mod prefetch;
