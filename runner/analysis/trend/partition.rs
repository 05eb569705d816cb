//! The cheapest way to cut points into level stretches, with a penalty for each cut.
//!
//! Going level by level, and not by the previous cut, makes it linear in the points.

use std::ops::Range;

use super::noise::Costs;

#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    pub points: Range<usize>,
    /// A bin of the grid.
    pub level: i32,
}

pub fn partition(costs: &Costs, penalty: f32) -> Vec<Stretch> {
    // For each level, the cheapest total that ends there, and where its last stretch starts.
    let mut paths = vec![(0.0_f32, 0); costs.levels.len()];
    let mut cheapest = 0.0;
    let mut last_stretches = Vec::new();
    for (at, row) in costs.rows().enumerate() {
        let cut = cheapest + penalty;
        let mut best = (f32::INFINITY, 0, 0);
        for ((path, cost), level) in paths.iter_mut().zip(row).zip(&costs.levels) {
            if cut < path.0 {
                *path = (cut, at);
            }
            path.0 += cost;
            if path.0 < best.0 {
                best = (path.0, path.1, *level);
            }
        }
        cheapest = best.0;
        last_stretches.push(Stretch { points: best.1..at + 1, level: best.2 });
    }
    let before =
        |stretch: &Stretch| Some(last_stretches[stretch.points.start.checked_sub(1)?].clone());
    let mut stretches: Vec<_> =
        std::iter::successors(last_stretches.last().cloned(), before).collect();
    stretches.reverse();
    stretches
}
