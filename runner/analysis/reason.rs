//! A verdict's range and reason, in words.

use super::estimate::Estimate;
use super::finding::{Finding, open_points};
use super::roofline::{Ceiling, Roofline, roofline};
use super::summary::Timed;
use super::survey::Survey;
use crate::model::{Checked, Machine, Regime, Series, Side, Span, Status, VerdictKind, units};

/// A share of a ceiling that noise does not explain.
const PLAINLY_ABOVE: f64 = 1.1;

pub fn range(finding: &Finding) -> String {
    let survey = finding.survey;
    let spans = finding.spans();
    let compared = || finding.curve.contested().map(|(point, _)| point.x);
    let here = finding.point.x;
    let stretch = match (survey.decided_at(), compared().next(), compared().next_back()) {
        _ if !survey.has_positions() => "on this input".into(),
        (None, Some(first), Some(last)) => {
            describe_span(survey, &Span { from: first, to: Some(last) })
        }
        _ => format!("at {}", units::count(here)),
    };
    let outcome = match finding.kind {
        _ if finding.is_win() && compared().count() == 1 => return stretch,
        _ if finding.is_win() => return describe_spans(survey, &spans),
        VerdictKind::NoGo => format!("loses {stretch}"),
        _ if survey.decided_at().is_some() || compared().count() == 1 => {
            format!("undecided {stretch}")
        }
        _ => format!("no clear win {stretch}"),
    };
    if spans.is_empty() {
        outcome
    } else {
        format!("{outcome}; wins {}", describe_spans(survey, &spans))
    }
}

fn describe_spans(survey: &Survey, spans: &[Span]) -> String {
    spans.iter().map(|span| describe_span(survey, span)).collect::<Vec<_>>().join(", and ")
}

fn describe_span(survey: &Survey, span: &Span) -> String {
    let is_given = |x| survey.cases.iter().any(|&(at, case)| at == x && !case.refined);
    let label = |x| if is_given(x) { units::count(x) } else { units::estimate(x) };
    let from = label(span.from);
    match span.to {
        None => format!("from {from}"),
        Some(to) if label(to) == from => format!("at {from}"),
        Some(to) => format!("from {from} to {}", label(to)),
    }
}

pub fn reason(finding: &Finding, machine: &Machine) -> String {
    let place = |timed: &Timed| roofline(machine, finding.point.case, timed.series);
    let (gpu, cpu) = (place(finding.contest.gpu()), place(finding.contest.cpu()));
    let mut sentences = vec![score(finding)];
    sentences.extend([recalls(finding), crowds(finding)].into_iter().flatten());
    sentences.extend(gpu.or(cpu).and_then(|place| character(&place)));
    sentences.extend(limits(finding, machine));
    sentences.extend(dominant_phase(finding.contest.gpu()));
    sentences
        .extend([storage(finding), harder_regime(finding), split(finding)].into_iter().flatten());
    sentences.join(" ")
}

/// The ceiling that binds each side, and the share of it reached.
pub fn limits(finding: &Finding, machine: &Machine) -> Option<String> {
    let sides = [("GPU", finding.contest.gpu()), ("CPU", finding.contest.cpu())];
    let sentences = sides.into_iter().filter_map(|(side, timed)| {
        Some(limit(side, &roofline(machine, finding.point.case, timed.series)?))
    });
    sentences.reduce(|gpu, cpu| format!("{gpu} {cpu}"))
}

/// Who met whom, and how it ended.
fn score(finding: &Finding) -> String {
    let (gpu, cpu) = (finding.contest.gpu(), finding.contest.cpu());
    let setting =
        format!("{} {}", finding.survey.at(finding.point.x), setting(finding.curve.regime));
    let result = format!(
        "the GPU's `{}` takes {} against {} for `{}` on {}: a speed-up of {}",
        gpu.series.id.variant,
        units::nanoseconds(gpu.nanoseconds()),
        units::nanoseconds(cpu.nanoseconds()),
        cpu.series.id.variant,
        counted(cpu.series.id.threads as u64, "thread"),
        describe_speedup(&finding.contest.speedup),
    );
    if finding.is_win() {
        return format!("{}, {result}.", capitalized(&setting));
    }
    let margin = units::ratio(finding.curve.margin);
    format!("At best, {setting}, {result}, where a win needs {margin}.")
}

fn recalls(finding: &Finding) -> Option<String> {
    let both = [finding.contest.gpu(), finding.contest.cpu()].map(|timed| timed.series.recall());
    let [gpu, cpu] = both.map(|recall| recall.unwrap_or(1.0));
    both.iter().any(Option::is_some).then(|| format!("Their recalls are {gpu:.3} and {cpu:.3}."))
}

fn crowds(finding: &Finding) -> Option<String> {
    let [gpu, cpu] = [finding.contest.gpu(), finding.contest.cpu()].map(|timed| {
        let (rate, p99) =
            (units::estimate(1e9 / timed.nanoseconds()), timed.series.crowded_p99_ns()?);
        Some(format!("{rate} calls a second with a p99 of {}", units::nanoseconds(p99)))
    });
    Some(format!(
        "For {} callers that is {}, against {}.",
        finding.point.case.case.callers(),
        gpu?,
        cpu?
    ))
}

