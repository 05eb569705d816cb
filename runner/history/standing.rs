//! Whether a change is a slow-down that someone has yet to answer for.

use std::collections::BTreeMap;
use std::slice;

use super::{Finding, Line, Shift, Timeline, Trends};
use crate::model::{Acceptance, Accepted, AcceptedSeries, Rules, Step, describe_params};
use crate::suite::accepted;

/// Sizes are estimates: a recovery may fall short by this share of the slow-down, up to half the
/// threshold.
const SHORTFALL: f64 = 0.1;
/// What is allowed in place of that half, under a threshold near zero.
const LEAST_ERROR: f64 = 0.01;

#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    /// A slow-down that fails `history --check`.
    Open,
    /// With the reason given.
    Accepted(String),
    /// Later changes undid it.
    Recovered,
    Ungated,
    /// A slow-down within its bench's threshold.
    Small,
    Improved,
}

impl Standing {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Open => "regressed",
            Self::Accepted(_) => "accepted",
            Self::Recovered => "recovered",
            Self::Ungated => "ungated",
            Self::Small => "small",
            Self::Improved => "improved",
        }
    }
}

/// The products of a series' slow-downs so far that no improvement has undone.
struct Owed {
    /// Of those that were judged.
    large: f64,
    /// Of those within the threshold.
    small: f64,
}

impl Owed {
    /// An improvement undoes the large ones first, and is no credit against later ones.
    fn repay(&mut self, ratio: f64) {
        let left = self.large * ratio;
        *self = Self { large: left.max(1.0), small: (self.small * left.min(1.0)).max(1.0) };
    }
}

pub struct Judge<'a> {
    timeline: &'a Timeline<'a>,
    /// Each with the rank of the commit that brought it, if that is known.
    acceptances: Vec<(&'a Acceptance, Option<usize>)>,
}

impl<'a> Judge<'a> {
    pub fn new(timeline: &'a Timeline, acceptances: &'a [Acceptance]) -> Self {
        let mainline = timeline.mainline;
        let dated = acceptances.iter().map(|it| (it, mainline.arrival(accepted::FILE, &it.id)));
        Self { timeline, acceptances: dated.collect() }
    }

    pub fn shifts(&self, line: &Line, steps: &[Step], drifts: &[Step]) -> Vec<Shift> {
        let latest = &self.timeline.occasions[line.points[line.points.len() - 1].occasion];
        let rules = latest.rules.get(&line.trend.bench).cloned().unwrap_or_default();
        let Rules { threshold, gate, .. } = rules;
        let mut all: Vec<_> = steps
            .iter()
            .map(|it| (*it, false))
            .chain(drifts.iter().map(|it| (*it, true)))
            .collect();
        all.sort_by_key(|(step, _)| step.at);
        let worsening = |index: usize| line.worsening(all[index].0.ratio);

        let mut unspent = self.acceptances.clone();
        let mut owed = Owed { large: 1.0, small: 1.0 };
        let mut standing = |index: usize| {
            let ((step, is_drift), own) = (&all[index], worsening(index));
            if own <= 1.0 {
                owed.repay(own);
                return Standing::Improved;
            }
            // The small slow-down that takes their product past the threshold answers for them all.
            let is_small = own <= 1.0 + threshold;
            let worse = if is_small { owed.small * own } else { own };
            if worse <= 1.0 + threshold {
                owed.small = worse;
                return Standing::Small;
            }
            // An acceptance is spent on the first slow-down that it could have been meant for.
            let spent = unspent.extract_if(.., |it| self.is_meant_for(*it, line, step, *is_drift));
            let allowed: Vec<_> = spent.filter_map(|(it, _)| allowance(it, line)).collect();
            let limit: f64 = allowed.iter().map(|(ratio, _)| ratio).product();
            let mut levels = (index + 1..all.len()).scan(worse, |level, later| {
                *level *= worsening(later);
                Some(*level)
            });
            let most_shortfall = 1.0 + (threshold / 2.0).max(LEAST_ERROR);
            let slack = (1.0 + threshold) * worse.powf(SHORTFALL).min(most_shortfall);
            let standing = if !allowed.is_empty() && own <= limit * slack {
                Standing::Accepted(Vec::from_iter(allowed.iter().map(|it| it.1)).join("; "))
            } else if levels.any(|level| level <= slack && level < worse) {
                Standing::Recovered
            } else if gate {
                Standing::Open
            } else {
                Standing::Ungated
            };
            match (is_small, &standing) {
                (true, Standing::Recovered) => owed.small = worse,
                (true, _) => owed = Owed { large: owed.large * worse, small: 1.0 },
                (false, _) => owed.large *= worse,
            }
            standing
        };
        let shifts = all.iter().enumerate();
        shifts
            .map(|(index, &(step, is_drift))| Shift { step, is_drift, standing: standing(index) })
            .collect()
    }

