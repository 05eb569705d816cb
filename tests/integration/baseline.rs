//! Choosing and building baselines, in scratch repositories.

mod building;
mod choosing;
pub mod scratch;
mod stopping;
