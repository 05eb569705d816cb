//! One execution of suites, as it is stored. Everything else is derived from this.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Bench, Case, Catalog, Comparison, Cost, Machine, Params, Series};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub info: RunInfo,
    pub machine: Machine,
    /// The ops that the benches use.
    pub ops: Catalog,
    pub benches: Vec<Bench>,
    /// In the order in which they finished.
    pub cases: Vec<CaseResult>,
    /// Present if the run was measured in turns with a baseline.
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunInfo {
    /// Globally unique.
    pub id: String,
    /// RFC 3339, in UTC.
    pub started: String,
    pub seconds: f64,
    /// Absent outside a git checkout, and before its first commit.
    pub commit: Option<Commit>,
    pub dirty: bool,
    /// False if the run was interrupted or killed, or is a comparison that ended too soon to judge.
    pub complete: bool,
    /// Arguments that shaped the measurement, such as `--set` and `--adapter`, for repeating it.
    pub flags: Vec<String>,
    /// Empty unless `--shard` was given. Importing gathers a run's shards here.
    #[serde(default)]
    pub shards: Vec<Shard>,
}

/// One job's share of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// The id of the run that measured it.
    pub id: String,
    /// From 1.
    pub part: usize,
    pub parts: usize,
    /// Empty while it is the run's only shard.
    pub benches: Vec<String>,
}

/// Copied from git, so that a rewritten branch breaks nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub hash: String,
    pub parents: Vec<String>,
    pub branch: Option<String>,
    /// RFC 3339.
    pub time: String,
    pub subject: String,
}

/// What was read or generated: types, rows, nulls, and the actual selectivity, groups or matches.
pub type Facts = BTreeMap<String, serde_json::Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    /// Its parameters are the suite's, with the row counts that files supplied.
    pub case: Case,
    /// The `params` of the sweep that it belongs to.
    pub sweep_params: Params,
    pub cost: Cost,
    pub facts: Facts,
    /// How many differently seeded inputs the calls rotated among.
    pub versions: usize,
    /// Measured between grid points, to narrow a crossover.
    pub refined: bool,
    pub series: Vec<Series>,
}
