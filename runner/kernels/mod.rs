//! What ops share.

pub mod parallel;
