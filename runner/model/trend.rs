//! Results over time, from runs and from other tools' files.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::{
    Bench, Case, Commit, Crossover, Params, Regime, SeriesId, Span, VerdictKind, named_enum,
};

named_enum! {
    /// Which way is better.
    Direction {
        Lower = "lower",
        Higher = "higher",
    }
}

/// One line of a history. All its fields together are its identity.
#[derive(Clone, Debug, PartialEq)]
pub struct Trend {
    /// For an imported series, the name given to its machine, which may be empty.
    pub machine_id: String,
    /// The bench's name, or the whole name of an imported series.
    pub bench: String,
    /// Absent for an imported series.
    pub measured: Option<Measured>,
    /// `ns` for every time. Empty if a file does not say.
    pub unit: String,
    pub direction: Direction,
}

impl Trend {
    /// `sum size=1Mi simd_1t (host)`, or an imported series' own name.
    pub fn name(&self) -> String {
        let Some(Measured { params, series, .. }) = &self.measured else {
            return self.bench.clone();
        };
        let case = Case { bench: self.bench.clone(), params: params.clone(), ..Case::default() };
        format!("{case} {series}")
    }
}

/// What a run timed.
#[derive(Clone, Debug, PartialEq)]
pub struct Measured {
    pub op: String,
    pub params: Params,
    pub series: SeriesId,
    pub settings: BTreeMap<String, String>,
    /// A digest of what shapes the work besides `params`. It leaves out the bench's name.
    pub workload: String,
}

/// When and where points were measured: a run, one shard of a run, or a commit in an imported file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Occasion {
    /// The id of the run or shard. Absent for another tool's results.
    pub run: Option<String>,
    pub machine_id: String,
    /// The machine in a few words.
    pub machine: String,
    /// RFC 3339. Empty if a file does not say.
    pub started: String,
    /// An imported commit may have any text as its hash, and no time, parents or branch.
    pub commit: Option<Commit>,
    pub dirty: bool,
    /// `started` and the commit's time in Unix seconds, which the store works out.
    pub started_at: Option<f64>,
    pub committed_at: Option<f64>,
    /// By bench, where they are not the default.
    pub rules: BTreeMap<String, Rules>,
    /// Each is empty if it is not known.
    pub driver: String,
    pub os: String,
    pub compiler: String,
}

impl Occasion {
    /// Its commit's hash or, with no commit, the best that there is.
    pub fn name(&self) -> &str {
        match &self.commit {
            Some(commit) => &commit.hash,
            None => self.run.as_ref().unwrap_or(&self.started),
        }
    }

    /// What differs in its surroundings, with the earlier version and its own.
    pub fn changes_since<'a>(
        &'a self,
        earlier: &'a Self,
    ) -> impl Iterator<Item = (&'static str, &'a str, &'a str)> {
        let pairs = [
            ("driver", &*earlier.driver, &*self.driver),
            ("OS", &earlier.os, &self.os),
            ("compiler", &earlier.compiler, &self.compiler),
        ];
        pairs.into_iter().filter(|(_, from, to)| from != to && !from.is_empty() && !to.is_empty())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// An index into the history's occasions.
    pub occasion: usize,
    /// Finite. An imported value may be zero or negative, and then has no ratio to any other.
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// Each with its points, in the order in which they were added.
    pub trends: Vec<(Trend, Vec<Point>)>,
    pub occasions: Vec<Occasion>,
    pub verdicts: Vec<VerdictPoint>,
}

/// A change of level among a series' points.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The first point after it.
    pub at: usize,
    /// The earliest and the latest that `at` could be.
    pub span: [usize; 2],
    /// The level after, over the level before.
    pub ratio: f64,
}

/// The steps in windows of points, by each window's digest.
pub type KeptSteps = HashMap<i64, Vec<Step>>;

/// What a suite says of a bench that bears on its history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub formerly: Option<String>,
    pub threshold: f64,
    pub gate: bool,
}

impl Rules {
    pub fn of(bench: &Bench) -> Self {
        Self { formerly: bench.formerly.clone(), threshold: bench.threshold, gate: bench.gate }
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::of(&Bench::new(Case::default()))
    }
}

/// A verdict as it was when its run was stored.
#[derive(Clone, Debug, PartialEq)]
pub struct VerdictPoint {
    pub occasion: usize,
    pub bench: String,
    pub params: Params,
    pub sweep: String,
    pub verdict: VerdictKind,
    pub regime: Option<Regime>,
    pub wins: Option<Span>,
    pub best_speedup: Option<f64>,
    pub crossovers: Vec<Crossover>,
}

/// What another tool measured on one occasion.
#[derive(Clone, Debug, PartialEq)]
pub struct Imported {
    pub occasion: Occasion,
    pub readings: Vec<Reading>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub name: String,
    pub value: f64,
    pub interval: Option<[f64; 2]>,
    pub unit: String,
    pub direction: Direction,
}
