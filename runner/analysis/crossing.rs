//! Where a speed-up curve passes a level: 1 for a crossover, the margin for the ends of a win.

use super::curve::{Curve, Point};
use super::estimate::Estimate;
use crate::model::{Crossover, Outcome, Side};

/// A side leads only by more than this: each case has quirks that all its processes share.
const LEAST_LEAD: f64 = 1.05;
/// The bend of a log-log curve allowed for between two points: twice the most that a fixed cost
/// plus a linear one can give.
const CURVATURE: f64 = 0.5;
/// A fixed cost plus a linear one gives a log-log slope of 1 at most.
const CLIFF_SLOPE: f64 = 1.5;

#[derive(Clone, Copy)]
pub struct Knot {
    pub x: f64,
    pub speedup: Estimate,
}

impl Knot {
    fn of(point: &Point) -> Option<Self> {
        Some(Self { x: point.x, speedup: point.contest.as_ref()?.speedup })
    }
}

#[derive(Clone, Copy)]
pub struct Crossing {
    pub level: f64,
    pub rising: bool,
    pub at: f64,
    pub interval: [f64; 2],
    /// The measured points on either side of `at`.
    pub bracket: [Knot; 2],
}

/// Consecutive points over which the GPU wins, with none between that it loses.
#[derive(Clone, Copy)]
pub struct Stretch {
    /// The first and last points that it wins.
    pub won: [f64; 2],
    /// Where the speed-up passes the margin before and after them, if that was seen.
    pub edges: [Option<Crossing>; 2],
    /// Nothing after it shows that it ends.
    pub is_open: bool,
}

/// A fraction of the way from `a` to `b`: on a log scale, where there is one.
pub fn between(a: f64, b: f64, fraction: f64) -> f64 {
    if a > 0.0 { a * (b / a).powf(fraction) } else { a + (b - a) * fraction }
}

/// A sudden change, such as a cache's end, which interpolation misplaces.
pub fn is_cliff(a: Knot, b: Knot) -> bool {
    a.x > 0.0 && (b.speedup.log - a.speedup.log).abs() > CLIFF_SLOPE * (b.x / a.x).ln()
}

/// One for each change of a clear lead, so that noise about equal times makes none.
pub fn equal_times(curve: &Curve) -> Vec<Crossing> {
    let (mut knots, mut leads) = (Vec::new(), Vec::new());
    for (point, contest) in curve.contested() {
        let lead = contest.against(1.0);
        let is_clear = lead != Outcome::Undecided && contest.speedup.log.abs() > LEAST_LEAD.ln();
        if is_clear {
            leads.push((knots.len(), lead));
        }
        if is_clear || contest.is_complete() {
            knots.extend(Knot::of(point));
        }
    }
    let changes = leads.windows(2).filter(|pair| pair[0].1 != pair[1].1);
    changes
        .filter_map(|pair| locate(&knots[pair[0].0..=pair[1].0], 1.0, pair[1].1 == Outcome::Wins))
        .collect()
}

pub fn crossovers(curve: &Curve) -> impl Iterator<Item = Crossover> {
    equal_times(curve).into_iter().map(|crossing| Crossover {
        regime: curve.regime,
        at: crossing.at,
        interval: crossing.interval,
        winner_above: if crossing.rising { Side::Gpu } else { Side::Cpu },
    })
}

pub fn stretches(curve: &Curve) -> Vec<Stretch> {
    let points = &curve.points;
    let ends_a_win = |point: &Point| point.outcome == Outcome::Loses || point.is_gap();
    let edge = |points: &[Point], rising| {
        let knots: Vec<_> = points.iter().filter(|p| !p.is_gap()).filter_map(Knot::of).collect();
        locate(&knots, curve.margin, rising)
    };
    let indices: Vec<usize> = (0..points.len()).collect();
    let stretch = |run: &[usize]| {
        let mut wins = run.iter().copied().filter(|&i| points[i].outcome == Outcome::Wins);
        let first = wins.next()?;
        let last = wins.next_back().unwrap_or(first);
        let (before, after) = (run[0].saturating_sub(1), run[0] + run.len());
        let end = points.get(last..=after);
        Some(Stretch {
            won: [points[first].x, points[last].x],
            edges: [edge(&points[before..=first], true), end.and_then(|end| edge(end, false))],
            is_open: end.is_none(),
        })
    };
    indices.split(|&index| ends_a_win(&points[index])).filter_map(stretch).collect()
}

/// Noise can carry the curve over the level several times. The estimate is midway between the
/// first and the last, and the interval runs over all that the curve's 95% band allows.
fn locate(knots: &[Knot], level: f64, rising: bool) -> Option<Crossing> {
    let sign = if rising { 1.0 } else { -1.0 };
    // `band` is 1 for the edge of the band that crosses first, -1 for the last, 0 for the curve.
    let passes = |band: f64| {
        let height = move |knot: &Knot| {
            sign * (knot.speedup.log - level.ln()) + band * knot.speedup.half_width
        };
        knots.windows(2).filter_map(move |pair| {
            let (a, b) = (pair[0].x, pair[1].x);
            let (below, above) = (height(&pair[0]), height(&pair[1]));
            (below <= 0.0 && above > 0.0).then(|| {
                let fraction = -below / (above - below);
                let bend = if a > 0.0 && !is_cliff(pair[0], pair[1]) {
                    CURVATURE / 2.0 * (b / a).ln().powi(2) * fraction * (1.0 - fraction)
                } else {
                    // The shape between the points is unknown, so the interval takes it all.
                    above - below
                };
                between(a, b, (fraction - band * bend / (above - below)).clamp(0.0, 1.0))
            })
        })
    };
    let at = between(passes(0.0).next()?, passes(0.0).next_back()?, 0.5);
    let low = passes(1.0).next().unwrap_or(knots[0].x);
    let high = passes(-1.0).next_back().unwrap_or(knots[knots.len() - 1].x);
    let above = knots.partition_point(|knot| knot.x <= at).clamp(1, knots.len() - 1);
    let bracket = [knots[above - 1], knots[above]];
    Some(Crossing { level, rising, at, interval: [low.min(at), high.max(at)], bracket })
}
