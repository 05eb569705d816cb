//! What ops share.

pub mod hash;
pub mod parallel;
pub mod prefetch;
