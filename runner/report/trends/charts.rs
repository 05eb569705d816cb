//! A series over time, and a sweep's crossovers over time.

use statrs::statistics::{Data, OrderStatistics};

use super::words::{date, short, size};
use crate::analysis::median;
use crate::history::{Line as Series, Standing, Trends};
use crate::model::{Direction, Occasion, Regime, Side, VerdictPoint, units};
use crate::report::draw::{
    Axis, Chart, Dash, Figure, Line, LineChart, Mark, Point, Stroke, palette,
};
use crate::report::plots::stroke;
use crate::report::text::clip;

/// More points than this are drawn in groups, which bounds a chart's size.
const MOST_POINTS: usize = 128;
const MOST_LABELS: usize = 4;
const MOST_MARKS: usize = 8;

pub fn series(trends: &Trends, series: &Series) -> Figure {
    let occasions: Vec<_> = series.points.iter().map(|it| &trends.occasions[it.occasion]).collect();
    let points = series.points.iter().enumerate().map(|(at, point)| Point {
        interval: point.interval.unwrap_or([point.value; 2]),
        ..Point::exact(at as f64, point.value)
    });
    let points = grouped(points.collect());
    let regime = series.trend.measured.as_ref().map_or(Regime::Resident, |it| it.series.regime);
    let stroke = Stroke { width: 1.0, dash: Dash::Solid, ..stroke(regime) };
    let label = if points.len() < series.points.len() { "median and range" } else { "measured" };
    let mut lines = vec![Line { label: label.into(), stroke, points }];
    lines.extend(levels(series));

    let better = if series.trend.direction == Direction::Higher { "higher" } else { "lower" };
    let (title, label): (_, fn(f64) -> String) = match series.trend.unit.as_str() {
        "ns" => ("time", units::nanoseconds),
        "" => ("value", figure),
        unit => (unit, figure),
    };
    let y = y_axis(&format!("{}, {better} is better", clip(title, 24)), &lines, label);
    let mut chart =
        LineChart { value_label: Some(label), ..LineChart::new(x_axis(&occasions), y, lines) };
    chart.marks = step_marks(series).into_iter().chain(environment_marks(&occasions)).collect();
    framed(chart)
}

/// Where the GPU starts to win, in each regime. Nothing if it never crosses.
pub fn crossovers(trends: &Trends, verdicts: &[VerdictPoint]) -> Option<Figure> {
    let line = |regime: Regime| {
        let point = |(at, verdict): (usize, &VerdictPoint)| {
            let mut crossovers = verdict.crossovers.iter();
            let first =
                crossovers.find(|it| it.regime == regime && it.winner_above == Side::Gpu)?;
            Some(Point { interval: first.interval, ..Point::exact(at as f64, first.at) })
        };
        let points = grouped(verdicts.iter().enumerate().filter_map(point).collect());
        let label = regime.name().into();
        (!points.is_empty()).then(|| Line { label, stroke: stroke(regime), points })
    };
    let lines: Vec<_> = Regime::GPU.into_iter().filter_map(line).collect();
    lines.first()?;
    let occasions: Vec<_> = verdicts.iter().map(|it| &trends.occasions[it.occasion]).collect();
    let y = y_axis(&format!("{} at the crossover", verdicts[0].sweep), &lines, figure);
    let chart = LineChart::new(x_axis(&occasions), y, lines);
    Some(framed(LineChart { marks: environment_marks(&occasions), ..chart }))
}

fn framed(chart: LineChart) -> Figure {
    let chart = LineChart { mark_dash: Dash::Solid, ..chart };
    Figure {
        title: String::new(),
        chart: Chart::Lines(chart),
        keys: Vec::new(),
        note: String::new(),
    }
}

fn figure(value: f64) -> String {
    if value.abs() < 1e4 { units::significant(value) } else { units::count(value) }
}

