//! `formerly`: a renamed bench takes over what was measured under its old name.

use super::Timeline;
use crate::model::{Point, Trend, VerdictPoint};

pub fn apply(
    timeline: &Timeline,
    trends: &mut Vec<(Trend, Vec<Point>)>,
    verdicts: &mut [VerdictPoint],
) {
    // By when they were measured, since `backfill` gives old commits today's names.
    let moment = |at: usize| (timeline.occasions[at].started_at.map(|time| time as i64), at);
    let mut runs: Vec<_> =
        (0..timeline.occasions.len()).filter(|&at| timeline.place(at).is_some()).collect();
    runs.sort_by_key(|&at| moment(at));

    let mut done = Vec::new();
    for run in runs {
        for (new, rules) in &timeline.occasions[run].rules {
            let Some(old) = rules.formerly.as_ref().filter(|old| *old != new) else { continue };
            if done.contains(&(old, new)) {
                continue;
            }
            done.push((old, new));
            // Later, the old name may be another bench's.
            let is_earlier = |occasion: usize| moment(occasion) < moment(run);
            move_points(trends, [old, new], is_earlier);
            let renamed =
                verdicts.iter_mut().filter(|it| it.bench == *old && is_earlier(it.occasion));
            renamed.for_each(|verdict| verdict.bench.clone_from(new));
        }
    }
}

fn move_points(
    trends: &mut Vec<(Trend, Vec<Point>)>,
    [old, new]: [&str; 2],
    is_earlier: impl Fn(usize) -> bool,
) {
    for at in 0..trends.len() {
        let (trend, points) = &mut trends[at];
        if trend.bench != old || trend.measured.is_none() {
            continue;
        }
        let renamed = Trend { bench: new.into(), ..trend.clone() };
        let moved: Vec<_> = points.extract_if(.., |point| is_earlier(point.occasion)).collect();
        match trends.iter_mut().find(|(trend, _)| *trend == renamed) {
            Some((_, points)) => points.extend(moved),
            None => trends.push((renamed, moved)),
        }
    }
}
