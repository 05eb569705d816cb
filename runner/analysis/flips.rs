//! What would flip a verdict, or settle an open one.

use super::contest::{Contest, challengers, opponents};
use super::curve::{Curve, Point};
use super::doubt::TIE_HALF_WIDTH;
use super::finding::{Finding, absentee, open_points};
use super::reason::{capitalized, counted, describe_absence, describe_speedup, setting};
use super::roofline::bus_nanoseconds;
use super::survey::Survey;
use crate::model::{Machine, Outcome, Regime, VerdictKind, units};

/// A bus would not become faster than this, so saying so helps no one.
const LARGEST_BUS_GAIN: f64 = 20.0;

pub fn flips(finding: &Finding, machine: &Machine) -> Vec<String> {
    let survey = finding.survey;
    let not_won: Vec<_> = (survey.curves.iter())
        .filter(|curve| !finding.is_win() || curve.regime < finding.curve.regime)
        .collect();
    let transfer = survey.curve(Regime::Transfer).filter(|_| finding.kind != VerdictKind::Go);
    let settling = not_won.iter().filter_map(|curve| settle(survey, curve));
    let mut flips: Vec<_> = settling.collect();
    flips.dedup();
    flips.extend(more_reuse(finding, machine));
    flips.extend(not_won.iter().find_map(|curve| fewer_cores(survey, curve)));
    flips.extend(transfer.and_then(|curve| faster_bus(survey, curve, machine)));
    flips.extend(faster_cpu(finding));
    flips
}

/// What the most promising open point of a regime lacks.
fn settle(survey: &Survey, curve: &Curve) -> Option<String> {
    let promise = |point: &Point| point.contest.as_ref().map_or(f64::MAX, |each| each.speedup.log);
    let open = open_points(survey).filter(|(open, _)| open.regime == curve.regime);
    let point = open.map(|(_, point)| point).max_by(|a, b| promise(a).total_cmp(&promise(b)))?;
    let place = survey.at(point.x);
    if let Some(series) = absentee(point, curve.regime) {
        let absence = describe_absence(series, &[], &place);
        return Some(format!("{absence}, and might be the fastest. Make it run, or leave it out."));
    }
    let place = capitalized(&format!("{place} {}", setting(curve.regime)));
    let speedup = point.contest.as_ref().map(|each| each.speedup).filter(|s| s.is_repeated());
    let Some(speedup) = speedup else {
        return Some(format!("{place}, fewer than 2 processes timed both sides. Allow more time."));
    };
    let advice = if speedup.half_width <= TIE_HALF_WIDTH {
        "That is a tie, which only another `margin` would break"
    } else {
        "A quieter machine or another run may settle it"
    };
    let (speedup, margin) = (describe_speedup(&speedup), units::ratio(curve.margin));
    Some(format!("{place}, {speedup} is too near the {margin} margin to call. {advice}."))
}

fn more_reuse(finding: &Finding, machine: &Machine) -> Option<String> {
    Some(format!(
        "{}, the upload and preparation are repaid after {} on the same data.",
        capitalized(&finding.survey.at(finding.point.x)),
        counted(finding.reuse(machine)?, "call"),
    ))
}

fn fewer_cores(survey: &Survey, curve: &Curve) -> Option<String> {
    let wins = curve.contested().filter_map(|(point, contest)| {
        let mut single = opponents(point.case, curve.regime);
        single.retain(|series| series.id.threads == 1);
        let alone = Contest::between(&challengers(point.case, curve.regime), &single)?;
        let flips = contest.cpu().series.id.threads > 1 && survey.is_asked(point.x);
        (flips && alone.against(curve.margin) == Outcome::Wins).then_some((point.x, alone.speedup))
    });
    let (x, speedup) = wins.max_by(|a, b| a.1.log.total_cmp(&b.1.log))?;
    Some(format!(
        "Against one CPU thread, the GPU would win {}: {} {}.",
        setting(curve.regime),
        units::ratio(speedup.value()),
        survey.at(x),
    ))
}

fn faster_bus(survey: &Survey, transfer: &Curve, machine: &Machine) -> Option<String> {
    let lost = |point: &Point| point.outcome == Outcome::Loses && survey.is_asked(point.x);
    let gains =
        transfer.contested().filter(|(point, _)| lost(point)).filter_map(|(point, each)| {
            let (total, phases) = (each.gpu().nanoseconds(), each.gpu().phases());
            let clocked: f64 =
                ["upload", "download"].iter().filter_map(|&name| phases.get(name)).sum();
            // A copy that the device makes is clocked as waiting.
            let least = bus_nanoseconds(&machine.ceilings, &point.case.cost, Regime::Transfer);
            let bus = clocked.max(least).min(total);
            let gain = bus / (each.cpu().nanoseconds() / transfer.margin - (total - bus));
            (gain > 1.0 && gain <= LARGEST_BUS_GAIN).then_some((point.x, gain))
        });
    let (x, gain) = gains.min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(format!(
        "With a bus {} as fast, the GPU would win {} {}.",
        units::ratio(gain),
        survey.at(x),
        setting(Regime::Transfer),
    ))
}

fn faster_cpu(finding: &Finding) -> Option<String> {
    let gain = units::ratio(finding.contest.speedup.value() / finding.curve.margin);
    finding.is_win().then(|| format!("A CPU side {gain} as fast would end the win."))
}
