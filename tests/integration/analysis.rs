//! Statistics and verdicts, on made-up curves whose truth is known.

mod duels;
mod paired;
mod recorded;
mod rooflines;
mod sweeps;
mod verdicts;

use breakeven::analysis::{in_doubt, next_points, sweep_cases, verdicts};
use breakeven::model::{CaseResult, Param, Params, Regime, Run, Series, Verdict};

use crate::made_up::MadeUp;

fn verdict(run: &Run) -> Verdict {
    verdicts(run).remove(0)
}

/// A bench whose true speed-up in `resident` is the given function of the size.
fn curve(speedup: impl Fn(f64) -> f64 + 'static) -> MadeUp {
    MadeUp::new("curve").cpu("simd_mt", move |x| 1e5 * speedup(x)).gpu(
        "kernel",
        Regime::Resident,
        |_| 1e5,
    )
}

fn series_mut<'a>(case: &'a mut CaseResult, variant: &str) -> &'a mut Series {
    case.series.iter_mut().find(|series| series.id.variant == variant).unwrap()
}

fn wanted_points(run: &Run) -> Vec<Param> {
    next_points(&run.benches[0], &sweep_cases(run, &run.benches[0], &Params::new()))
}

/// Measures as a real run does: more processes while in doubt, then points between grid points.
fn conduct(mut made_up: MadeUp) -> Run {
    let mut run = made_up.run();
    run.cases.iter_mut().for_each(|case| settle(&mut made_up, case));
    for _ in 0..12 {
        let Some(point) = wanted_points(&run).into_iter().next() else { return run };
        let case = made_up.bench.template.clone().with(&made_up.bench.sweep, point);
        assert!(run.cases.iter().all(|tried| tried.case != case));
        let mut result = CaseResult { refined: true, ..made_up.measure(case) };
        settle(&mut made_up, &mut result);
        run.cases.push(result);
    }
    panic!("the refinement does not end");
}

fn settle(made_up: &mut MadeUp, case: &mut CaseResult) {
    for process in 3..8 {
        let wanted = in_doubt(case, made_up.bench.margin);
        made_up.add_process(case, process, &wanted);
    }
}

#[track_caller]
fn assert_near(value: f64, truth: f64, tolerance: f64) {
    assert!((value / truth - 1.0).abs() <= tolerance, "{value} is not near {truth}");
}

#[track_caller]
fn assert_says(sentences: &[String], words: &str) {
    assert!(sentences.iter().any(|each| each.contains(words)), "no `{words}` in {sentences:#?}");
}
