//! The commit that a run measures.

mod git;

pub use git::checkout_state;