fn grouped(points: Vec<Point>) -> Vec<Point> {
    let group = |group: &[Point]| Point {
        x: (group[0].x + group[group.len() - 1].x) / 2.0,
        y: median(group.iter().map(|point| point.y)).unwrap_or(f64::NAN),
        interval: [
            group.iter().map(|point| point.interval[0]).fold(f64::INFINITY, f64::min),
            group.iter().map(|point| point.interval[1]).fold(f64::NEG_INFINITY, f64::max),
        ],
        marked: points.len() <= 40,
    };
    points.chunks(points.len().div_ceil(MOST_POINTS).max(1)).map(group).collect()
}

/// The median between each step and the next.
fn levels(series: &Series) -> Option<Line> {
    let steps = series.shifts.iter().filter(|shift| !shift.is_drift).map(|shift| shift.step.at);
    let edges: Vec<_> = [0].into_iter().chain(steps).chain([series.points.len()]).collect();
    let level = |pair: &[usize]| {
        let y = median(series.points[pair[0]..pair[1]].iter().map(|point| point.value))
            .unwrap_or(f64::NAN);
        [pair[0], pair[1]].map(|edge| Point::exact(edge as f64 - 0.5, y))
    };
    let points = edges.windows(2).filter(|pair| pair[0] < pair[1]).flat_map(level).collect();
    let stroke = Stroke::guide(palette::TEXT, Dash::Solid);
    (edges.len() > 2).then(|| Line { label: "level".into(), stroke, points })
}

/// Only the largest are labelled.
fn step_marks(series: &Series) -> Vec<Mark> {
    let mut shifts: Vec<_> = series.shifts.iter().collect();
    shifts.sort_by(|a, b| b.step.ratio.ln().abs().total_cmp(&a.step.ratio.ln().abs()));
    let marks = shifts.iter().take(MOST_LABELS).map(|shift| Mark {
        x: shift.step.at as f64 - 0.5,
        label: format!("{}{}", if shift.is_drift { "drift " } else { "" }, size(shift.step.ratio)),
        ink: if shift.standing == Standing::Open { palette::ALARM } else { palette::TEXT },
        interval: None,
    });
    marks.collect()
}

/// The latest changes of driver, OS and compiler. A mark is labelled unless the next says the same.
fn environment_marks(occasions: &[&Occasion]) -> Vec<Mark> {
    let mut labels = Vec::new();
    let mark = |at: usize| {
        let changed = occasions[at].changes_since(occasions[at - 1]).map(|(what, ..)| what);
        let label = Some(Vec::from_iter(changed).join(", ")).filter(|label| !label.is_empty())?;
        let shown = if labels.last() == Some(&label) { String::new() } else { label.clone() };
        labels.push(label);
        Some(Mark { x: at as f64 - 0.5, label: shown, ink: palette::MUTED, interval: None })
    };
    (1..occasions.len()).rev().filter_map(mark).take(MOST_MARKS).collect()
}

/// Ticks are dates where those tell them apart, and else commits.
fn x_axis(occasions: &[&Occasion]) -> Axis {
    let last = occasions.len() - 1;
    let mut places = vec![0, last / 2, last];
    places.dedup();
    let dates: Vec<_> = places.iter().map(|&at| date(occasions[at])).collect();
    let by_date = !dates.contains(&"") && dates.windows(2).all(|pair| pair[0] != pair[1]);
    let label = |at: usize| {
        if by_date { date(occasions[at]).into() } else { format!("{:.7}", short(occasions[at])) }
    };
    let ticks = places.into_iter().map(|at| (at as f64, label(at))).collect();
    Axis::linear_through(&format!("{} points, oldest first", occasions.len()), ticks)
}

/// It holds the lines and most of their bands, so that one outlier flattens nothing.
fn y_axis(title: &str, lines: &[Line], label: fn(f64) -> String) -> Axis {
    let points = || lines.iter().flat_map(|line| &line.points);
    let edge = |end: usize, share| {
        Data::new(Vec::from_iter(points().map(|it| it.interval[end]))).quantile(share)
    };
    let values = points().map(|point| point.y).chain([edge(0, 0.1), edge(1, 0.9)]);
    Axis::fitted(title, values, label)
}
