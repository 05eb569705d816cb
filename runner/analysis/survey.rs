//! A sweep's cases in order, and its curve in each regime.

use super::contest::challengers;
use super::curve::Curve;
use super::summary::Timed;
use crate::model::{Bench, CaseResult, Duel, Param, Params, Regime, Run, Status, units};

/// Where a case lies on its bench's sweep axis.
pub fn position(bench: &Bench, case: &CaseResult) -> Option<f64> {
    case.case.params.get(&bench.sweep).and_then(Param::as_number)
}

/// The cases of the sweep whose other axes are set to `params`, in axis order.
pub fn sweep_cases<'a>(run: &'a Run, bench: &Bench, params: &Params) -> Vec<&'a CaseResult> {
    let belongs =
        |case: &&CaseResult| case.case.bench == bench.name() && case.sweep_params == *params;
    let cases: Vec<_> = run.cases.iter().filter(belongs).collect();
    placed(bench, &cases).into_iter().map(|(_, case)| case).collect()
}

/// A sweep's duels and their positions, with the outcomes that its verdict rests on. Unlike
/// [`duel`](super::duel), these draw on neighbouring points.
pub fn sweep_duels(bench: &Bench, sweep: &[&CaseResult], regime: Regime) -> Vec<(f64, Duel)> {
    let curve = Curve::new(bench, &placed(bench, sweep), regime);
    curve.contested().map(|(point, contest)| (point.x, contest.duel(point.outcome))).collect()
}

/// An op that reads its own file may have no position. Its one case is put at 0.
fn placed<'a>(bench: &Bench, cases: &[&'a CaseResult]) -> Vec<(f64, &'a CaseResult)> {
    let mut placed: Vec<_> =
        cases.iter().map(|&case| (position(bench, case).unwrap_or(0.0), case)).collect();
    placed.sort_by(|a, b| a.0.total_cmp(&b.0));
    placed
}

pub struct Survey<'a> {
    pub bench: &'a Bench,
    /// Every case that was tried, with its position, in axis order.
    pub cases: Vec<(f64, &'a CaseResult)>,
    /// The regimes that any GPU variant was listed for, hardest first.
    pub curves: Vec<Curve<'a>>,
}

impl<'a> Survey<'a> {
    pub fn new(bench: &'a Bench, cases: &[&'a CaseResult]) -> Self {
        let cases = placed(bench, cases);
        let curves = Regime::GPU
            .into_iter()
            .filter(|&regime| cases.iter().any(|(_, case)| !challengers(case, regime).is_empty()))
            .map(|regime| Curve::new(bench, &cases, regime))
            .collect();
        Self { bench, cases, curves }
    }

    pub fn curve(&self, regime: Regime) -> Option<&Curve<'a>> {
        self.curves.iter().find(|curve| curve.regime == regime)
    }

    pub fn decided_at(&self) -> Option<f64> {
        self.bench.decide.as_ref().and_then(Param::as_number)
    }

    /// Whether the verdict is for this position.
    pub fn is_asked(&self, x: f64) -> bool {
        self.decided_at().is_none_or(|asked| asked == x)
    }

    /// Whether the sides met at `x`, or would have but for a failure.
    pub fn is_compared(&self, x: f64, case: &CaseResult) -> bool {
        let mut points = self.curves.iter().filter_map(|curve| curve.at(x));
        points.any(|point| point.contest.is_some())
            || case.series.iter().any(|series| series.status == Status::Failed)
    }

    /// The first and last positions at which anything was timed.
    pub fn measured(&self) -> Option<[f64; 2]> {
        let mut timed = self.cases.iter().filter(|(_, case)| is_timed(case)).map(|&(x, _)| x);
        let first = timed.next()?;
        Some([first, timed.next_back().unwrap_or(first)])
    }

    pub fn has_positions(&self) -> bool {
        self.cases.iter().any(|(_, case)| position(self.bench, case).is_some())
    }

    /// The axis's values as the suite gave them.
    pub fn grid(&self) -> &'a [Param] {
        let axis = self.bench.axes.iter().find(|(name, _)| *name == self.bench.sweep);
        axis.map_or(&[], |(_, values)| values)
    }

    /// Whether the axis holds whole numbers only.
    pub fn is_whole(&self) -> bool {
        self.grid().iter().all(|value| matches!(value, Param::Int(_)))
    }

    /// `at size 16Mi`.
    pub fn at(&self, x: f64) -> String {
        if self.has_positions() {
            format!("at {} {}", self.bench.sweep, units::count(x))
        } else {
            "on this input".into()
        }
    }

    /// `at size 4Mi, 16Mi`.
    pub fn at_each(&self, first: f64, rest: &[f64]) -> String {
        let rest = rest.iter().map(|&x| units::count(x));
        std::iter::once(self.at(first)).chain(rest).collect::<Vec<_>>().join(", ")
    }
}

pub fn is_timed(case: &CaseResult) -> bool {
    case.series.iter().any(|series| Timed::of(series).is_some())
}
