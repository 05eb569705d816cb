//! Slow change that no single step shows.

use std::ops::Range;

use super::{Step, median};

/// A span is judged by the medians of this many blocks, which outliers do not move.
const BLOCKS: usize = 16;
/// Kendall's tau among the blocks. Independent noise reaches it once in 50,000 spans.
const LEAST_AGREEMENT: f64 = 0.75;
const LEAST_DRIFT: f64 = 0.03;

/// In order, and apart. What `steps` explain is taken out first.
pub fn drifts(logs: &[f64], steps: &[Step]) -> Vec<Step> {
    let mut level = logs.to_vec();
    for step in steps {
        level[step.at..].iter_mut().for_each(|log| *log -= step.ratio.ln());
    }
    let mut found: Vec<_> = spans(logs.len()).filter_map(|span| drift(&level, span)).collect();
    found.sort_by(|a, b| b.ratio.ln().abs().total_cmp(&a.ratio.ln().abs()));
    let mut kept: Vec<Step> = Vec::new();
    for drift in found {
        if kept.iter().all(|other| other.span[1] < drift.span[0] || drift.span[1] < other.span[0]) {
            kept.push(drift);
        }
    }
    kept.sort_by_key(|drift| drift.at);
    kept
}

/// Overlapping spans of every scale. They count from the start, so new points move few of them.
fn spans(count: usize) -> impl Iterator<Item = Range<usize>> {
    let lengths = std::iter::successors(Some(2 * BLOCKS), |length| Some(length * 2));
    lengths.take_while(move |length| *length < 2 * count && count >= 2 * BLOCKS).flat_map(
        move |length| {
            let length = length.min(count);
            let starts = (0..count - length).step_by(length / 4).chain([count - length]);
            starts.map(move |start| start..start + length)
        },
    )
}

fn drift(logs: &[f64], span: Range<usize>) -> Option<Step> {
    let edge = |block: usize| span.start + span.len() * block / BLOCKS;
    let blocks: [f64; BLOCKS] = std::array::from_fn(|at| median(&logs[edge(at)..edge(at + 1)]));
    let pairs = (0..BLOCKS).flat_map(|late| (0..late).map(move |early| (early, late)));
    let order = |(early, late): (usize, usize)| blocks[late].total_cmp(&blocks[early]) as i32;
    let signs = f64::from(pairs.map(order).sum::<i32>());
    if signs.abs() < LEAST_AGREEMENT * (BLOCKS * (BLOCKS - 1) / 2) as f64 {
        return None;
    }
    let change = median(&blocks[BLOCKS - 2..]) - median(&blocks[..2]);
    let jumps = logs[span.clone()].windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let least = LEAST_DRIFT.max(quantile(jumps.collect(), 0.9));
    // A runner that is more and more often in its other mode moves the median alone.
    let [first, last] = [edge(0)..edge(2), edge(BLOCKS - 2)..edge(BLOCKS)]
        .map(|end| [0.2, 0.8].map(|share| quantile(logs[end.clone()].to_vec(), share)));
    let all_moved = first.iter().zip(last).all(|(first, last)| (last - first) / change >= 0.4);
    (change * signs.signum() >= least && all_moved).then(|| Step {
        at: span.end - 1,
        span: [span.start + 1, span.end - 1],
        ratio: change.exp(),
    })
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let rank = (share * values.len() as f64) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
