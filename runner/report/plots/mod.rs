//! The plots of one sweep. Each is left out where there is nothing for it to show.

mod crossover;
mod latency;
mod phases;
mod recall;
mod roofline;
mod speedup;
mod sweep_axis;
mod variants;

use anyhow::Result;
use rayon::prelude::*;

pub use phases::phase_order;

use super::draw::{Dash, Figure, Marker, Stroke, palette};
use super::overview::{hardware, run_line};
use super::section::Section;
use crate::model::{Regime, Side};

type Plotter = fn(&Section) -> Option<Figure>;

const KINDS: [(&str, Plotter); 8] = [
    ("crossover", crossover::figure),
    ("speedup", speedup::figure),
    ("recall", recall::figure),
    ("latency", latency::figure),
    ("variants", variants::on_gpu),
    ("peers", variants::on_cpu),
    ("phases", phases::figure),
    ("roofline", roofline::figure),
];

pub struct Plot {
    pub kind: &'static str,
    pub title: String,
    pub note: String,
    pub file: String,
    pub svg: String,
    pub png: Vec<u8>,
}

pub fn render(section: &Section) -> Result<Vec<Plot>> {
    let verdict = &section.verdict;
    let subtitle = match section.adapter_class() {
        _ if section.claims() => format!("Verdict: {}, {}", verdict.verdict, verdict.range),
        Some(class) => format!("The adapter is {class}: nothing here is a claim about a GPU."),
        None => "There was no adapter: nothing here is a claim about a GPU.".into(),
    };
    let footer = [hardware(&section.run.machine), run_line(&section.run.info)];
    let figures = KINDS.par_iter().filter_map(|(kind, plotter)| Some((*kind, plotter(section)?)));
    let plots = figures.map(|(kind, figure)| {
        Ok(Plot {
            kind,
            file: format!("{}-{kind}.png", section.slug),
            svg: figure.svg()?,
            png: figure.png(&section.title, &subtitle, &footer)?,
            title: figure.title,
            note: figure.note,
        })
    });
    plots.collect()
}

/// A regime looks the same on every plot.
pub(super) fn stroke(regime: Regime) -> Stroke {
    match regime {
        Regime::Transfer => Stroke::data(palette::TRANSFER, Marker::Triangle),
        Regime::Resident => Stroke::data(palette::RESIDENT, Marker::Circle),
        Regime::Chained => Stroke::data(palette::CHAINED, Marker::Diamond),
        Regime::Host => Stroke::data(palette::CPU, Marker::Square),
        Regime::HostUnprepared => Stroke::data(palette::CPU, Marker::Wedge).dashed(Dash::Short),
    }
}

fn label(section: &Section, regime: Regime) -> String {
    match regime {
        Regime::Host => "CPU, best".into(),
        Regime::HostUnprepared => "CPU, unprepared".into(),
        _ => format!("{}, {regime}", section.side_name(Side::Gpu)),
    }
}
