//! Slow-downs that were intended.

use super::{Params, Regime, SeriesId, describe_params};

/// What one `breakeven accept` records.
#[derive(Clone, Debug, PartialEq)]
pub struct Acceptance {
    /// Tells it from all others, however it is edited.
    pub id: String,
    pub reason: String,
    /// What it was measured against: a commit's hash, or a binary's name and digest.
    pub baseline: Option<String>,
    pub series: Vec<AcceptedSeries>,
}

/// A key that is left out stands for any value.
#[derive(Clone, Debug, PartialEq)]
pub struct AcceptedSeries {
    pub bench: String,
    /// As in `dim=128 size=16Ki`.
    pub params: Option<String>,
    pub variant: Option<String>,
    pub regime: Option<Regime>,
    /// The most that it may be slower by, as a fraction.
    pub slower: f64,
}

/// All that is accepted of one series.
#[derive(Clone, Debug, PartialEq)]
pub struct Accepted {
    /// 1 if nothing is.
    pub ratio: f64,
    pub reasons: Vec<String>,
}

impl Accepted {
    /// Acceptances multiply, since each was measured on top of those before it.
    pub fn of(acceptances: &[Acceptance], bench: &str, params: &Params, id: &SeriesId) -> Self {
        let params = describe_params(params);
        let covers = |series: &&AcceptedSeries| {
            series.bench == bench
                && series.params.as_ref().is_none_or(|given| *given == params)
                && series.variant.as_ref().is_none_or(|given| *given == id.variant)
                && series.regime.is_none_or(|given| given == id.regime)
        };
        let mut accepted = Self { ratio: 1.0, reasons: Vec::new() };
        for acceptance in acceptances {
            if let Some(series) = acceptance.series.iter().find(covers) {
                accepted.ratio *= 1.0 + series.slower;
                accepted.reasons.push(acceptance.reason.clone());
            }
        }
        accepted
    }
}
