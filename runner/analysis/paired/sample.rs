//! The mean of some rounds' log ratios, without the few that another program hit.

use std::sync::LazyLock;

use statrs::statistics::Statistics;

use crate::analysis::estimate::{CONFIDENCE, LEAST_DEVIATION, median, quantile, variance};

/// No series is measured more often than this in one code layout.
pub const MOST_ROUNDS: usize = 256;
/// A round is an outlier beyond this many median deviations: 3.5 standard ones of a Gaussian.
const OUTLIER_DEVIATIONS: f64 = 5.2;
/// Nearer rounds always count, as a few of them can agree by luck.
const LEAST_OUTLIER: f64 = 0.18;

/// Student's quantiles by the number of rounds. One costs more than the rest of a look.
type Quantiles = LazyLock<Vec<f64>>;
static SHOWN: Quantiles = LazyLock::new(|| quantiles(CONFIDENCE));
static LENIENT: Quantiles = LazyLock::new(|| quantiles(0.93));
static STRICT: Quantiles = LazyLock::new(|| quantiles(0.99));

fn quantiles(confidence: f64) -> Vec<f64> {
    (0..=2 * MOST_ROUNDS).map(|rounds| quantile(confidence, rounds)).collect()
}

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub mean: f64,
    /// The standard deviation of one round.
    pub noise: f64,
    /// The rounds that are not outliers.
    pub kept: usize,
}

impl Sample {
    /// `logs` must not be empty.
    pub fn of(logs: &[f64]) -> Self {
        let kept = without_outliers(logs);
        let noise = variance(kept.iter().copied()).sqrt().max(LEAST_DEVIATION);
        Self { kept: kept.len(), mean: kept.mean(), noise }
    }

    pub fn standard_error(&self) -> f64 {
        self.noise / (self.kept as f64).sqrt()
    }

    /// Of the 95% interval.
    pub fn half_width(&self) -> f64 {
        self.standard_error() * SHOWN[self.kept]
    }

    /// One-sided, at 96.5%.
    pub fn lenient_upper_bound(&self) -> f64 {
        self.mean + self.standard_error() * LENIENT[self.kept]
    }

    /// One-sided, at 99.5%: for a bound that is looked at many times.
    pub fn strict_upper_bound(&self) -> f64 {
        self.mean + self.standard_error() * STRICT[self.kept]
    }
}

/// Drops under a quarter of the rounds: more than that are a second mode, and count as noise.
fn without_outliers(logs: &[f64]) -> Vec<f64> {
    let most_dropped = (logs.len() - 1) / 4;
    let mut kept = logs.to_vec();
    let range = Statistics::max(logs) - Statistics::min(logs);
    if most_dropped > 0 && range > LEAST_OUTLIER {
        let middle = median(logs.iter().copied()).expect("there are rounds");
        let distance = |log: &f64| (log - middle).abs();
        kept.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let reach = (OUTLIER_DEVIATIONS * distance(&kept[kept.len() / 2])).max(LEAST_OUTLIER);
        let near = kept.partition_point(|log| distance(log) <= reach);
        kept.truncate(near.max(logs.len() - most_dropped));
    }
    kept
}
