//! A series' own noise, as a density of residuals.
//!
//! A runner with two modes gives a density with two peaks, so a point in either is cheap. No point
//! costs more than a ceiling, so an outlier cannot buy a step.

use super::{median, spread};

/// Bins in one bandwidth.
const SMOOTHNESS: f64 = 2.0;
/// Bounds the table where values lie very far apart for their noise.
const MOST_BINS: f64 = 4000.0;
/// Counts and coarse clocks repeat exactly; nothing is taken to repeat better than this.
const LEAST_BANDWIDTH: f64 = 0.001;
/// Points this near do not vouch for each other, or a short slow spell would pass for a mode.
const NEIGHBOURS: usize = 6;
/// The most that a point can cost beyond the cheapest.
const CEILING: f32 = 6.5;

/// Log values, rounded to a grid as fine as their noise deserves.
pub struct Grid {
    pub bins: Vec<i32>,
    pub width: f64,
}

impl Grid {
    pub fn new(logs: &[f64], residuals: &[f64]) -> Self {
        let low = logs.iter().copied().fold(f64::INFINITY, f64::min);
        let high = logs.iter().copied().fold(low, f64::max);
        // The lower quartile of the jumps is within one mode, however many modes there are.
        let mut jumps: Vec<f64> = logs.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
        jumps.sort_by(f64::total_cmp);
        let within_mode = jumps[jumps.len() / 4] / 0.45;
        let scale = within_mode.max(spread(residuals).min(4.0 * within_mode) * 0.4);
        let bandwidth = (1.2 * scale * (logs.len() as f64).powf(-0.2)).max(LEAST_BANDWIDTH);
        let width = (bandwidth / SMOOTHNESS).max((high - low) / MOST_BINS);
        Self { bins: logs.iter().map(|log| ((log - low) / width).round() as i32).collect(), width }
    }
}

/// What each point would cost at each level: its negative log density, less a constant.
pub struct Costs {
    /// The bins that hold a point, ascending.
    pub levels: Vec<i32>,
    table: Vec<f32>,
    bins: Vec<i32>,
    density: Density,
    floor: f32,
}

impl Costs {
    pub fn new(bins: &[i32], residuals: &[i32]) -> Self {
        let mut levels = bins.to_vec();
        levels.sort_unstable();
        levels.dedup();
        let mut density = Density::new(levels[levels.len() - 1]);
        let bumps: Vec<Bump> = residuals.iter().map(|&residual| Bump::new(residual)).collect();
        bumps.iter().for_each(|bump| density.add(bump, 1.0));
        let floor = density.heights.iter().copied().fold(0.0, f32::max) * (-CEILING).exp();

        let whole = density.clone();
        let near = NEIGHBOURS.min(bins.len() / 8);
        bumps[..near].iter().for_each(|bump| density.add(bump, -1.0));
        let mut table = Vec::with_capacity(bins.len() * levels.len());
        for (at, bin) in bins.iter().enumerate() {
            if let Some(entering) = bumps.get(at + near) {
                density.add(entering, -1.0);
            }
            table.extend(levels.iter().map(|level| -(density.at(bin - level) / floor).ln_1p()));
            if let Some(leaving) = at.checked_sub(near) {
                density.add(&bumps[leaving], 1.0);
            }
        }
        Self { levels, table, bins: bins.into(), density: whole, floor }
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.table.chunks(self.levels.len())
    }

    /// The cost of a point at any level, with its neighbours' word for it.
    pub fn at(&self, point: usize, level: f64) -> f64 {
        let residual = self.bins[point] - level.round() as i32;
        (-(self.density.at(residual) / self.floor).ln_1p()).into()
    }
}

/// One residual's share of the density. It is wider far out, where residuals are few.
struct Bump {
    first: i32,
    heights: Vec<f32>,
}

impl Bump {
    fn new(residual: i32) -> Self {
        let width = (SMOOTHNESS as f32).hypot((0.15 * residual as f32).abs().min(12.0));
        let reach = (4.0 * width) as i32;
        let height = |by: i32| (-0.5 * (by as f32 / width).powi(2)).exp() / width;
        Self { first: residual - reach, heights: (-reach..=reach).map(height).collect() }
    }
}

/// Over the residuals from `-reach` to `reach`.
#[derive(Clone)]
struct Density {
    reach: i32,
    heights: Vec<f32>,
}

impl Density {
    fn new(reach: i32) -> Self {
        Self { reach, heights: vec![0.0; 2 * reach as usize + 1] }
    }

    fn add(&mut self, bump: &Bump, sign: f32) {
        let start = bump.first + self.reach;
        let heights = self.heights.iter_mut().skip(start.max(0) as usize);
        let added = bump.heights.iter().skip((-start).max(0) as usize);
        heights.zip(added).for_each(|(height, added)| *height += sign * added);
    }

    fn at(&self, residual: i32) -> f32 {
        self.heights.get((residual + self.reach) as usize).map_or(0.0, |height| height.max(0.0))
    }
}

/// Each point less the median of those around it: the noise, before any step is known.
pub fn rough_residuals(logs: &[f64]) -> Vec<f64> {
    let reach = (logs.len() / 4).clamp(1, 12);
    let around = |at: usize| &logs[at.saturating_sub(reach)..logs.len().min(at + reach + 1)];
    (0..logs.len()).map(|at| logs[at] - median(around(at))).collect()
}
