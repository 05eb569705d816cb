//! Where a call's time goes, at the ends and the middle of the sweep.

use std::collections::BTreeSet;

use super::label;
use crate::model::{Regime, Summary, units};
use crate::report::draw::palette::{self, Ink};
use crate::report::draw::{Bar, BarChart, BarGroup, Chart, Figure, Key};
use crate::report::section::Section;

/// Sorts phases as a call passes through them, with a variant's own last.
pub fn phase_order(name: &str) -> usize {
    palette::PHASES.iter().position(|(known, _)| *known == name).unwrap_or(palette::PHASES.len())
}

pub fn figure(section: &Section) -> Option<Figure> {
    let regimes = Regime::GPU.into_iter().chain([Regime::HostUnprepared]);
    let groups = regimes.map(|regime| (regime, shown(section, regime)));
    let groups: Vec<_> = groups.filter(|(_, calls)| !calls.is_empty()).collect();
    if groups.is_empty() {
        return None;
    }

    let inks = inks(groups.iter().flat_map(|(_, calls)| calls).map(|(_, summary)| *summary));
    let bar = |(at, summary): &(f64, &Summary)| {
        let part = |(name, ink): &(&String, Ink)| Some((*ink, *summary.phases_ns.get(*name)?));
        let parts = inks.iter().filter_map(part).collect();
        Bar { label: section.tick(*at), parts, total: units::nanoseconds(summary.median_ns) }
    };
    let groups = groups.iter().map(|(regime, calls)| BarGroup {
        title: label(section, *regime),
        bars: calls.iter().map(bar).collect(),
    });
    let chart = BarChart { axis_title: "share of one call".into(), groups: groups.collect() };
    Some(Figure {
        title: "Where the time goes".into(),
        chart: Chart::Bars(chart),
        keys: inks.iter().map(|(name, ink)| (Key::Patch(*ink), name.to_string())).collect(),
        note: format!(
            "The best variant's phases, with {} on the left and the whole call on the right.",
            section.verdict.sweep
        ),
    })
}

/// The first, middle and last of a regime's calls that have phases to compare.
fn shown<'a>(section: &'a Section, regime: Regime) -> Vec<(f64, &'a Summary)> {
    let grid = section.points.iter().filter(|point| !point.result.refined);
    let calls = grid.filter_map(|point| Some((point.at, &point.best(regime)?.1)));
    let calls: Vec<_> = calls.filter(|(_, summary)| summary.phases_ns.len() > 1).collect();
    let places = BTreeSet::from([0, calls.len() / 2, calls.len().saturating_sub(1)]);
    places.into_iter().filter_map(|place| calls.get(place).copied()).collect()
}

/// Every phase that occurs, in order, with its colour.
fn inks<'a>(summaries: impl Iterator<Item = &'a Summary>) -> Vec<(&'a String, Ink)> {
    let names = summaries.flat_map(|summary| summary.phases_ns.keys());
    let ordered: BTreeSet<_> = names.map(|name| (phase_order(name), name)).collect();
    let mut spare = palette::OTHER_PHASES.into_iter().cycle();
    let ink = |(order, name): (usize, &'a String)| {
        Some((name, palette::PHASES.get(order).map(|(_, ink)| *ink).or_else(|| spare.next())?))
    };
    ordered.into_iter().filter_map(ink).collect()
}
