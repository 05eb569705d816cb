//! What ops share.

pub mod disjoint;
pub mod hash;
pub mod parallel;
pub mod prefetch;
