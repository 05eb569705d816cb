//! The CPU's time over the GPU's, against parity and the margin.

use super::sweep_axis::{annotate, chart, line};
use super::{label, stroke};
use crate::model::{Regime, Side, units};
use crate::report::draw::{Chart, Dash, Figure, Line, Stroke, palette};
use crate::report::section::Section;

pub fn figure(section: &Section) -> Option<Figure> {
    let curve = |regime: Regime| {
        line(section, label(section, regime), stroke(regime), |point| {
            point.duel(regime).map(|duel| (duel.speedup, duel.interval))
        })
    };
    let lines: Vec<Line> = Regime::GPU.into_iter().filter_map(curve).collect();
    if lines.is_empty() {
        return None;
    }

    let margin = section.bench.margin;
    let y_title = format!("CPU time ÷ {} time", section.side_name(Side::Gpu));
    let mut chart = chart(section, lines, (&y_title, units::ratio), &[1.0, margin]);
    let (title, note) = if section.claims() {
        let label = format!("margin, {}", units::ratio(margin));
        chart.add_level(margin, &label, Stroke::guide(palette::MUTED, Dash::Long));
        ("Speed-up", "The GPU wins where its whole 95% band is above the margin.")
    } else {
        ("Ratio of times", "Both sides ran on the CPU. Bands are 95% intervals.")
    };
    chart.add_level(1.0, "equal times", Stroke::guide(palette::MUTED, Dash::Solid));
    Some(Figure {
        title: title.into(),
        keys: annotate(section, &mut chart),
        chart: Chart::Lines(chart),
        note: note.into(),
    })
}