    /// It was measured against a commit before the step, and was committed no earlier than the step.
    fn is_meant_for(
        &self,
        (acceptance, arrival): (&Acceptance, Option<usize>),
        line: &Line,
        step: &Step,
        is_drift: bool,
    ) -> bool {
        let timeline = self.timeline;
        let [before, after] =
            [step.span[0] - 1, step.span[1]].map(|at| timeline.rank(&line.points[at]));
        let baseline = acceptance.baseline.as_deref().unwrap_or_default();
        let [first, last] = step.span;
        let measured = line.points[..last]
            .iter()
            .rposition(|point| timeline.occasions[point.occasion].name() == baseline);
        let was_measured = measured.is_some();
        let is_after_baseline = match (timeline.mainline.rank(baseline), after) {
            (Some(baseline), Some(after)) => baseline < after || was_measured,
            // A baseline off the main line leaves only the commit that brought the acceptance.
            (None, Some(after)) => was_measured || arrival.is_some_and(|arrival| arrival <= after),
            // Nothing says when it was accepted, so the baseline must be in the step's range, whose
            // start moves a little as points are added.
            _ => {
                let moved = if is_drift { (last - first) / 2 } else { 2 };
                measured.is_some_and(|at| at + 1 + moved >= first)
            }
        };
        is_after_baseline && arrival.zip(before).is_none_or(|(arrival, before)| arrival > before)
    }
}

/// The ratio that an acceptance allows a series, and why.
fn allowance<'a>(acceptance: &'a Acceptance, line: &Line) -> Option<(f64, &'a str)> {
    let bench = &line.trend.bench;
    let ratio = match &line.trend.measured {
        Some(it) => Accepted::of(slice::from_ref(acceptance), bench, &it.params, &it.series).ratio,
        None => 1.0 + acceptance.series.iter().find(|series| series.bench == *bench)?.slower,
    };
    (ratio > 1.0).then_some((ratio, &acceptance.reason))
}

/// One for each commit that a finding's open slow-downs follow.
pub fn acceptances(trends: &Trends, finding: &Finding, reason: &str) -> Vec<Acceptance> {
    let mut by_baseline = BTreeMap::<_, Vec<_>>::new();
    for (line, shift) in finding.members(trends).filter(|(_, it)| it.standing == Standing::Open) {
        let measured = line.trend.measured.as_ref();
        let baseline = trends.occasion(line, shift.step.span[0] - 1).name();
        by_baseline.entry(baseline).or_default().push(AcceptedSeries {
            bench: line.trend.bench.clone(),
            params: measured.map(|it| describe_params(&it.params)),
            variant: measured.map(|it| it.series.variant.clone()),
            regime: measured.map(|it| it.series.regime),
            slower: line.worsening(shift.step.ratio) - 1.0,
        });
    }
    let acceptance = |(baseline, series): (&str, _)| Acceptance {
        id: uuid::Uuid::now_v7().to_string(),
        reason: reason.into(),
        baseline: Some(baseline.into()),
        series,
    };
    by_baseline.into_iter().map(acceptance).collect()
}