/// What binds an op that streams files.
fn storage(finding: &Finding) -> Option<String> {
    let (gpu, bytes) = (finding.contest.gpu(), finding.point.case.cost.file_bytes);
    let phases = (bytes > 0).then(|| gpu.phases())?;
    let share = |names: &[&str]| {
        percent(names.iter().filter_map(|&it| phases.get(it)).sum::<f64>() / gpu.nanoseconds())
    };
    Some(format!(
        "It streams {}, and waits {} of its time for the disk, {} for the bus and {} for kernels.",
        units::bytes_per_second(bytes as f64 / gpu.nanoseconds() * 1e9),
        share(&["read", "write"]),
        share(&["upload", "download"]),
        share(&["encode", "wait"]),
    ))
}

/// What both sides achieve together.
fn split(finding: &Finding) -> Option<String> {
    let mut all = finding.point.case.series.iter();
    let series =
        all.find(|it| it.id.side == Side::Hybrid && it.id.regime == finding.curve.regime)?;
    let (time, share) =
        (Timed::of(series)?.nanoseconds(), series.checked.metrics.get(Checked::GPU_SHARE)?);
    let alone = finding.contest.gpu().nanoseconds().min(finding.contest.cpu().nanoseconds());
    Some(format!(
        "With {} of the rows on the GPU, `{}` takes {}: a speed-up of {} over the faster side.",
        percent(*share),
        series.id.variant,
        units::nanoseconds(time),
        units::ratio(alone / time),
    ))
}

pub fn setting(regime: Regime) -> &'static str {
    match regime {
        Regime::Transfer => "with the transfer included",
        Regime::Chained => "with the result left on the device",
        _ => "with the data resident",
    }
}

fn character(place: &Roofline) -> Option<String> {
    let intensity = units::significant(place.flops_per_byte);
    match (place.flops_per_byte > 0.0, place.scattered) {
        (true, false) => Some(format!("The op does {intensity} FLOPs a byte.")),
        (true, true) => Some(format!(
            "The op does {intensity} FLOPs a byte at scattered addresses, so it cannot stream."
        )),
        (false, true) => Some("The op uses scattered addresses, so it cannot stream.".into()),
        (false, false) => None,
    }
}

fn limit(side: &str, place: &Roofline) -> String {
    let height = match place.ceiling {
        Ceiling::SubmitFloor => {
            let (floor, share) = (units::nanoseconds(place.limit), percent(place.share.min(1.0)));
            return format!("The {floor} submit floor is {share} of the {side}'s time.");
        }
        Ceiling::Arithmetic => units::flops(place.limit),
        Ceiling::Bus | Ceiling::Memory => units::bytes_per_second(place.limit),
    };
    let from_cache = place.in_cache && place.ceiling == Ceiling::Memory;
    let note = if from_cache { ", on data that fits its cache" } else { "" };
    let ceiling = format!("its {} ceiling ({height})", place.ceiling);
    if place.share <= PLAINLY_ABOVE {
        return format!("The {side} reaches {} of {ceiling}{note}.", percent(place.share.min(1.0)));
    }
    let cause = match place.ceiling {
        _ if from_cache => "its data fits its cache",
        Ceiling::Memory => "a cache may serve it, or it may skip some of the data",
        _ => "the ceiling was measured low, or it skips some of the work",
    };
    format!("The {side} runs at {} {ceiling}: {cause}.", units::ratio(place.share))
}

fn dominant_phase(gpu: &Timed) -> Option<String> {
    let (phase, ns) = gpu.phases().into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(format!("The GPU's longest phase is `{phase}`, at {}.", percent(ns / gpu.nanoseconds())))
}

/// Why a conditional win has its condition.
fn harder_regime(finding: &Finding) -> Option<String> {
    let survey = finding.survey;
    let harder = survey.curves.iter().rfind(|curve| curve.regime < finding.curve.regime);
    let curve = harder.filter(|_| finding.is_win())?;
    let is_open = open_points(survey).any(|(open, _)| open.regime == curve.regime);
    let setting = capitalized(setting(curve.regime));
    Some(match Finding::best(survey, [curve], |_| true) {
        None => format!("{setting}, it was not compared."),
        Some(best) => {
            let outcome = if is_open { "is undecided" } else { "loses" };
            let speedup = describe_speedup(&best.contest.speedup);
            format!("{setting}, it {outcome}: {speedup} at best.")
        }
    })
}

/// `8.1× (7.9 to 8.3)`.
pub fn describe_speedup(speedup: &Estimate) -> String {
    let [low, high] = speedup.interval().map(units::significant);
    format!("{} ({low} to {high})", units::ratio(speedup.value()))
}

/// `` `tiled` failed at size 4Mi (wrong answer) ``. The others shared the first one's fate.
pub fn describe_absence(series: &Series, others: &[&Series], place: &str) -> String {
    let fate = match (series.status, others.is_empty()) {
        (Status::Failed, _) => "failed",
        (Status::Skipped, true) => "was skipped",
        (Status::Skipped, false) => "were skipped",
        (Status::Ok, _) => "had no time",
    };
    let cause = series.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    let others: String = others.iter().map(|other| format!(", `{}`", other.id.variant)).collect();
    format!("`{}`{others} {fate} {place}{cause}", series.id.variant)
}

pub fn percent(share: f64) -> String {
    if share < 0.01 { "under 1%".into() } else { format!("{:.0}%", share * 100.0) }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
