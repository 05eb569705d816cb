//! What the timings mean.

use serde::{Deserialize, Serialize};

use super::{Params, Regime, SeriesId, Side, named_enum};

named_enum! {
    Outcome {
        /// The whole interval of the speed-up is above the margin.
        Wins = "wins",
        /// All of it is below.
        Loses = "loses",
        Undecided = "undecided",
    }
}

/// The best GPU variant against the best CPU variant, on one case in one regime.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Duel {
    pub gpu: SeriesId,
    pub cpu: SeriesId,
    /// The CPU's time over the GPU's.
    pub speedup: f64,
    pub interval: [f64; 2],
    pub outcome: Outcome,
}

named_enum! {
    VerdictKind {
        Go = "go",
        GoIfResident = "go-if-resident",
        GoIfChained = "go-if-chained",
        NoGo = "no-go",
        Inconclusive = "inconclusive",
        NoGpu = "no-gpu",
    }
}

/// A stretch of the sweep axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub from: f64,
    /// Absent if it lasts to the end of what was measured.
    pub to: Option<f64>,
}

/// Where the two sides take equal time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crossover {
    pub regime: Regime,
    pub at: f64,
    pub interval: [f64; 2],
    pub winner_above: Side,
}

/// The answer for one bench and one setting of its other axes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub bench: String,
    pub op: String,
    pub params: Params,
    /// The axis that every position below lies on.
    pub sweep: String,
    /// The first and last points at which anything was timed.
    pub measured: Option<[f64; 2]>,
    /// The point that the suite asked about, if it did.
    pub decided_at: Option<f64>,
    pub verdict: VerdictKind,
    /// The regime that the figures below are for: the hardest that the GPU wins, or else the one
    /// in which it comes closest.
    pub regime: Option<Regime>,
    /// Where the GPU wins by the margin.
    pub wins: Option<Span>,
    /// The highest speed-up, or the one at `decided_at`.
    pub best_speedup: Option<f64>,
    pub best_interval: Option<[f64; 2]>,
    pub best_at: Option<f64>,
    /// The GPU variant that reaches it.
    pub variant: Option<String>,
    /// The CPU variant that it is measured against.
    pub opponent: Option<String>,
    pub opponent_threads: Option<usize>,
    /// The calls that repay the upload and both sides' preparation.
    pub reuse: Option<u64>,
    /// Where the trend would reach a win, beyond what was measured.
    pub projected_win: Option<f64>,
    /// The range in a few words, for a table cell: `from 3.1M`, `loses from 16Ki to 64Mi`.
    pub range: String,
    /// Why, in a sentence or two built from the measurements.
    pub reason: String,
    /// The part of the reason that says what limits each side, for a table cell.
    pub limits: Option<String>,
    /// What would flip it or, if it is inconclusive, settle it.
    pub flips: Vec<String>,
    /// Reasons for care: a virtual adapter, a kernel far from its ceiling, a failed variant.
    pub caveats: Vec<String>,
    pub crossovers: Vec<Crossover>,
}
