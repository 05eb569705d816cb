//! One side's variants against one another: what memory layout and method are worth.

use std::collections::BTreeSet;

use super::sweep_axis::{chart, line, time};
use crate::model::{Regime, Series, Side, Summary, units};
use crate::report::draw::{Chart, Dash, Figure, Mark, Marker, Stroke, palette};
use crate::report::section::{Measured, Section};
use crate::report::text::clip;

const LONGEST_NAME: usize = 40;

/// The variants at one point, fastest first.
struct Ranking<'a> {
    at: f64,
    ranked: Vec<(&'a Series, &'a Summary)>,
}

/// Every variant runs in `resident`, and no upload hides their differences.
pub fn on_gpu(section: &Section) -> Option<Figure> {
    figure(section, Side::Gpu, Regime::Resident)
}

/// Only where a peer is among them.
pub fn on_cpu(section: &Section) -> Option<Figure> {
    let mut ids = section.points.iter().flat_map(|point| &point.timed).map(|(it, _)| &it.id);
    let peers = &section.bench.template.peers;
    ids.find(|id| id.side == Side::Cpu && peers.contains_key(&id.variant))?;
    figure(section, Side::Cpu, Regime::Host)
}

fn figure(section: &Section, side: Side, regime: Regime) -> Option<Figure> {
    let rankings: Vec<_> =
        section.points.iter().filter_map(|it| Ranking::new(it, regime)).collect();
    let widest = rankings.iter().max_by(|a, b| a.gap().total_cmp(&b.gap()))?;
    let timed = section.points.iter().flat_map(|point| &point.timed);
    let ids = timed.map(|(series, _)| &series.id).filter(|id| id.regime == regime);
    let names: BTreeSet<&String> = ids.map(|id| &id.variant).collect();
    let lines = names.into_iter().enumerate().filter_map(|(index, name)| {
        line(section, name.clone(), stroke(index), |point| {
            let own = point.fastest(|id| id.regime == regime && id.variant == *name);
            own.map(|(_, summary)| time(summary))
        })
    });

    let y_title = format!("time per call, {regime}");
    let mut chart = chart(section, lines.collect(), (&y_title, units::nanoseconds), &[]);
    let label = format!("{} gap", units::ratio(widest.gap()));
    chart.marks.push(Mark { x: widest.at, label, ink: palette::TEXT, interval: None });
    Some(Figure {
        title: format!("Variants on the {}", section.side_name(side)),
        chart: Chart::Lines(chart),
        keys: Vec::new(),
        note: format!(
            "{}The gap is widest at {}: {}",
            winners(section, &rankings),
            section.place(widest.at),
            widest.describe()
        ),
    })
}

/// Which variant is fastest where, if that changes.
fn winners(section: &Section, rankings: &[Ranking]) -> String {
    let winner = |ranking: &Ranking| clip(&ranking.ranked[0].0.id.variant, LONGEST_NAME);
    let reigns: Vec<_> = rankings
        .chunk_by(|a, b| winner(a) == winner(b))
        .map(|reign| format!("{} from {}", winner(&reign[0]), section.place(reign[0].at)))
        .collect();
    if reigns.len() > 1 {
        format!("The fastest is {}. ", reigns.join(", then "))
    } else {
        String::new()
    }
}

fn stroke(index: usize) -> Stroke {
    let (round, place) = (index / palette::VARIANTS.len(), index % palette::VARIANTS.len());
    let dash = [Dash::Solid, Dash::Long, Dash::Short][round % 3];
    Stroke::data(palette::VARIANTS[place], Marker::ALL[place]).dashed(dash)
}

impl<'a> Ranking<'a> {
    fn new(point: &'a Measured, regime: Regime) -> Option<Self> {
        let timed = point
            .timed
            .iter()
            .filter(|(it, _)| it.id.regime == regime && point.result.case.admits(it));
        let mut ranked: Vec<_> = timed.map(|(series, summary)| (*series, summary)).collect();
        ranked.sort_by(|a, b| a.1.median_ns.total_cmp(&b.1.median_ns));
        (ranked.len() > 1).then_some(Self { at: point.at, ranked })
    }

    /// The slowest's time over the fastest's.
    fn gap(&self) -> f64 {
        self.ranked[self.ranked.len() - 1].1.median_ns / self.ranked[0].1.median_ns
    }

    fn describe(&self) -> String {
        let name = |series: &Series| clip(&series.id.variant, LONGEST_NAME);
        let (fastest, least) = self.ranked[0];
        let others = self.ranked[1..].iter().rev().map(|(series, summary)| {
            let kernels = series.kernel_ns.zip(fastest.kernel_ns);
            let kernels = kernels
                .map(|(own, least)| format!(" ({} by kernel time)", units::ratio(own / least)));
            let ratio = units::ratio(summary.median_ns / least.median_ns);
            format!("{} takes {ratio} as long{}", name(series), kernels.unwrap_or_default())
        });
        let (time, others) = (units::nanoseconds(least.median_ns), others.collect::<Vec<_>>());
        format!("{} is fastest, at {time}; {}.", name(fastest), others.join("; "))
    }
}
