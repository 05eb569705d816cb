//! Steps and drift in a series of log values, oldest first.

mod drift;
mod noise;
mod partition;
mod steps;
mod windows;

pub use drift::drifts;
pub use steps::steps;
pub use windows::{join, windows};

use super::estimate;
use crate::model::Step;

/// The code behind [`steps`], so that no other version's results are taken for its own.
pub const METHOD: [&str; 3] =
    [include_str!("noise.rs"), include_str!("partition.rs"), include_str!("steps.rs")];

fn median(values: &[f64]) -> f64 {
    estimate::median(values.iter().copied()).unwrap_or(0.0)
}

/// The standard deviation, judged by the middle half of the values.
fn spread(values: &[f64]) -> f64 {
    let centre = median(values);
    1.4826 * estimate::median(values.iter().map(|value| (value - centre).abs())).unwrap_or(0.0)
}
