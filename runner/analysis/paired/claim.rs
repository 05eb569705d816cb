//! One claim about one series, such as "it is slower", and the sizes that it is judged by.

use super::bet::Bet;
use super::sample::Sample;

/// As shares of the threshold: 2% and 5% beside the default 3%.
const TOLERATED: f64 = 2.0 / 3.0;
const SOUGHT: f64 = 5.0 / 3.0;

/// Sizes are log ratios, counted from `origin` in the claim's direction.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    /// 1 for slower, -1 for faster.
    direction: f64,
    origin: f64,
    /// False alarms are controlled for any true size up to this.
    pub tolerated: f64,
    /// What the estimate must exceed.
    pub threshold: f64,
    /// What must be ruled out to clear the series.
    pub sought: f64,
}

/// The smallest slow-down that a threshold is meant to catch reliably, as a fraction.
pub fn sought(threshold: f64) -> f64 {
    threshold * SOUGHT
}

impl Claim {
    pub fn slower_than(ratio: f64, threshold: f64) -> Self {
        Self {
            direction: 1.0,
            origin: ratio.ln(),
            tolerated: (threshold * TOLERATED).ln_1p(),
            threshold: threshold.ln_1p(),
            sought: sought(threshold).ln_1p(),
        }
    }

    pub fn faster(threshold: f64) -> Self {
        Self { direction: -1.0, ..Self::slower_than(1.0, threshold) }
    }

    pub fn size(&self, log_ratio: f64) -> f64 {
        self.direction * log_ratio - self.origin
    }

    /// How far a round is beyond what is tolerated.
    pub fn lead(&self, log_ratio: f64) -> f64 {
        self.size(log_ratio) - self.tolerated
    }

    /// A sample of log ratios as one of sizes.
    pub fn sizes(&self, sample: &Sample) -> Sample {
        Sample { mean: self.size(sample.mean), ..*sample }
    }

    /// The lead to plan for: that of the sought size, unless the rounds show more.
    pub fn likely_lead(&self, sizes: &Sample) -> f64 {
        (sizes.mean - sizes.standard_error()).max(self.sought) - self.tolerated
    }

    pub fn bet(&self, logs: &[f64], sizes: &Sample) -> Bet {
        if logs.iter().all(|&log| Bet::is_gross(self.lead(log))) {
            Bet::Gross
        } else {
            Bet::graded(self.likely_lead(sizes), sizes)
        }
    }

    /// The log ratio of rounds that ended as soon as they proved the claim. Such rounds end on
    /// a high note: a walk that stops at a height overstates its drift by variance over height.
    pub fn estimate(&self, proof: &[f64]) -> Sample {
        let sample = Sample::of(proof);
        let error = sample.standard_error();
        let bias = error.powi(2) / self.lead(sample.mean).max(error);
        Sample { mean: sample.mean - self.direction * bias, ..sample }
    }
}
