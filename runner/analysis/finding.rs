//! Which verdict a sweep earns, and the point and figures that stand for it.

use super::contest::{Contest, challengers, opponents};
use super::crossing::{Stretch, stretches};
use super::curve::{Curve, Point};
use super::summary::Timed;
use super::survey::Survey;
use crate::model::{CaseResult, Machine, Outcome, Regime, Series, SeriesId, Span, VerdictKind};

/// A trend says little about sizes further off than this.
const FURTHEST_PROJECTION: f64 = 64.0;

pub struct Finding<'a> {
    pub survey: &'a Survey<'a>,
    pub kind: VerdictKind,
    /// The hardest regime that the GPU wins, or else the one in which it comes closest.
    pub curve: &'a Curve<'a>,
    /// Where it does best, or the point that the suite asked about.
    pub point: &'a Point<'a>,
    pub contest: &'a Contest<'a>,
}

impl<'a> Finding<'a> {
    /// Absent if the sides never met where the verdict is asked for.
    pub fn of(survey: &'a Survey<'a>) -> Option<Self> {
        let is_win = |point: &Point| point.outcome == Outcome::Wins;
        let won = survey.curves.iter().find_map(|curve| Self::best(survey, [curve], is_win));
        if let Some(finding) = won {
            let kind = match finding.curve.regime {
                Regime::Transfer => VerdictKind::Go,
                Regime::Resident => VerdictKind::GoIfResident,
                _ => VerdictKind::GoIfChained,
            };
            return Some(Self { kind, ..finding });
        }
        let kind = match open_points(survey).next() {
            Some(_) => VerdictKind::Inconclusive,
            None => VerdictKind::NoGo,
        };
        Self::best(survey, &survey.curves, |_| true).map(|finding| Self { kind, ..finding })
    }

    /// The highest speed-up among the points that are asked about and `eligible`.
    pub fn best(
        survey: &'a Survey<'a>,
        curves: impl IntoIterator<Item = &'a Curve<'a>>,
        eligible: impl Fn(&Point) -> bool,
    ) -> Option<Self> {
        let kind = VerdictKind::Inconclusive;
        let candidates = curves.into_iter().flat_map(|curve| {
            curve.contested().map(move |(point, contest)| Self {
                survey,
                kind,
                curve,
                point,
                contest,
            })
        });
        // A speed-up over the variants that happen to be left would mislead.
        let rank = |each: &Self| (!each.point.is_gap(), each.contest.speedup.log);
        candidates
            .filter(|each| survey.is_asked(each.point.x) && eligible(each.point))
            .reduce(|best, each| if rank(&each) > rank(&best) { each } else { best })
    }

    pub fn is_win(&self) -> bool {
        self.point.outcome == Outcome::Wins
    }

    /// Every stretch that the GPU wins in this regime.
    pub fn spans(&self) -> Vec<Span> {
        stretches(self.curve).iter().map(|stretch| self.span(stretch)).collect()
    }

    /// The stretch that holds this point, or else the next one, or else the last.
    pub fn wins(&self) -> Option<Span> {
        let stretches = stretches(self.curve);
        let next = stretches.iter().find(|stretch| stretch.won[1] >= self.point.x);
        next.or(stretches.last()).map(|stretch| self.span(stretch))
    }

    fn span(&self, stretch: &Stretch) -> Span {
        let [from, to] = [0, 1].map(|end| stretch.edges[end].map_or(stretch.won[end], |e| e.at));
        let (from, to) =
            if self.survey.is_whole() { (from.ceil(), to.floor()) } else { (from, to) };
        Span { from, to: (!stretch.is_open).then_some(to) }
    }

    /// The calls after which the GPU, set-up included, is ahead of every CPU variant with its own.
    pub fn reuse(&self, machine: &Machine) -> Option<u64> {
        if !self.is_win() || self.curve.regime == Regime::Transfer {
            return None;
        }
        let (case, gpu) = (self.point.case, self.contest.gpu());
        let time = |timed: &Timed, regime| nanoseconds_in(case, &timed.series.id, regime);
        let gpu_setup = match case.cost.picked_bytes {
            // `transfer` ships only the rows of one call, and residence takes them all.
            Some(_) if !case.cost.ships_all => {
                case.cost.stored_bytes as f64 / machine.ceilings.upload? * 1e9
            }
            _ => time(gpu, Regime::Transfer)? - time(gpu, Regime::Resident)?,
        };
        let calls = |cpu: &Timed| {
            let cpu_setup =
                time(cpu, Regime::HostUnprepared).map_or(0.0, |t| t - cpu.nanoseconds());
            let saving = cpu.nanoseconds() - gpu.nanoseconds();
            (saving > 0.0)
                .then(|| ((gpu_setup - cpu_setup.max(0.0)) / saving).ceil().max(1.0) as u64)
        };
        self.contest.cpus.iter().map(calls).collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    /// Where a win would start if each side's time went on growing as it does at the top of the
    /// sweep. Times are extended, not their ratio, which levels off once fixed costs fade.
    pub fn projected_win(&self) -> Option<f64> {
        let mut points = self.curve.contested().rev().filter(|(_, each)| each.is_complete());
        let (top, last) = points.next().filter(|_| stretches(self.curve).is_empty())?;
        let (below, earlier) = points.find(|(point, _)| point.x <= top.x / 2.0)?;
        if last.speedup.interval()[0] <= earlier.speedup.interval()[1] {
            return None;
        }
        let growth = |from: &Timed, to: &Timed| {
            (to.nanoseconds() - from.nanoseconds()).max(0.0) / (top.x - below.x)
        };
        let margin = self.curve.margin;
        let gain = growth(earlier.cpu(), last.cpu()) - margin * growth(earlier.gpu(), last.gpu());
        let x = top.x + (margin * last.gpu().nanoseconds() - last.cpu().nanoseconds()) / gain;
        (gain > 0.0 && x > top.x && x <= top.x * FURTHEST_PROJECTION).then_some(x)
    }
}

/// The points that stand in the way of a no-go: asked about, compared, and neither won nor lost.
pub fn open_points<'a>(
    survey: &'a Survey<'a>,
) -> impl Iterator<Item = (&'a Curve<'a>, &'a Point<'a>)> {
    let points =
        survey.curves.iter().flat_map(|curve| curve.points.iter().map(move |p| (curve, p)));
    points.filter(|(curve, point)| {
        point.outcome == Outcome::Undecided
            && survey.is_asked(point.x)
            && survey.is_compared(point.x, point.case)
            && !challengers(point.case, curve.regime).is_empty()
    })
}

/// A series whose missing time keeps a point open.
pub fn absentee<'a>(point: &Point<'a>, regime: Regime) -> Option<&'a Series> {
    match &point.contest {
        Some(contest) => contest.absent.first().copied(),
        None => [challengers(point.case, regime), opponents(point.case, regime)]
            .into_iter()
            .find(|side| side.iter().all(|series| Timed::of(series).is_none()))
            .and_then(|side| side.first().copied()),
    }
}

/// The time of the same variant in another regime.
fn nanoseconds_in(case: &CaseResult, id: &SeriesId, regime: Regime) -> Option<f64> {
    let is_it = |series: &&Series| series.id.variant == id.variant && series.id.regime == regime;
    Some(Timed::of(case.series.iter().find(is_it)?)?.nanoseconds())
}
