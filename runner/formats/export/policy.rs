//! The scorer's policy.

use anyhow::Result;

use crate::analysis::summarize;
use crate::model::Run;
use crate::scorer::Policy;

/// What each side took on this run's machine, for [`Scorer`](crate::scorer::Scorer) to act on.
pub fn policy(run: &Run) -> Result<String> {
    let policy = Policy::of(run, |series| Some(summarize(series)?.median_ns))?;
    Ok(serde_json::to_string_pretty(&policy)? + "\n")
}
