//! Which points between grid points are worth measuring next.

use super::crossing::{Crossing, between, equal_times, is_cliff, stretches};
use super::survey::Survey;
use crate::model::{Bench, CaseResult, Param};

/// A bracket this narrow is narrow enough.
const NARROW_RATIO: f64 = 1.3;
/// So is a measured point this near, which is all that such a bracket promises.
const NEAR_RATIO: f64 = 1.15;
/// A speed-up this near the level is at it, however quiet the machine.
const LEAST_DISTANCE: f64 = 0.02;
/// A bracket that starts at 0 has no ratio. It is narrow at this share of the axis.
const NARROW_SHARE: f64 = 0.05;

/// At most one point for each crossing that is still loosely placed, most valuable first: those
/// of the hardest regime that the GPU wins, the ends of that win, and then the other crossovers.
pub fn next_points(bench: &Bench, sweep: &[&CaseResult]) -> Vec<Param> {
    let survey = Survey::new(bench, sweep);
    let mut chosen: Vec<f64> = Vec::new();
    for (crossing, near) in targets(&survey) {
        if is_placed(&survey, &crossing, near) {
            continue;
        }
        let Some(x) = probe(&survey, &crossing) else { continue };
        // One point may serve both; if it does not, the next round asks again.
        if chosen.iter().all(|&other| other != x && !is_within(other, x, NARROW_RATIO)) {
            chosen.push(x);
        }
    }
    let param = |x: f64| if survey.is_whole() { Param::Int(x as i64) } else { Param::Float(x) };
    chosen.into_iter().map(param).collect()
}

/// Each crossing, and how near a measured point has to be. The ends of a win lie beside a
/// crossover, whose point should usually serve them too.
fn targets(survey: &Survey) -> Vec<(Crossing, f64)> {
    let won = survey.curves.iter().find(|curve| !stretches(curve).is_empty());
    let crossovers = |curve| equal_times(curve).into_iter().map(|each| (each, NEAR_RATIO));
    let edges = won.into_iter().flat_map(stretches).flat_map(|stretch| stretch.edges).flatten();
    let others = survey.curves.iter().filter(|curve| won.is_none_or(|w| w.regime != curve.regime));
    (won.into_iter().flat_map(crossovers))
        .chain(edges.map(|edge| (edge, NARROW_RATIO)))
        .chain(others.flat_map(crossovers))
        .collect()
}

fn is_within(a: f64, b: f64, ratio: f64) -> bool {
    a.min(b) > 0.0 && a.max(b) / a.min(b) <= ratio
}

fn is_placed(survey: &Survey, crossing: &Crossing, near: f64) -> bool {
    let [a, b] = crossing.bracket;
    let axis = survey.measured().map_or(0.0, |[first, last]| last - first);
    let is_narrow =
        is_within(a.x, b.x, NARROW_RATIO) || (a.x <= 0.0 && b.x - a.x <= NARROW_SHARE * axis);
    let is_noise_limited = crossing.bracket.iter().any(|knot| {
        let distance = (knot.speedup.log - crossing.level.ln()).abs();
        distance <= knot.speedup.standard_error.max(LEAST_DISTANCE)
    });
    let is_near = crossing.bracket.iter().any(|knot| is_within(knot.x, crossing.at, near));
    is_narrow || is_noise_limited || (is_near && !is_cliff(a, b))
}

/// A round number inside the bracket. There is none if a point in there was tried to no avail.
fn probe(survey: &Survey, crossing: &Crossing) -> Option<f64> {
    let [below, above] = crossing.bracket;
    let (a, b) = (below.x, above.x);
    let is_inside = |x: f64| a < x && x < b;
    if survey.cases.iter().any(|&(tried, _)| is_inside(tried)) {
        return None;
    }
    let aim = if is_cliff(below, above) { between(a, b, 0.5) } else { crossing.at };
    // By way of text, so that 0.29 does not become 0.29000000000000004.
    let round: f64 = format!("{aim:.1e}").parse().ok()?;
    let candidates = if survey.is_whole() {
        vec![round.round(), aim.floor(), aim.ceil()]
    } else {
        vec![round, aim]
    };
    candidates.into_iter().find(|&x| is_inside(x))
}
