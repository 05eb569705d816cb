//! One case's share of a round: the two workers take turns, series by series.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use statrs::statistics::Statistics;

use super::Sides;
use crate::analysis::{median, process_log};
use crate::data::generate::{self, Rng};
use crate::measure::case::{Measuring, Visit, forget};
use crate::protocol::LONG_CALL_NS;

/// Brief turns go on until the standard error of their ratios is this small, or for this long.
const PRECISION: f64 = 0.015;
const MOST_GLANCING: Duration = Duration::from_millis(40);

/// Longer calls get only one turn.
const LONGEST_GLANCE_NS: f32 = 10e6;

/// The log of the candidate's time over the baseline's, by the series' place in the candidate.
pub type Readings = HashMap<usize, f64>;

pub fn side_by_side(
    mut sides: Sides<&mut Measuring>,
    process: u32,
    versions: &[PathBuf],
    mut pairs: Vec<Sides<usize>>,
) -> Result<Readings> {
    let mut rng = order(sides.candidate, process);
    loop {
        let is_ok = |(side, index): (&&mut Measuring, usize)| side.result.series[index].is_ok();
        pairs.retain(|&pair| sides.as_ref().zip(pair).map(is_ok).both());
        if pairs.is_empty() {
            return Ok(Readings::new());
        }
        let mut visits = visits(sides.as_mut().map(|side| &mut **side), process, versions, &pairs);
        if at_once(&mut visits, |visit| visit.check("before sampling"))?
            && let Some(readings) = take_turns(&mut visits, pairs.clone(), &mut rng)?
            && visits.as_mut().map(Visit::profile).transpose()?.both()
            && at_once(&mut visits, |visit| visit.check("after sampling"))?
        {
            return visits.at_once(Visit::unload).transpose().map(|_| readings);
        }
        // A failure replaces one worker. The other goes too, so that the two stay alike.
        for side in sides.as_mut().in_order(false) {
            forget(&mut side.result, process);
            side.crew.dismiss(process);
        }
    }
}

/// For a case that two workers cannot hold at once. Drift between them then counts as noise.
pub fn one_at_a_time(
    mut sides: Sides<&mut Measuring>,
    process: u32,
    versions: &[PathBuf],
    pairs: &[Sides<usize>],
) -> Result<Readings> {
    let candidate_first = order(sides.candidate, process).random();
    let visits = visits(sides.as_mut().map(|side| &mut **side), process, versions, pairs);
    visits.in_order(candidate_first).into_iter().try_for_each(Visit::measure)?;
    let reading = |&pair: &Sides<usize>| {
        let log = |(side, index): (&&mut Measuring, usize)| {
            process_log(&side.result.series[index], process)
        };
        Some((pair.candidate, ratio(sides.as_ref().zip(pair).map(log))?))
    };
    Ok(pairs.iter().filter_map(reading).collect())
}

fn ratio(logs: Sides<Option<f64>>) -> Option<f64> {
    Some(logs.candidate? - logs.baseline?)
}

fn order(case: &Measuring, process: u32) -> Rng {
    let case = &case.planned.case;
    Rng::seed_from_u64(generate::stream(case.seed, &format!("{case} round {process}")))
}

fn visits<'a, 'm>(
    sides: Sides<&'a mut Measuring<'m>>,
    process: u32,
    versions: &[PathBuf],
    pairs: &[Sides<usize>],
) -> Sides<Visit<'a, 'm>> {
    let (baseline, candidate) = pairs.iter().map(|&pair| pair.into()).unzip();
    let series = Sides { baseline, candidate };
    sides.zip(series).map(|(side, series)| Visit::new(side, process, versions, series))
}

fn at_once(visits: &mut Sides<Visit>, step: fn(&mut Visit) -> Result<bool>) -> Result<bool> {
    Ok(visits.as_mut().at_once(step).transpose()?.both())
}

/// Nothing unless every series survived.
fn take_turns(
    visits: &mut Sides<Visit>,
    mut pairs: Vec<Sides<usize>>,
    rng: &mut Rng,
) -> Result<Option<Readings>> {
    pairs.shuffle(rng);
    let mut readings = Readings::new();
    for pair in pairs {
        let Some(log_ratio) = alternate(visits, pair, rng)? else { return Ok(None) };
        readings.insert(pair.candidate, log_ratio);
    }
    Ok(Some(readings))
}

/// A turn each, which warms up; then brief ones, until their ratios agree. A shared machine's speed
/// can change by half within 10 ms, so only neighbouring turns are compared.
fn alternate(visits: &mut Sides<Visit>, pair: Sides<usize>, rng: &mut Rng) -> Result<Option<f64>> {
    let can_hurry = |(visit, index): (&Visit, usize)| {
        let is_long = !visit.is_within(index, LONG_CALL_NS as f32);
        !visit.is_first() && (is_long || has_brief_turns((visit, index)))
    };
    let hurries = visits.as_ref().zip(pair).map(can_hurry).both();
    for (visit, index) in visits.as_mut().zip(pair).in_order(rng.random()) {
        if !(if hurries { visit.glance(index)?.is_some() } else { visit.turn(index)? }) {
            return Ok(None);
        }
    }
    let opening = visits.as_ref().zip(pair).map(|(visit, index)| visit.log_time(index));
    let mut ratios = Vec::from_iter(ratio(opening));
    let (is_short, start) = (visits.as_ref().zip(pair).map(has_brief_turns).both(), Instant::now());
    while is_short && start.elapsed() < MOST_GLANCING && !agree(&ratios) {
        let mut logs = Sides::default();
        let turns = visits.as_mut().zip(pair).zip(logs.as_mut());
        for ((visit, index), log) in turns.in_order(rng.random()) {
            *log = visit.glance(index)?;
            if log.is_none() {
                return Ok(None);
            }
        }
        ratios.extend(ratio(logs));
    }
    Ok(Some(median(ratios).unwrap_or(f64::NAN)))
}

fn has_brief_turns((visit, index): (&Visit, usize)) -> bool {
    visit.is_within(index, LONGEST_GLANCE_NS) && !visit.crowds_the_cache(index)
}

fn agree(ratios: &[f64]) -> bool {
    ratios.len() >= 4 && ratios.std_dev() < PRECISION * (ratios.len() as f64).sqrt()
}
