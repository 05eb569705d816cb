//! One case's share of a round: the two workers take turns, series by series.

use std::path::PathBuf;

use anyhow::Result;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::Sides;
use crate::data::generate::{self, Rng};
use crate::measure::case::{Measuring, Visit, forget};

/// The turns that each side gets at a series, with the longest call that gets each.
const TURNS_NS: [f32; 2] = [f32::INFINITY, 3e6];

pub fn side_by_side(
    mut sides: Sides<&mut Measuring>,
    process: u32,
    versions: &[PathBuf],
    mut pairs: Vec<Sides<usize>>,
) -> Result<()> {
    let mut rng = order(sides.candidate, process);
    loop {
        let is_ok = |(side, index): (&&mut Measuring, usize)| side.result.series[index].is_ok();
        pairs.retain(|&pair| sides.as_ref().zip(pair).map(is_ok).both());
        if pairs.is_empty() {
            return Ok(());
        }
        let mut visits = visits(sides.as_mut().map(|side| &mut **side), process, versions, &pairs);
        let lasted = at_once(&mut visits, |visit| visit.check("before sampling"))?
            && take_turns(&mut visits, pairs.clone(), &mut rng)?
            && visits.as_mut().map(Visit::profile).transpose()?.both()
            && at_once(&mut visits, |visit| visit.check("after sampling"))?;
        if lasted {
            return visits.at_once(Visit::unload).transpose().map(drop);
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
    sides: Sides<&mut Measuring>,
    process: u32,
    versions: &[PathBuf],
    pairs: &[Sides<usize>],
) -> Result<()> {
    let candidate_first = order(sides.candidate, process).random();
    let visits = visits(sides, process, versions, pairs);
    visits.in_order(candidate_first).into_iter().try_for_each(Visit::measure)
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

/// Returns whether every series survived.
fn take_turns(
    visits: &mut Sides<Visit>,
    mut pairs: Vec<Sides<usize>>,
    rng: &mut Rng,
) -> Result<bool> {
    pairs.shuffle(rng);
    for pair in pairs {
        let candidate_first = rng.random();
        for longest_ns in TURNS_NS {
            let is_short = |(visit, index): (&Visit, usize)| visit.is_within(index, longest_ns);
            if !visits.as_ref().zip(pair).map(is_short).both() {
                break;
            }
            for (visit, index) in visits.as_mut().zip(pair).in_order(candidate_first) {
                if !visit.turn(index)? {
                    return Ok(false);
                }
            }
        }
    }
    Ok(true)
}
