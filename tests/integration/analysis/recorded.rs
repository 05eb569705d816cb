//! Verdicts on the core suite's samples from an NVIDIA H200, held to plain medians of them.

use breakeven::analysis::verdicts;
use breakeven::model::{CaseResult, Regime, Run, Side, Verdict, VerdictKind};
use breakeven::store::run_file;

fn recorded() -> Run {
    run_file::read(include_bytes!("../../data/core-on-h200.json.gz")).unwrap()
}

fn best_ns(case: &CaseResult, regime: Regime) -> f64 {
    let series = case.series.iter().filter(|series| series.is_ok() && series.id.regime == regime);
    let medians = series.map(|series| {
        let mut all: Vec<_> = series.blocks.iter().flat_map(|block| &block.samples_ns).collect();
        all.sort_by(|a, b| a.total_cmp(b));
        f64::from(*all[all.len() / 2])
    });
    medians.fold(f64::INFINITY, f64::min)
}

/// Each point of a verdict's sweep, with the plain speed-up there.
fn speedups(run: &Run, verdict: &Verdict, regime: Regime) -> Vec<(f64, f64)> {
    let is_in_sweep = |case: &&CaseResult| {
        case.case.bench == verdict.bench && case.sweep_params == verdict.params
    };
    let point = |case: &CaseResult| {
        let at = case.case.params[&verdict.sweep].as_number().unwrap();
        (at, best_ns(case, Regime::Host) / best_ns(case, regime))
    };
    run.cases.iter().filter(is_in_sweep).map(point).collect()
}

#[test]
fn every_claimed_win_is_in_the_samples() {
    let run = recorded();
    let all = verdicts(&run);
    assert_eq!(all.len(), 9);
    for verdict in &all {
        let (wins, regime) = (verdict.wins.unwrap(), verdict.regime.unwrap());
        for (at, speedup) in speedups(&run, verdict, regime) {
            let is_claimed = at >= wins.from && wins.to.is_none_or(|to| at <= to);
            assert!(!is_claimed || speedup > 1.1, "{} at {at}: {speedup}", verdict.bench);
        }
    }
}

#[test]
fn each_side_leads_on_its_side_of_a_crossover() {
    let run = recorded();
    let mut judged = 0;
    for verdict in verdicts(&run) {
        for crossover in &verdict.crossovers {
            assert_eq!(crossover.winner_above, Side::Gpu);
            let [low, high] = crossover.interval;
            for (at, speedup) in speedups(&run, &verdict, crossover.regime) {
                let holds = (at >= low || speedup < 1.05) && (at <= high || speedup > 0.8);
                assert!(holds, "{} at {at}: {speedup}, against {crossover:?}", verdict.bench);
                judged += 1;
            }
        }
    }
    assert!(judged > 50, "{judged}");
}

#[test]
fn a_scan_needs_resident_data_and_a_join_does_not() {
    let all = verdicts(&recorded());
    let of = |bench| all.iter().find(|verdict| verdict.bench == bench).unwrap();
    assert_eq!((of("sum").verdict, of("sum").reuse), (VerdictKind::GoIfResident, Some(5)));
    assert_eq!(of("hash_join").verdict, VerdictKind::Go);
}

#[test]
fn without_one_process_no_win_becomes_a_loss() {
    for process in 0..3 {
        let mut run = recorded();
        for series in run.cases.iter_mut().flat_map(|case| &mut case.series) {
            series.blocks.retain(|block| block.process != process);
        }
        assert!(verdicts(&run).iter().all(|verdict| verdict.verdict != VerdictKind::NoGo));
    }
}
