//! Puts each sweep's verdict together.

use super::caveats::{
    far_from_ceiling, omissions, undecided_within_win, unpaid_preparation, virtual_adapter,
};
use super::crossing::crossovers;
use super::finding::Finding;
use super::flips::flips;
use super::reason::{limits, range, reason, setting};
use super::survey::{Survey, sweep_cases};
use crate::model::{AdapterClass, Machine, ParamKind, Params, Run, Verdict, VerdictKind, units};

/// One for each bench and each setting of its other axes, in the suites' order.
pub fn verdicts(run: &Run) -> Vec<Verdict> {
    let sweeps = run.benches.iter().flat_map(|bench| {
        bench.sweeps().into_iter().map(move |sweep| {
            let survey = Survey::new(bench, &sweep_cases(run, bench, &sweep.params));
            let verdict = judge(run, &survey, sweep.params);
            if survey.has_positions() {
                return verdict;
            }
            Verdict { measured: None, wins: None, best_at: None, ..verdict }
        })
    });
    sweeps.collect()
}

fn judge(run: &Run, survey: &Survey, params: Params) -> Verdict {
    let blank = blank(survey, params);
    let machine = &run.machine;
    if let Some(reason) = no_gpu(machine) {
        let flips = vec!["Run it on a machine with a GPU.".into()];
        return Verdict {
            verdict: VerdictKind::NoGpu,
            range: "no GPU".into(),
            reason,
            flips,
            ..blank
        };
    }
    if !machine.environment.optimized {
        return Verdict {
            range: "debug build".into(),
            reason:
                "This build is not optimized, which slows the CPU side far more than the GPU's."
                    .into(),
            flips: vec!["Build with `--release`.".into()],
            ..blank
        };
    }
    let mut verdict = match Finding::of(survey) {
        Some(finding) => found(run, &finding, blank),
        None => not_compared(survey, blank),
    };
    verdict.crossovers = survey.curves.iter().flat_map(crossovers).collect();
    verdict.caveats.splice(0..0, virtual_adapter(machine));
    verdict
}

fn no_gpu(machine: &Machine) -> Option<String> {
    let Some(adapter) = &machine.adapter else {
        return Some("No adapter was found, so only the CPU side ran.".into());
    };
    (adapter.class == AdapterClass::Software).then(|| {
        format!("{} is a software adapter: its timings say nothing about a GPU.", adapter.name)
    })
}

/// A verdict that claims nothing.
fn blank(survey: &Survey, params: Params) -> Verdict {
    let bench = survey.bench;
    Verdict {
        bench: bench.name().into(),
        op: bench.template.op.clone(),
        params,
        sweep: bench.sweep.clone(),
        measured: survey.measured(),
        decided_at: survey.decided_at(),
        verdict: VerdictKind::Inconclusive,
        regime: None,
        wins: None,
        best_speedup: None,
        best_interval: None,
        best_at: None,
        variant: None,
        opponent: None,
        opponent_threads: None,
        reuse: None,
        projected_win: None,
        range: String::new(),
        reason: String::new(),
        limits: None,
        flips: Vec::new(),
        caveats: omissions(survey),
        crossovers: Vec::new(),
    }
}

fn not_compared(survey: &Survey, blank: Verdict) -> Verdict {
    let asked = survey.decided_at();
    let place = asked.map(|x| format!(" at {}", units::count(x))).unwrap_or_default();
    let mut cases = survey.cases.iter().filter(|(x, _)| survey.is_asked(*x)).peekable();
    let (reason, remedy) = if cases.peek().is_none() {
        (format!("The run did not reach this bench{place}."), "Run it again, with more time.")
    } else {
        let absent = cases.flat_map(|(_, case)| &case.series).filter(|series| !series.is_ok());
        let cause = absent.filter_map(|series| series.reason.as_ref()).next();
        let cause = cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
        let reason = format!("The CPU and the GPU were not both timed{place}{cause}.");
        (reason, "It takes a variant of each side that runs.")
    };
    Verdict { range: format!("not compared{place}"), reason, flips: vec![remedy.into()], ..blank }
}

fn found(run: &Run, finding: &Finding, blank: Verdict) -> Verdict {
    let (machine, contest) = (&run.machine, finding.contest);
    let projected_win = finding.projected_win().filter(|&x| x <= 1.0 || !is_fraction(run, &blank));
    let projection = projected_win.map(|x| {
        format!(
            "If the trend holds, the GPU would win {} from about {} {}. That is a projection: \
             extend the sweep to check it.",
            setting(finding.curve.regime),
            blank.sweep,
            units::count(x),
        )
    });
    let caveats = [
        far_from_ceiling(finding, machine),
        unpaid_preparation(finding),
        undecided_within_win(finding),
    ];
    Verdict {
        verdict: finding.kind,
        regime: Some(finding.curve.regime),
        wins: finding.wins(),
        best_speedup: Some(contest.speedup.value()),
        best_interval: Some(contest.speedup.interval()),
        best_at: Some(finding.point.x),
        variant: Some(contest.gpu().series.id.variant.clone()),
        opponent: Some(contest.cpu().series.id.variant.clone()),
        opponent_threads: Some(contest.cpu().series.id.threads),
        reuse: finding.reuse(machine),
        projected_win,
        range: range(finding),
        reason: reason(finding, machine),
        limits: limits(finding, machine),
        flips: flips(finding, machine).into_iter().chain(projection).collect(),
        caveats: caveats.into_iter().flatten().chain(blank.caveats).collect(),
        ..blank
    }
}

/// Whether the sweep axis ends at 1.
fn is_fraction(run: &Run, verdict: &Verdict) -> bool {
    let mut params = run.ops.iter().filter(|op| op.name == verdict.op).flat_map(|op| &op.params);
    params.any(|param| param.name == verdict.sweep && param.kind == ParamKind::Fraction)
}
