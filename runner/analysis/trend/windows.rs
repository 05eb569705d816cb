//! A long series is searched in overlapping windows. They count from its start, so a new point
//! changes only the last, and what was found in the others can be kept.

use std::ops::Range;

use super::Step;

const LENGTH: usize = 256;
/// A step this near to a window's edge is left to its neighbour, which sees more around it.
const MARGIN: usize = 48;
/// Two windows may place one step this far apart.
const SLACK: usize = 8;

pub fn windows(points: usize) -> impl Iterator<Item = Range<usize>> {
    let last = points.saturating_sub(LENGTH);
    let starts = (0..last).step_by(LENGTH - 2 * MARGIN).chain([last]);
    starts.map(move |start| start..points.min(start + LENGTH))
}

/// The steps of a whole series, from those of each of its windows.
pub fn join<'a>(points: usize, found: impl IntoIterator<Item = &'a [Step]>) -> Vec<Step> {
    let (mut joined, mut from) = (Vec::<Step>::new(), 0);
    for (window, steps) in windows(points).zip(found) {
        let to = if window.end == points { points } else { window.end - MARGIN };
        let earlier = joined.len();
        for step in steps {
            let (at, span) = (window.start + step.at, step.span.map(|at| window.start + at));
            let is_same = |other: &Step| {
                let overlaps = other.span[0] <= span[1] && span[0] <= other.span[1];
                let agrees = (other.ratio > 1.0) == (step.ratio > 1.0);
                other.at == at || agrees && (overlaps || other.at.abs_diff(at) <= SLACK)
            };
            if from <= at + SLACK && at < to + SLACK && !joined[..earlier].iter().any(is_same) {
                joined.push(Step { at, span, ratio: step.ratio });
            }
        }
        from = to;
    }
    joined.sort_by_key(|step| step.at);
    joined
}
