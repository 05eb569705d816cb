//! What the plots along a sweep share: the axis, and what is marked on it.

use super::stroke;
use crate::model::{Summary, units};
use crate::report::draw::{Axis, Key, Line, LineChart, Mark, Point, Stroke, palette};
use crate::report::section::{Measured, Section};

/// A chart with a log y axis that holds the lines, their bands and `also`.
pub fn chart(
    section: &Section,
    lines: Vec<Line>,
    (y_title, y_label): (&str, fn(f64) -> String),
    also: &[f64],
) -> LineChart {
    let name = &section.verdict.sweep;
    let param = section.op().and_then(|op| op.params.iter().find(|param| param.name == *name));
    let title = param.map_or(name.clone(), |param| format!("{name}: {}", param.about));
    let grid = section.points.iter().filter(|point| !point.result.refined);
    let x = Axis::through(&title, grid.map(|point| (point.at, section.tick(point.at))).collect());

    let points = lines.iter().flat_map(|line| &line.points);
    let values = points.flat_map(|point| [point.y, point.interval[0], point.interval[1]]);
    let y = Axis::log(y_title, values.chain(also.iter().copied()), y_label);
    LineChart { value_label: Some(y_label), ..LineChart::new(x, y, lines) }
}

/// A line through the value and interval of each case that has them.
pub fn line(
    section: &Section,
    label: String,
    stroke: Stroke,
    value: impl Fn(&Measured) -> Option<(f64, [f64; 2])>,
) -> Option<Line> {
    let point = |measured: &Measured| {
        let (y, interval) = value(measured)?;
        Some(Point { x: measured.at, y, interval, marked: !measured.result.refined })
    };
    let points: Vec<Point> = section.points.iter().filter_map(point).collect();
    (!points.is_empty()).then_some(Line { label, stroke, points })
}

pub fn time(summary: &Summary) -> (f64, [f64; 2]) {
    (summary.median_ns, summary.interval_ns)
}

/// Marks the crossovers, the suite's own size and the cache, and returns their legend entries.
pub fn annotate(section: &Section, chart: &mut LineChart) -> Vec<(Key, String)> {
    let mut keys = Vec::new();
    chart.marks.extend(section.crossovers().iter().map(|crossover| Mark {
        x: crossover.at,
        label: units::estimate(crossover.at),
        ink: stroke(crossover.regime).ink,
        interval: Some(crossover.interval),
    }));
    if !chart.marks.is_empty() {
        keys.push((Key::Ring(palette::MUTED), "crossover (bar: 95%)".into()));
    }
    chart.marks.extend(section.verdict.decided_at.filter(|_| section.claims()).map(|at| Mark {
        x: at,
        label: format!("decided at {}", units::count(at)),
        ink: palette::TEXT,
        interval: None,
    }));

    let cached = section.points.iter().filter(|point| section.fits_cache(point.result));
    chart.shaded = cached.map(|point| point.at).collect();
    if let Some(cache) = section.run.machine.cpu.cache_bytes.filter(|_| !chart.shaded.is_empty()) {
        keys.push((Key::Patch(palette::SHADE), format!("in CPU cache ({})", units::bytes(cache))));
    }
    keys
}
