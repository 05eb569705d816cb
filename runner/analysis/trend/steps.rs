//! The steps in one window of a series.
//!
//! The noise and the partition are fitted in turns. A cut then counts as a step only if the points
//! on its two sides stand apart, and if it is sudden.

use std::ops::Range;

use super::noise::{Costs, Grid, rough_residuals};
use super::partition::{Stretch, partition};
use super::{Step, median, spread};

/// A step needs this many points on each side. Fewer may be outliers.
const LEAST_POINTS: usize = 3;
/// Twice this, unless the two sides are wholly apart.
const LEAST_STEP: f64 = 0.01;
const WHOLLY_APART: f64 = 0.95;
const LEAST_APART: f64 = 0.45;
/// The cost of a cut, for each unit of the log of the number of points.
const PENALTY: f64 = 2.2;
/// A step must fit this much better than a slope, which would otherwise be cut into stairs.
const LEAD_OVER_SLOPE: f64 = 6.0;
const ROUNDS: usize = 3;
/// A step's size is judged by at most this many points on each side.
const NEAR: usize = 40;
/// A place is ruled out if it costs this much more than the best: it is 20 times less likely.
const RULED_OUT: f64 = 3.0;

pub fn steps(logs: &[f64]) -> Vec<Step> {
    if logs.len() < 2 * LEAST_POINTS {
        return Vec::new();
    }
    let rough = rough_residuals(logs);
    let grid = Grid::new(logs, &rough);
    let (costs, mut stretches) = fit(&grid, &rough);
    stretches.retain(|stretch| stretch.points.len() >= LEAST_POINTS);
    loop {
        let cut = |pair| Cut::new(logs, grid.width, &costs, pair);
        let cuts: Vec<_> = stretches.windows(2).map(cut).collect();
        let weakest = cuts.iter().map(Cut::strength).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
        let Some((at, _)) = weakest.filter(|(_, strength)| *strength < 1.0) else {
            return cuts.iter().filter_map(Cut::step).collect();
        };
        // Its neighbours are then judged on more points.
        let (after, before) = (stretches.remove(at + 1), &mut stretches[at]);
        if after.points.len() > before.points.len() {
            before.level = after.level;
        }
        before.points.end = after.points.end;
    }
}

fn fit(grid: &Grid, rough: &[f64]) -> (Costs, Vec<Stretch>) {
    let penalty = (PENALTY * (rough.len() as f64).ln() * persistence(rough)) as f32;
    let mut residuals: Vec<i32> = rough.iter().map(|it| (it / grid.width).round() as i32).collect();
    let mut round = || {
        let costs = Costs::new(&grid.bins, &residuals);
        let stretches = partition(&costs, penalty);
        for Stretch { points, level } in &stretches {
            points.clone().for_each(|at| residuals[at] = grid.bins[at] - level);
        }
        (costs, stretches)
    };
    (1..ROUNDS).for_each(|_| drop(round()));
    round()
}

/// How many points it takes to say as much as an independent one, where noise comes in spells.
fn persistence(residuals: &[f64]) -> f64 {
    let limit = 2.0 * spread(residuals);
    let clipped: Vec<f64> = residuals.iter().map(|it| it.clamp(-limit, limit)).collect();
    let power: f64 = clipped.iter().map(|it| it * it).sum();
    let lagged: f64 = clipped.windows(2).map(|pair| pair[0] * pair[1]).sum();
    let correlation = (lagged / power.max(f64::MIN_POSITIVE) - 0.1).clamp(0.0, 0.9);
    (1.0 + correlation) / (1.0 - correlation)
}

/// Two stretches that follow each other.
struct Cut<'a> {
    costs: &'a Costs,
    points: Range<usize>,
    levels: [f64; 2],
    /// How far apart those are, as a log.
    fitted: f64,
    /// The first point of the second.
    at: usize,
    before: &'a [f64],
    after: &'a [f64],
}

impl<'a> Cut<'a> {
    fn new(logs: &'a [f64], width: f64, costs: &'a Costs, pair: &[Stretch]) -> Self {
        let (points, at) = (pair[0].points.start..pair[1].points.end, pair[1].points.start);
        let end = pair[0].points.end;
        Self {
            before: &logs[points.start.max(end.saturating_sub(NEAR))..end],
            after: &logs[at..points.end.min(at + NEAR)],
            levels: [pair[0].level, pair[1].level].map(f64::from),
            fitted: f64::from(pair[0].level.abs_diff(pair[1].level)) * width,
            costs,
            points,
            at,
        }
    }

