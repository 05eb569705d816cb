//! Maps values to places along an axis, and picks its ticks.
//!
//! plotters' own log axis hangs on an empty range, and has no ticks inside one decade.

#[derive(Clone, Copy)]
enum Scale {
    Linear,
    /// Zero is drawn at `floor`.
    Log {
        floor: f64,
    },
}

impl Scale {
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Log { floor } => if value > 0.0 { value } else { floor }.log10(),
        }
    }
}

#[derive(Clone)]
pub struct Axis {
    pub title: String,
    /// Ascending, with their labels.
    pub ticks: Vec<(f64, String)>,
    scale: Scale,
    ends: [f64; 2],
}

impl Axis {
    /// A log axis that holds every positive value, with ticks at round numbers.
    pub fn log(title: &str, values: impl Iterator<Item = f64>, label: fn(f64) -> String) -> Self {
        let scale = Scale::Log { floor: f64::MIN_POSITIVE };
        let usable = values.filter(|value| value.is_normal() && *value > 0.0);
        let ends = padded(bounds(usable.map(f64::log10)), 0.05, 0.8);
        let steps: &[f64] = match ends[1] - ends[0] {
            ..2.2 => &[1.0, 2.0, 5.0],
            ..3.2 => &[1.0, 3.0],
            _ => &[1.0],
        };
        let decades = ends[0].floor() as i32..=ends[1].ceil() as i32;
        let ticks = decades
            .flat_map(|decade| steps.iter().map(move |step| step * 10f64.powi(decade)))
            .filter(|tick| (ends[0]..=ends[1]).contains(&tick.log10()))
            .map(|tick| (tick, label(tick)));
        Self { title: title.into(), ticks: ticks.collect(), scale, ends }
    }

    /// An axis with a tick at each of a sweep's positions, which ascend. It is logarithmic where
    /// that spreads them more evenly, and then zero sits one step before the rest.
    pub fn through(title: &str, ticks: Vec<(f64, String)>) -> Self {
        let positions: Vec<f64> = ticks.iter().map(|tick| tick.0).collect();
        let positive: Vec<f64> = positions.iter().copied().filter(|at| *at > 0.0).collect();
        let scale = match positive[..] {
            [first, .., last] if positions[0] >= 0.0 => {
                let step = (last / first).powf(1.0 / (positive.len() - 1) as f64);
                let log = Scale::Log { floor: first / step };
                let evener = widest_gap(&positions, log) <= widest_gap(&positions, Scale::Linear);
                if evener { log } else { Scale::Linear }
            }
            _ => Scale::Linear,
        };
        let ends = padded(bounds(positions.iter().map(|at| scale.apply(*at))), 0.04, 0.0);
        Self { title: title.into(), ticks, scale, ends }
    }

    /// As [`through`](Self::through), but never logarithmic.
    pub fn linear_through(title: &str, ticks: Vec<(f64, String)>) -> Self {
        let ends = padded(bounds(ticks.iter().map(|tick| tick.0)), 0.02, 0.0);
        Self { title: title.into(), ticks, scale: Scale::Linear, ends }
    }

    /// Linear and close around the values, so that a few percent show, unless they lie far apart.
    pub fn fitted(
        title: &str,
        values: impl Iterator<Item = f64>,
        label: fn(f64) -> String,
    ) -> Self {
        let [low, high] = bounds(values.filter(|value| value.is_finite()));
        if low > 0.0 && high > 6.0 * low {
            return Self::log(title, [low, high].into_iter(), label);
        }
        let ends = padded([low, high], 0.08, 0.06 * high.abs());
        let rough = (ends[1] - ends[0]) / 6.0;
        let decade = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|it| it * decade).into_iter().find(|step| *step >= rough);
        let step = step.unwrap_or(10.0 * decade);
        let ticks = (0..=6).map(|at| ((ends[0] / step).ceil() + f64::from(at)) * step);
        let ticks = ticks.filter(|tick| *tick <= ends[1]).map(|tick| (tick, label(tick)));
        Self { title: title.into(), ticks: ticks.collect(), scale: Scale::Linear, ends }
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let [low, high] = self.ends;
        let share = (self.scale.apply(value) - low) / (high - low);
        if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
    }

    /// The values at the two ends.
    pub fn range(&self) -> [f64; 2] {
        match self.scale {
            Scale::Linear => self.ends,
            Scale::Log { .. } => self.ends.map(|end| 10f64.powf(end)),
        }
    }
}

fn bounds(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], [value, _]: [f64; 2]| [low.min(value), high.max(value)];
    values.map(|value| [value; 2]).reduce(widen).unwrap_or([0.0; 2])
}

/// Widened at each end by `share` of its length, and to a length of at least `least`.
fn padded([low, high]: [f64; 2], share: f64, least: f64) -> [f64; 2] {
    let pad = ((high - low) * share).max((least - (high - low)) / 2.0);
    let pad = if pad > 0.0 { pad } else { low.abs().max(1.0) };
    [low - pad, high + pad]
}

/// As a share of the whole.
fn widest_gap(positions: &[f64], scale: Scale) -> f64 {
    let [low, high] = bounds(positions.iter().map(|at| scale.apply(*at)));
    let gaps = positions.windows(2).map(|pair| scale.apply(pair[1]) - scale.apply(pair[0]));
    gaps.fold(0.0, f64::max) / (high - low)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shares(positions: &[f64]) -> Vec<i32> {
        let axis = Axis::through("", positions.iter().map(|at| (*at, String::new())).collect());
        positions.iter().map(|at| (axis.share(*at) * 100.0).round() as i32).collect()
    }

    #[test]
    fn positions_are_spread_evenly_on_whichever_scale_suits_them() {
        assert_eq!(shares(&[1.0, 16.0, 256.0]), [4, 50, 96]);
        assert_eq!(shares(&[0.0, 0.5, 1.0]), [4, 50, 96]);
        assert_eq!(shares(&[-2.0, 0.0, 2.0]), [4, 50, 96]);
        assert_eq!(shares(&[0.0, 1e3, 1e6]), [4, 50, 96]);
        assert_eq!(shares(&[0.0]), [50]);
        assert_eq!(shares(&[1e18]), [50]);
    }

    #[test]
    fn a_log_axis_has_ticks_whatever_its_values() {
        for values in [&[][..], &[0.0], &[5.0, 5.0], &[2.0, 8.0], &[f64::INFINITY, f64::NAN, 3.0]] {
            let axis = Axis::log("", values.iter().copied(), |value| value.to_string());
            assert!((2..=7).contains(&axis.ticks.len()), "{values:?}: {:?}", axis.ticks);
        }
    }
}
