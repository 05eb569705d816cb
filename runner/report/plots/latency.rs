//! How long the slowest calls take when callers share the machine.

use super::sweep_axis::{chart, line};
use super::{label, stroke};
use crate::model::{Regime, units};
use crate::report::draw::{Chart, Figure};
use crate::report::section::Section;

pub fn figure(section: &Section) -> Option<Figure> {
    let curve = |regime: Regime| {
        line(section, label(section, regime), stroke(regime), |point| {
            point.best(regime)?.0.crowded_p99_ns().map(|ns| (ns, [ns; 2]))
        })
    };
    let lines: Vec<_> = [Regime::Host].into_iter().chain(Regime::GPU).filter_map(curve).collect();
    (!lines.is_empty()).then(|| Figure {
        title: "Latency among callers".into(),
        chart: Chart::Lines(chart(section, lines, ("p99 of a call", units::nanoseconds), &[])),
        keys: Vec::new(),
        note: "Of each regime's variant with the most throughput. The other plots show one over that throughput.".into(),
    })
}
