//! What speed costs in recall, at the last case that has approximate variants.

use super::{label, stroke};
use crate::model::{Regime, Series, Summary, units};
use crate::report::draw::{
    Axis, Chart, Dash, Figure, Line, LineChart, Mark, Marker, Point, Stroke, palette,
};
use crate::report::section::{Measured, Section};

pub fn figure(section: &Section) -> Option<Figure> {
    let has_recall = |point: &&Measured| point.timed.iter().any(|(it, _)| it.recall().is_some());
    let point = section.points.iter().filter(|it| !it.result.refined).rfind(has_recall)?;
    let peers = &section.bench.template.peers;
    let line = |label, stroke, among: &dyn Fn(&Series) -> bool| {
        let points = frontier(point.timed.iter().filter(|(series, _)| among(series)));
        (!points.is_empty()).then_some(Line { label, stroke, points })
    };
    let own = [Regime::Host, Regime::Resident, Regime::Transfer].into_iter().filter_map(|regime| {
        line(label(section, regime), stroke(regime), &|it| {
            it.id.regime == regime && !peers.contains_key(&it.id.variant)
        })
    });
    let others =
        peers.keys().zip(palette::VARIANTS.iter().rev().cycle()).filter_map(|(name, &ink)| {
            let stroke = Stroke::data(ink, Marker::Wedge).dashed(Dash::Short);
            line(name.clone(), stroke, &|it| it.id.variant == *name && !it.id.regime.prepares())
        });
    let lines: Vec<_> = own.chain(others).collect();

    let (needed, points) =
        (point.result.case.least_recall(), || lines.iter().flat_map(|line| &line.points));
    let x = Axis::fitted("recall", points().map(|it| it.x).chain([needed, 1.0]), |at| {
        format!("{at:.3}")
    });
    let y = Axis::log("time per call", points().flat_map(|it| it.interval), units::nanoseconds);
    let mut chart = LineChart::new(x, y, lines);
    chart.marks.push(Mark {
        x: needed,
        label: "needed".into(),
        ink: palette::TEXT,
        interval: None,
    });
    Some(Figure {
        title: "Speed against recall".into(),
        chart: Chart::Lines(chart),
        keys: Vec::new(),
        note: format!(
            "At {}. A variant is shown if no other of its line is both faster and more exact. Only those from {needed} up count.",
            section.place(point.at)
        ),
    })
}

fn frontier<'a>(timed: impl Iterator<Item = &'a (&'a Series, Summary)>) -> Vec<Point> {
    let point = |(series, summary): &(&Series, Summary)| Point {
        interval: summary.interval_ns,
        ..Point::exact(series.recall().unwrap_or(1.0), summary.median_ns)
    };
    let mut points: Vec<_> = timed.map(point).collect();
    points.sort_by(|a, b| a.y.total_cmp(&b.y));
    points.dedup_by(|slower, faster| slower.x <= faster.x);
    points
}
