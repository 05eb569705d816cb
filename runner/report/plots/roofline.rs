//! How near each side comes to the machine's measured ceilings.

use super::sweep_axis::{chart, line};
use super::{label, stroke};
use crate::analysis::{Roofline, roofline};
use crate::model::{Regime, Side, units};
use crate::report::draw::{Axis, Chart, Dash, Figure, Line, LineChart, Point, Stroke};
use crate::report::section::{Measured, Section};

const REGIMES: [Regime; 4] = [Regime::Host, Regime::Transfer, Regime::Resident, Regime::Chained];

/// The rates that limit a regime.
struct Roof {
    label: String,
    stroke: Stroke,
    bandwidth: f64,
    flops: f64,
}

pub fn figure(section: &Section) -> Option<Figure> {
    // The costliest case in which the most regimes ran is the least hidden by fixed costs.
    let places = |point: &Measured| {
        let placed = REGIMES.iter().filter_map(|&it| Some((it, place(section, point, it)?)));
        placed.collect::<Vec<_>>()
    };
    let cases = section.points.iter().map(|point| (point, places(point)));
    let (point, places) =
        cases.max_by_key(|(point, all)| (all.len(), point.result.cost.bytes()))?;
    let (_, first) = places.first()?;
    let (title, chart) = if first.flops_per_byte > 0.0 {
        ("Roofline", by_intensity(section, &places))
    } else {
        ("Bandwidth against the ceilings", by_bandwidth(section))
    };
    let note = note(section, point, &places);
    Some(Figure { title: title.into(), chart: Chart::Lines(chart), keys: Vec::new(), note })
}

fn place(section: &Section, point: &Measured, regime: Regime) -> Option<Roofline> {
    roofline(&section.run.machine, point.result, point.best(regime)?.0)
}

fn roofs(section: &Section) -> Vec<Roof> {
    let ceilings = &section.run.machine.ceilings;
    let device = format!("{} ceiling", section.side_name(Side::Gpu));
    let roofs = [
        ("CPU ceiling", Regime::Host, Some((ceilings.cpu_bandwidth, ceilings.cpu_flops))),
        ("upload ceiling", Regime::Transfer, ceilings.upload.zip(ceilings.gpu_flops)),
        (&device, Regime::Resident, ceilings.gpu_bandwidth.zip(ceilings.gpu_flops)),
    ];
    let roof = |(label, regime, rates): (&str, Regime, Option<(f64, f64)>)| {
        let (bandwidth, flops) = rates.filter(|rates| rates.0 > 0.0 && rates.1 > 0.0)?;
        let stroke = Stroke::guide(stroke(regime).ink, Dash::Solid);
        Some(Roof { label: label.into(), stroke, bandwidth, flops })
    };
    roofs.into_iter().filter_map(roof).collect()
}

fn by_intensity(section: &Section, places: &[(Regime, Roofline)]) -> LineChart {
    let roofs = roofs(section);
    let intensity = places[0].1.flops_per_byte;
    // The bus's ridge lies so far to the right that it would squeeze all the rest.
    let ridges = roofs.iter().filter(|roof| roof.stroke.ink != stroke(Regime::Transfer).ink);
    let shown = ridges.map(|roof| roof.flops / roof.bandwidth).chain([intensity]);
    let shown = shown.flat_map(|at| [at / 2.0, at * 3.0]);
    let x = Axis::log("FLOPs per byte", shown, units::significant);

    let [from, to] = x.range();
    let roof_line = |roof: Roof| {
        let corners = [from, (roof.flops / roof.bandwidth).clamp(from, to), to];
        let points = corners.map(|at| Point::exact(at, roof.flops.min(at * roof.bandwidth)));
        Line { label: roof.label, stroke: roof.stroke, points: points.into() }
    };
    let dots = places.iter().map(|(regime, place)| Line {
        label: label(section, *regime),
        stroke: Stroke { width: 0.0, ..stroke(*regime) },
        points: vec![Point::exact(intensity, place.flops_per_second)],
    });
    let lines: Vec<Line> = roofs.into_iter().map(roof_line).chain(dots).collect();
    let heights = lines.iter().flat_map(|line| &line.points).map(|point| point.y);
    let y = Axis::log("FLOP/s", heights, |rate| units::flops(rate).replace("FLOP/s", ""));
    LineChart::new(x, y, lines)
}

/// For an op that does no arithmetic, and so has no place on a log axis of FLOPs.
fn by_bandwidth(section: &Section) -> LineChart {
    let reached = |regime: Regime| {
        line(section, label(section, regime), stroke(regime), |point| {
            place(section, point, regime).map(|it| (it.bytes_per_second, [it.bytes_per_second; 2]))
        })
    };
    let roofs = roofs(section);
    let heights: Vec<f64> = roofs.iter().map(|roof| roof.bandwidth).collect();
    let lines = REGIMES.into_iter().filter_map(reached).collect();
    let mut chart = chart(section, lines, ("inputs and result", units::bytes_per_second), &heights);
    for roof in roofs.into_iter().rev() {
        chart.add_level(roof.bandwidth, &roof.label, roof.stroke.dashed(Dash::Long));
    }
    chart
}

fn note(section: &Section, point: &Measured, places: &[(Regime, Roofline)]) -> String {
    let shares = places.iter().map(|(regime, place)| {
        let (percent, ceiling) = (units::significant(place.share * 100.0), place.ceiling);
        let cache = if place.in_cache { ", from cache" } else { "" };
        let who = if *regime == Regime::Host { "CPU" } else { regime.name() };
        format!("{who} {percent}% ({ceiling}{cache})")
    });
    let scattered = point.result.cost.scattered;
    format!(
        "Share of the binding ceiling reached at {}: {}.{}",
        section.place(point.at),
        shares.collect::<Vec<_>>().join(", "),
        if scattered { " Scattered accesses cannot reach streaming bandwidth." } else { "" },
    )
}
