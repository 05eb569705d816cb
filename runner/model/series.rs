//! The timings of one variant in one regime on one case.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::named_enum;

named_enum! {
    /// Where a variant runs.
    Side {
        Cpu = "cpu",
        Gpu = "gpu",
        /// Both at once. It takes no part in a verdict.
        Hybrid = "hybrid",
    }
}

named_enum! {
    /// What the clock covers.
    Regime {
        /// Inputs leave ordinary memory, are prepared and used, and the result returns.
        Transfer = "transfer",
        /// Stored inputs are on the device, prepared; the result returns.
        Resident = "resident",
        /// As `resident`, but only the result's length returns.
        Chained = "chained",
        /// A CPU variant, prepared.
        Host = "host",
        /// A CPU variant, its preparation included.
        HostUnprepared = "host-unprepared",
    }
}

impl Regime {
    /// The GPU's regimes, hardest to win first.
    pub const GPU: [Self; 3] = [Self::Transfer, Self::Resident, Self::Chained];

    /// Whether calls read the stored inputs from the device's memory.
    pub fn is_on_device(self) -> bool {
        matches!(self, Self::Resident | Self::Chained)
    }

    /// Whether preparation is on the clock.
    pub fn prepares(self) -> bool {
        matches!(self, Self::Transfer | Self::HostUnprepared)
    }
}

named_enum! {
    Status {
        Ok = "ok",
        Skipped = "skipped",
        Failed = "failed",
    }
}

/// Names a series within its case.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SeriesId {
    /// A CPU variant's name ends in `_1t` on one thread, and in `_mt` on several. A peer's does not.
    pub variant: String,
    pub side: Side,
    pub regime: Regime,
    /// The threads of a CPU variant, or those that copy for a GPU variant.
    pub threads: usize,
}

impl fmt::Display for SeriesId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} ({})", self.variant, self.regime))
    }
}

/// Nanoseconds a call by phase: `upload`, `prepare`, `encode`, `wait`, `download`, `compute`,
/// and any that a variant names.
pub type Phases = BTreeMap<String, f64>;

/// One turn of a series.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// Which of the case's processes took it. Series with the same number ran side by side.
    pub process: u32,
    /// Nanoseconds a call. A sample of a short call is the mean of a batch.
    pub samples_ns: Vec<f32>,
    /// The phases of the median sample.
    pub phases_ns: Phases,
    /// Where calls are spaced: the processor time that all the worker's threads took for each.
    pub cpu_ns: Option<f64>,
}

/// What an oracle makes of a right output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    /// A digest of the variant's own output that anyone can check by other means.
    pub answer: BTreeMap<String, serde_json::Value>,
    /// Measures of quality, such as recall or the largest error.
    pub metrics: BTreeMap<String, f64>,
}

impl Checked {
    /// Metrics that the runner itself reads.
    pub const RECALL: &str = "recall";
    pub const P99: &str = "p99_ns";
    pub const GPU_SHARE: &str = "gpu_share";

    /// Marks the answer as approximate: it has `found` of the `wanted` items.
    pub fn with_recall(self, found: usize, wanted: usize) -> Self {
        self.metric(Self::RECALL, if wanted == 0 { 1.0 } else { found as f64 / wanted as f64 })
    }

    pub fn answer(mut self, name: &str, value: impl Into<serde_json::Value>) -> Self {
        self.answer.insert(name.into(), value.into());
        self
    }

    pub fn metric(mut self, name: &str, value: f64) -> Self {
        self.metrics.insert(name.into(), value);
        self
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub id: SeriesId,
    pub status: Status,
    /// Why it was skipped, or how it failed.
    pub reason: Option<String>,
    /// Empty unless the status is `ok`.
    pub blocks: Vec<Block>,
    /// From GPU timestamps, in calls of their own. It decides no verdict.
    pub kernel_ns: Option<f64>,
    /// Shader compilation, which no sample includes.
    pub compile_ns: Option<f64>,
    /// How it ran, such as its upload path and whether its shaders had bounds checks.
    pub settings: BTreeMap<String, String>,
    pub checked: Checked,
}

impl Series {
    /// Starts the reason of a peer that is not installed, or has no way to run the case.
    pub const UNAVAILABLE: &str = "unavailable: ";

    pub fn new(id: SeriesId) -> Self {
        Self {
            id,
            status: Status::Ok,
            reason: None,
            blocks: Vec::new(),
            kernel_ns: None,
            compile_ns: None,
            settings: BTreeMap::new(),
            checked: Checked::default(),
        }
    }

    pub fn is_ok(&self) -> bool {
        self.status == Status::Ok
    }

    /// Absent if it is exact.
    pub fn recall(&self) -> Option<f64> {
        self.checked.metrics.get(Checked::RECALL).copied()
    }

    /// Absent unless it has several callers.
    pub fn crowded_p99_ns(&self) -> Option<f64> {
        self.checked.metrics.get(Checked::P99).copied()
    }

    /// Such a peer is no rival, so a verdict does not wait for it.
    pub fn is_unavailable(&self) -> bool {
        let reason = self.reason.as_deref().unwrap_or_default();
        self.status == Status::Skipped && reason.starts_with(Self::UNAVAILABLE)
    }

    /// Ends the series as skipped or failed. It keeps no time and no answer.
    pub fn abandon(&mut self, status: Status, reason: impl Into<String>) {
        *self = Self { status, reason: Some(reason.into()), ..Self::new(self.id.clone()) };
    }
}

/// A series in a few figures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub median_ns: f64,
    /// The 95% interval, taken over processes.
    pub interval_ns: [f64; 2],
    /// Adds up to the median.
    pub phases_ns: Phases,
    /// Only where calls are spaced, since others may be batched, and only from 100 of them.
    pub p99_ns: Option<f64>,
    pub cpu_ns: Option<f64>,
    pub processes: usize,
    pub samples: usize,
}
