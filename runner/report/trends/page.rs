//! Fills the template of `history.html`.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use minijinja::context;
use minijinja::value::{Serde, Value};
use rayon::prelude::*;

use super::words::{self, Account, date, short};
use super::{PAGE, charts};
use crate::history::{Line, Standing, Trends};
use crate::model::{VerdictPoint, units};
use crate::report::draw::Figure;
use crate::report::page::render;
use crate::report::text::plural;

// Together these hold the page under 10 MB, however long the history is.
const MOST_CHARTS: usize = 512;
const MOST_SWEEPS: usize = 48;
const MOST_FINDINGS: usize = 200;
const MOST_ROWS: usize = 12;
const MOST_VERDICTS: usize = 5;

pub fn html(trends: &Trends) -> Result<String> {
    let findings = trends.findings.iter().take(MOST_FINDINGS);
    let findings: Vec<_> = findings.map(|it| Account::new(trends, it, MOST_ROWS)).collect();
    let sweeps = trends
        .verdicts
        .iter()
        .flat_map(|(name, machines)| machines.values().map(move |it| (name, it)));
    let sweeps: Vec<_> = sweeps.collect();

    let mut notes = trends.notes.clone();
    for (all, most, what) in [
        (trends.findings.len(), MOST_FINDINGS, "findings"),
        (sweeps.len(), MOST_SWEEPS, "verdicts"),
        (trends.lines.len(), MOST_CHARTS, "series"),
    ] {
        let fix = "breakeven history --only PATTERN --out DIR draws others";
        notes.extend(
            (all > most).then(|| format!("This page has {most} of the {all} {what}; {fix}.")),
        );
    }
    let sweeps =
        sweeps.iter().take(MOST_SWEEPS).map(|(name, verdicts)| sweep(trends, name, verdicts));
    let context = context! {
        headline => words::headline(trends),
        notes,
        findings => Serde(findings),
        sweeps => sweeps.collect::<Result<Vec<_>>>()?,
        groups => groups(trends)?,
    };
    render(PAGE, include_str!("../../../reports/history.html"), context)
}

/// plotters has escaped the text inside it.
fn svg(figure: &Figure) -> Result<Value> {
    Ok(Value::from_safe_string(figure.svg()?))
}

/// A group for each bench, and one for all that was imported.
fn groups(trends: &Trends) -> Result<Vec<Value>> {
    let is_open = |line: &Line| line.shifts.iter().any(|shift| shift.standing == Standing::Open);
    let mut chosen: Vec<_> = trends.lines.iter().enumerate().collect();
    chosen.sort_by_key(|(_, line)| {
        Reverse((
            is_open(line),
            !line.shifts.is_empty(),
            line.points.iter().map(|it| it.occasion).max(),
        ))
    });
    chosen.truncate(MOST_CHARTS);
    chosen.sort_by_key(|(at, line)| (line.trend.measured.is_none(), *at));

    let group = |line: &Line| line.trend.measured.as_ref().map(|_| line.trend.bench.clone());
    let groups = chosen.chunk_by(|a, b| group(a.1) == group(b.1)).map(|lines| {
        let figures = lines.par_iter().map(|(_, line)| figure(trends, line));
        Ok(context! {
            title => group(lines[0].1).unwrap_or("Imported".into()),
            changed => lines.iter().filter(|(_, line)| !line.shifts.is_empty()).count(),
            open => chosen.len() <= 60 || lines.iter().any(|(_, line)| is_open(line)),
            figures => figures.collect::<Result<Vec<_>>>()?,
        })
    });
    groups.collect()
}

fn figure(trends: &Trends, line: &Line) -> Result<Value> {
    let mut about = vec![trends.occasion(line, line.points.len() - 1).machine.clone()];
    if let Some(measured) = &line.trend.measured {
        about.push(plural(measured.series.threads, "thread"));
        about.extend(measured.settings.iter().map(|(name, value)| format!("{name}: {value}")));
        let namesakes = trends.lines.iter().filter(|other| other.name == line.name);
        let workloads: BTreeSet<_> =
            namesakes.filter_map(|it| Some(&it.trend.measured.as_ref()?.workload)).collect();
        about.extend((workloads.len() > 1).then(|| format!("workload {:.6}", measured.workload)));
    }
    about.retain(|part| !part.is_empty());
    Ok(context! {
        title => &line.name,
        anchor => words::anchor(line),
        about => about.join(" · "),
        svg => svg(&charts::series(trends, line))?,
    })
}

fn sweep(trends: &Trends, name: &str, verdicts: &[VerdictPoint]) -> Result<Value> {
    let latest = &verdicts[verdicts.len() - 1];
    let spells = verdicts.chunk_by(|a, b| a.verdict == b.verdict).rev().take(MOST_VERDICTS);
    let spells = spells.map(|spell| {
        let first = &trends.occasions[spell[0].occasion];
        let since = format!("{} from {} {}", plural(spell.len(), "run"), short(first), date(first));
        context! { verdict => spell[0].verdict.name(), since }
    });
    let wins = latest.wins.map(|wins| match wins.to.map(units::estimate) {
        Some(to) => format!("wins from {} to {to}", units::estimate(wins.from)),
        None => format!("wins from {}", units::estimate(wins.from)),
    });
    let best = latest.best_speedup.map(|speedup| format!("at best {}", units::ratio(speedup)));
    let machine = trends.occasions[latest.occasion].machine.clone();
    Ok(context! {
        title => name,
        about => Vec::from_iter([Some(machine), wins, best].into_iter().flatten()).join(" · "),
        spells => spells.collect::<Vec<_>>(),
        svg => charts::crossovers(trends, verdicts).as_ref().map(svg).transpose()?,
    })
}
