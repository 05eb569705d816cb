//! A candidate build against a baseline, series by series.

use serde::{Deserialize, Serialize};

use super::{CaseResult, Commit, Params, SeriesId, named_enum};

named_enum! {
    /// What became of a series, worst first.
    Change {
        /// The candidate fails it, or skips it although the baseline runs it.
        Failed = "failed",
        /// Slower: confirmed on fresh rounds, and beyond the threshold.
        Regressed = "regressed",
        Inconclusive = "inconclusive",
        /// Only the baseline has it.
        Removed = "removed",
        Improved = "improved",
        /// Only the candidate has a time for it.
        Added = "added",
        Unchanged = "unchanged",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeriesChange {
    pub bench: String,
    pub params: Params,
    pub series: SeriesId,
    pub outcome: Change,
    /// The candidate's time over the baseline's.
    pub ratio: Option<f64>,
    /// The ratio's 95% interval.
    pub interval: Option<[f64; 2]>,
    pub baseline_ns: Option<f64>,
    pub candidate_ns: Option<f64>,
    /// The pairs of processes that measured it.
    pub rounds: usize,
    /// The standard deviation of one round's log ratio.
    pub noise: Option<f64>,
    /// The smallest slow-down, as a fraction, that these rounds would probably have shown.
    pub detectable: Option<f64>,
    /// The phase that accounts for most of a change.
    pub phase: Option<String>,
    /// Why it failed, was added or removed, or stayed inconclusive.
    pub reason: Option<String>,
    /// Whether its bench's `gate` is on.
    pub gated: bool,
    /// The reason given for accepting this slow-down.
    pub accepted: Option<String>,
}

impl SeriesChange {
    /// No series is settled in fewer rounds.
    pub const FEWEST_ROUNDS: usize = 4;

    /// Whether it makes the comparison exit 1.
    pub fn blocks(&self) -> bool {
        self.outcome == Change::Regressed && self.gated && self.accepted.is_none()
    }
}

/// The candidate's own timings are the cases of the run that holds this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Comparison {
    /// The baseline in a few words: `main at 1a2b3c4`, a binary's name, or `this build`.
    pub label: String,
    pub commit: Option<Commit>,
    /// The arguments that choose this baseline again, such as `--baseline HASH`.
    pub flags: Vec<String>,
    /// The build was compared with itself, to measure the machine's noise.
    pub self_test: bool,
    /// The baseline's timings, from which flipped verdicts and moved crossovers are derived.
    pub baseline_cases: Vec<CaseResult>,
    pub changes: Vec<SeriesChange>,
    /// What a reviewer must see besides: removed benches and loosened gates, a sentence each.
    pub notices: Vec<String>,
}

impl Comparison {
    /// No series was timed on both sides for long enough to be judged.
    pub fn compared_nothing(&self) -> bool {
        self.changes.iter().all(|change| {
            change.ratio.is_none()
                || change.outcome == Change::Inconclusive
                    && change.rounds < SeriesChange::FEWEST_ROUNDS
        })
    }

    /// The same for the same baseline, however it was chosen.
    pub fn baseline_name(&self) -> &str {
        self.commit.as_ref().map_or(&self.label, |commit| &commit.hash)
    }
}
