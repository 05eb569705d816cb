//! The time of each side's best variant, along the sweep.

use super::sweep_axis::{annotate, chart, line, time};
use super::{label, stroke};
use crate::model::{Regime, SeriesId, units};
use crate::report::draw::{Chart, Dash, Figure, Marker, Stroke, palette};
use crate::report::section::Section;

pub fn figure(section: &Section) -> Option<Figure> {
    let best = |regime: Regime| {
        line(section, label(section, regime), stroke(regime), |point| {
            point.best(regime).map(|(_, summary)| time(summary))
        })
    };
    let is_ever = |regime: Regime, test: fn(&SeriesId) -> bool| {
        let mut chosen = section.points.iter().filter_map(|point| point.best(regime));
        chosen.any(|(series, _)| test(&series.id))
    };
    let dashed = Stroke::data(palette::CPU_ONE_THREAD, Marker::Square).dashed(Dash::Long);
    let one_thread = line(section, "CPU, one thread".into(), dashed, |point| {
        let fastest = point.fastest(|id| id.regime == Regime::Host && id.threads == 1);
        fastest.map(|(_, summary)| time(summary))
    });
    // Either would otherwise lie exactly under the CPU's best line.
    let cpu = [
        one_thread.filter(|_| is_ever(Regime::Host, |id| id.threads > 1)),
        best(Regime::HostUnprepared)
            .filter(|_| is_ever(Regime::HostUnprepared, |id| id.regime.prepares())),
        best(Regime::Host),
    ];
    let lines: Vec<_> = cpu.into_iter().chain(Regime::GPU.map(best)).flatten().collect();
    if lines.is_empty() {
        return None;
    }

    let mut chart = chart(section, lines, ("time per call", units::nanoseconds), &[]);
    Some(Figure {
        title: if section.claims() { "CPU against GPU" } else { "Timings" }.into(),
        keys: annotate(section, &mut chart),
        chart: Chart::Lines(chart),
        note: "Each side's best variant at each point; lower is faster. Bands are 95% intervals."
            .into(),
    })
}
