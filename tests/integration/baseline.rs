//! Choosing and building baselines, in scratch repositories.

mod building;
mod choosing;
mod scratch;
mod stopping;
