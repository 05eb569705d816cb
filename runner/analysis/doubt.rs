//! Which series one more process should measure.

use std::collections::BTreeSet;

use super::contest::{Contest, pick, processes};
use super::estimate::{CONFIDENCE, STRICT_CONFIDENCE};
use super::summary::Timed;
use crate::model::{CaseResult, Outcome, Regime, SeriesId};

/// A variant this close to its side's fastest may yet turn out to be the fastest.
const CONTENDER_RATIO: f64 = 1.15;
/// An interval this narrow that still holds the margin is a tie, which more processes only repeat.
pub const TIE_HALF_WIDTH: f64 = 0.02;
/// A refined point is put near the margin on purpose, and only has to place a crossing.
const REFINED_HALF_WIDTH: f64 = 0.1;

/// Both sides' contenders in each regime that is open and could affect a verdict.
pub fn in_doubt(case: &CaseResult, margin: f64) -> Vec<SeriesId> {
    let narrow_enough = if case.refined { REFINED_HALF_WIDTH } else { TIE_HALF_WIDTH };
    let mut wanted = BTreeSet::new();
    for contest in Regime::GPU.into_iter().filter_map(|regime| Contest::of(case, regime)) {
        let speedup = contest.speedup;
        if speedup.against(margin, STRICT_CONFIDENCE) == Outcome::Wins {
            // The easier regimes no longer matter here.
            break;
        }
        let loses = speedup.against(margin, CONFIDENCE) == Outcome::Loses;
        if !loses && speedup.half_width > narrow_enough {
            wanted.extend(contenders(&contest.gpus).chain(contenders(&contest.cpus)));
        }
    }
    wanted.into_iter().cloned().collect()
}

fn contenders<'a>(side: &[Timed<'a>]) -> impl Iterator<Item = &'a SeriesId> {
    let close = side.iter().filter(|timed| timed.log <= side[0].log + CONTENDER_RATIO.ln());
    let picked = processes(side).into_iter().filter_map(|process| pick(side, process));
    close.chain(picked).map(|timed| &timed.series.id)
}
