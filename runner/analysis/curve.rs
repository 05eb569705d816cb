//! The speed-up along a sweep, in one regime.

use super::contest::Contest;
use super::estimate::STRICT_CONFIDENCE;
use super::survey::is_timed;
use crate::model::{Bench, CaseResult, Outcome, Param, Regime, Series, Status};

/// A variant this much slower at the nearest point is not missed where it was skipped.
const KNOWN_SLOWER_RATIO: f64 = 1.5;

pub struct Point<'a> {
    pub x: f64,
    pub case: &'a CaseResult,
    pub contest: Option<Contest<'a>>,
    pub outcome: Outcome,
}

impl Point<'_> {
    /// Undecided for want of a time, not for noise.
    pub fn is_gap(&self) -> bool {
        self.outcome == Outcome::Undecided
            && !self.contest.as_ref().is_some_and(Contest::is_complete)
    }
}

pub struct Curve<'a> {
    pub regime: Regime,
    pub margin: f64,
    /// Every case in which something ran, in axis order.
    pub points: Vec<Point<'a>>,
}

impl<'a> Curve<'a> {
    pub fn new(bench: &Bench, cases: &[(f64, &'a CaseResult)], regime: Regime) -> Self {
        let ran = |case: &CaseResult| {
            is_timed(case) || case.series.iter().any(|series| series.status == Status::Failed)
        };
        let point = |&(x, case): &(f64, &'a CaseResult)| Point {
            x,
            case,
            contest: Contest::of(case, regime),
            outcome: Outcome::Undecided,
        };
        let points = cases.iter().filter(|(_, case)| ran(case)).map(point).collect();
        let mut curve = Self { regime, margin: bench.margin, points };
        curve.excuse_slower_variants();
        curve.judge(bench.decide.as_ref().and_then(Param::as_number));
        curve
    }

    pub fn at(&self, x: f64) -> Option<&Point<'a>> {
        self.points.iter().find(|point| point.x == x)
    }

    /// The points at which both sides were timed.
    pub fn contested(&self) -> impl DoubleEndedIterator<Item = (&Point<'a>, &Contest<'a>)> {
        self.points.iter().filter_map(|point| Some((point, point.contest.as_ref()?)))
    }

    fn excuse_slower_variants(&mut self) {
        for index in 0..self.points.len() {
            let Some(mut contest) = self.points[index].contest.take() else { continue };
            contest.absent.retain(|series| !self.is_known_slower(series, index));
            self.points[index].contest = Some(contest);
        }
    }

    fn is_known_slower(&self, series: &Series, index: usize) -> bool {
        let lags = |point: &Point| {
            let contest = point.contest.as_ref()?;
            let timed = contest.cpus.iter().find(|timed| timed.series.id == series.id)?;
            Some(timed.log - contest.cpu().log >= KNOWN_SLOWER_RATIO.ln())
        };
        let (before, after) = self.points.split_at(index);
        let nearest = [before.iter().rev().find_map(lags), after.iter().find_map(lags)];
        series.status == Status::Skipped
            && nearest.contains(&Some(true))
            && !nearest.contains(&Some(false))
    }

    /// Of many points near the margin, one will pass a 95% test by luck. So a win needs a winning
    /// neighbour or stricter odds, unless it is the only point or the one that was asked about.
    fn judge(&mut self, asked: Option<f64>) {
        let outcome = |point: &Point| {
            point.contest.as_ref().map_or(Outcome::Undecided, |each| each.against(self.margin))
        };
        let outcomes: Vec<_> = self.points.iter().map(outcome).collect();
        for (index, point) in self.points.iter_mut().enumerate() {
            let around = outcomes.iter().take(index + 2).skip(index.saturating_sub(1));
            let is_firm = |contest: &Contest| {
                contest.speedup.against(self.margin, STRICT_CONFIDENCE) == Outcome::Wins
            };
            let stands = outcomes[index] != Outcome::Wins
                || outcomes.len() == 1
                || asked == Some(point.x)
                || around.filter(|&&outcome| outcome == Outcome::Wins).count() > 1
                || point.contest.as_ref().is_some_and(is_firm);
            point.outcome = if stands { outcomes[index] } else { Outcome::Undecided };
        }
    }
}
