//! Gradual change that no single step shows.

use std::f64::consts::SQRT_2;
use std::ops::Range;

use super::{Step, median, spread};

/// A span is judged by the medians of this many blocks, which outliers do not move.
const BLOCKS: usize = 16;
const PAIRS: usize = BLOCKS * (BLOCKS - 1) / 2;
/// Kendall's tau among the blocks. Independent noise reaches it once in 50,000 spans.
const LEAST_AGREEMENT: f64 = 0.75;
const LEAST_DRIFT: f64 = 0.03;

/// So many of the latest points must all have left the earlier level. Fewer may be outliers.
const LATEST: usize = 3;
/// How many points ago they may have begun to, and how many points before that give the level.
const CLIMBS: [usize; 5] = [LATEST, 6, 12, 24, 48];
const LEVEL_POINTS: usize = 32;
/// How far they must be beyond the earlier points: as a log, and in standard deviations.
const LEAST_GAP: f64 = 0.05;
const LEAST_DEVIATIONS: f64 = 5.0;

/// In order, and apart from others that go the same way. What `steps` explain is taken out first.
pub fn drifts(logs: &[f64], steps: &[Step]) -> Vec<Step> {
    let level = without(steps, logs);
    let mut found = steady(&level);
    found.extend(departure(&level));
    found.sort_by(|a, b| b.ratio.ln().abs().total_cmp(&a.ratio.ln().abs()));
    let mut kept: Vec<Step> = Vec::new();
    for drift in found {
        let is_same = |other: &Step| {
            let overlaps = other.span[0] <= drift.span[1] && drift.span[0] <= other.span[1];
            overlaps && (other.ratio > 1.0) == (drift.ratio > 1.0)
        };
        if !kept.iter().any(is_same) {
            kept.push(drift);
        }
    }
    kept.sort_by_key(|drift| drift.at);
    kept
}

fn without(steps: &[Step], logs: &[f64]) -> Vec<f64> {
    let mut level = vec![0.0; logs.len()];
    steps.iter().for_each(|step| level[step.at] += step.ratio.ln());
    let mut offset = 0.0;
    for (level, log) in level.iter_mut().zip(logs) {
        offset += *level;
        *level = log - offset;
    }
    level
}

/// In overlapping spans of every scale. They count from the start, so new points move few of them,
/// and those of one scale share their blocks.
fn steady(logs: &[f64]) -> Vec<Step> {
    let (count, mut found) = (logs.len(), Vec::new());
    // Taking a median reorders a block, which leaves the larger blocks the same values.
    let mut shuffled = logs.to_vec();
    let mut length = 2 * BLOCKS;
    while count >= 2 * BLOCKS && length < 2 * count {
        let width = length / BLOCKS;
        if length < count {
            let blocks: Vec<_> = shuffled.chunks_exact_mut(width).map(median_in_place).collect();
            for start in (0..count - length).step_by(length / 4) {
                let blocks = &blocks[start / width..][..BLOCKS];
                found.extend(drift(logs, start..start + length, blocks));
            }
        }
        let last = count.saturating_sub(length)..count;
        let mut values = logs[last.clone()].to_vec();
        let edge = |block: usize| last.len() * block / BLOCKS;
        let blocks: [f64; BLOCKS] =
            std::array::from_fn(|at| median_in_place(&mut values[edge(at)..edge(at + 1)]));
        found.extend(drift(logs, last, &blocks));
        length *= 2;
    }
    found
}

/// 1 if the blocks rise, -1 if they fall, and nothing if they do not agree.
fn direction(blocks: &[f64]) -> Option<f64> {
    let (mut signs, mut left) = (0_i32, PAIRS as i32);
    for (late, block) in blocks.iter().enumerate() {
        for early in &blocks[..late] {
            signs += i32::from(block > early) - i32::from(block < early);
        }
        left -= late as i32;
        if f64::from(signs.abs() + left) < LEAST_AGREEMENT * PAIRS as f64 {
            return None;
        }
    }
    Some(signs.signum().into())
}

fn drift(logs: &[f64], span: Range<usize>, blocks: &[f64]) -> Option<Step> {
    let direction = direction(blocks)?;
    let edge = |block: usize| span.start + span.len() * block / BLOCKS;
    let change = median(&blocks[BLOCKS - 2..]) - median(&blocks[..2]);
    let jumps = logs[span.clone()].windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let least = LEAST_DRIFT.max(quantile(jumps.collect(), 0.9));
    // A runner that is more and more often in its other mode moves the median alone.
    let [first, last] = [edge(0)..edge(2), edge(BLOCKS - 2)..edge(BLOCKS)]
        .map(|end| [0.2, 0.8].map(|share| quantile(logs[end.clone()].to_vec(), share)));
    let all_moved = first.iter().zip(last).all(|(first, last)| (last - first) / change >= 0.4);
    (change * direction >= least && all_moved).then(|| Step {
        at: span.end - 1,
        span: [span.start + 1, span.end - 1],
        ratio: change.exp(),
    })
}

/// A climb or fall up to the latest points, too short to be steady and too gradual for a step.
fn departure(logs: &[f64]) -> Option<Step> {
    let count = logs.len();
    if count < 2 * LATEST {
        return None;
    }
    let (latest, now) = (&logs[count - LATEST..], median(&logs[count - LATEST..]));
    let from = |climb: usize| {
        let start = count.saturating_sub(climb).max(LATEST);
        let first = start.saturating_sub(LEVEL_POINTS);
        let level = median(&logs[first..start]);
        let away = |log: &f64| (log - level) * (now - level).signum();
        // It takes in a second mode, and noise that wanders.
        let usual = quantile(logs[first..start].iter().map(away).collect(), 0.95);
        let gap = latest.iter().map(away).fold(f64::INFINITY, f64::min) - usual;
        if gap < LEAST_GAP.max(2.0 * usual) {
            return None;
        }
        // A slope does not widen the spread of the jumps.
        let jumps: Vec<_> = logs[first..].windows(2).map(|pair| pair[1] - pair[0]).collect();
        let last_usual = logs.iter().rposition(|log| away(log) <= usual)?;
        (gap >= LEAST_DEVIATIONS * spread(&jumps) / SQRT_2).then(|| Step {
            at: count - 1,
            span: [last_usual + 1, count - 1],
            ratio: (now - level).exp(),
        })
    };
    let found = CLIMBS.into_iter().filter_map(from);
    found.max_by(|a, b| a.ratio.ln().abs().total_cmp(&b.ratio.ln().abs()))
}

fn median_in_place(values: &mut [f64]) -> f64 {
    if let [a, b] = values {
        return a.midpoint(*b);
    }
    let count = values.len();
    let (lower, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 {
        return middle;
    }
    middle.midpoint(lower.iter().copied().fold(f64::NEG_INFINITY, f64::max))
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let rank = (share * values.len() as f64) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