    fn direction(&self) -> f64 {
        (self.levels[1] - self.levels[0]).signum()
    }

    /// Of each point after from each point before.
    fn differences(&self) -> Vec<f64> {
        let from = |before| self.after.iter().map(move |after| after - before);
        let all: Vec<f64> = self.before.iter().flat_map(from).collect();
        // With two modes, only pairs from one mode show the step. The limits are the same both ways,
        // so they favour neither.
        let near: Vec<f64> = all
            .iter()
            .copied()
            .filter(|it| (0.5..=1.5).contains(&(it.abs() / self.fitted)))
            .collect();
        let is_clearer = 3 * near.len() >= all.len() && self.apart(&near) > self.apart(&all) + 0.2;
        if is_clearer { near } else { all }
    }

    /// 1 if the sides do not overlap at all, and 0 if they mix evenly.
    fn apart(&self, differences: &[f64]) -> f64 {
        let signs: f64 = differences.iter().filter(|it| **it != 0.0).map(|it| it.signum()).sum();
        self.direction() * signs / differences.len() as f64
    }

    /// At least 1 if the sides stand apart by their ranks, which no model of the noise can fake.
    fn strength(&self) -> f64 {
        let differences = self.differences();
        let (apart, pairs) = (self.apart(&differences), differences.len());
        let points = self.before.len() + self.after.len();
        let mann_whitney = apart * (3.0 * pairs as f64 / (points + 1) as f64).sqrt();
        let needed = if self.is_between_modes() { 4.5 } else { 2.8 };
        // Few points cannot reach that, and pass if every pair of them agrees.
        let is_every_pair = pairs == self.before.len() * self.after.len();
        let by_agreement = if is_every_pair { apart / WHOLLY_APART } else { 0.0 };
        (apart / LEAST_APART).min((mann_whitney / needed).max(by_agreement))
    }

    /// Whether the series often makes this very jump from one point to the next.
    fn is_between_modes(&self) -> bool {
        let shift = (median(self.after) - median(self.before)).abs();
        let jumps = [self.before, self.after].into_iter().flat_map(|side| side.windows(2));
        let jumps: Vec<f64> = jumps.map(|pair| (pair[1] - pair[0]).abs() / shift).collect();
        let share = |sizes: Range<f64>| {
            jumps.iter().filter(|jump| sizes.contains(jump)).count() as f64 / jumps.len() as f64
        };
        share(0.85..1.15) >= 0.1 && share(0.15..0.85) < 0.1
    }

    fn step(&self) -> Option<Step> {
        let differences = self.differences();
        let shift = median(&differences);
        let least = LEAST_STEP * if self.apart(&differences) >= WHOLLY_APART { 1.0 } else { 2.0 };
        (shift.abs() >= least && self.slope_gain() < -LEAD_OVER_SLOPE)
            .then(|| self.place(shift.exp()))
    }

    fn place(&self, ratio: f64) -> Step {
        let [before, after] = self.levels;
        let totals = (self.points.start + 1..self.points.end).scan(0.0, |total, at| {
            *total += self.costs.at(at - 1, before) - self.costs.at(at - 1, after);
            Some((at, *total))
        });
        let mut places: Vec<_> = totals.collect();
        let least = places.iter().map(|place| place.1).fold(f64::INFINITY, f64::min);
        places.retain(|place| place.1 <= least + RULED_OUT);
        // The median by likelihood errs less than the likeliest place.
        let likelihood = |place: &(usize, f64)| (least - place.1).exp();
        let mut left = places.iter().map(likelihood).sum::<f64>() / 2.0;
        let middle = places.iter().find(|place| {
            left -= likelihood(place);
            left <= 0.0
        });
        let span = [places[0].0, places[places.len() - 1].0];
        Step { at: middle.map_or(span[1], |place| place.0), span, ratio }
    }

    /// How much cheaper than a step is a line through the middles of the two stretches.
    fn slope_gain(&self) -> f64 {
        let [before, after] = self.levels;
        let start = (self.points.start + self.at - 1) as f64 / 2.0;
        let slope = (after - before) / (self.points.len() as f64 / 2.0);
        let gain = |point: usize| {
            let level = if point < self.at { before } else { after };
            self.costs.at(point, level)
                - self.costs.at(point, before + slope * (point as f64 - start))
        };
        self.points.clone().map(gain).sum()
    }
}
