//! One case: summaries, duels and doubt.

use breakeven::analysis::{duel, in_doubt, summarize};
use breakeven::model::{CaseResult, Outcome, Regime, Side, Status};

use super::{assert_near, curve, series_mut};
use crate::made_up::MadeUp;

fn one_case(made_up: MadeUp) -> CaseResult {
    made_up.sweep("size", [1 << 20]).run().cases.remove(0)
}

fn outcome(case: &CaseResult) -> Outcome {
    duel(case, Regime::Resident, 1.2).unwrap().outcome
}

#[test]
fn a_summary_ignores_outliers_and_its_phases_add_up() {
    let mut case = one_case(curve(|_| 2.0));
    let series = series_mut(&mut case, "kernel");
    let mut disturbed = series.blocks[0].clone();
    disturbed.samples_ns = vec![9e6, 0.0, f32::NAN];
    series.blocks.push(disturbed);
    let summary = summarize(series).unwrap();
    assert_near(summary.median_ns, 1e5, 0.02);
    assert_near(summary.interval_ns[1], 1e5, 0.08);
    assert_near(summary.phases_ns.values().sum(), summary.median_ns, 1e-9);
    assert_eq!((summary.processes, summary.samples), (3, 19));
    series.abandon(Status::Failed, "wrong answer");
    assert_eq!(summarize(series), None);
}

#[test]
fn intervals_cover_the_truth() {
    let covers = |[low, high]: [f64; 2], truth| usize::from(low <= truth && truth <= high);
    let (mut times, mut speedups) = (0, 0);
    for seed in 0..1000 {
        let case = one_case(curve(|_| 2.0).noise(0.05, seed));
        times += covers(summarize(&case.series[1]).unwrap().interval_ns, 1e5);
        speedups += covers(duel(&case, Regime::Resident, 1.2).unwrap().interval, 2.0);
    }
    assert!((935..=990).contains(&times) && (935..=990).contains(&speedups), "{times} {speedups}");
}

#[test]
fn tied_variants_give_no_winners_curse() {
    let (mut bias, mut naive_bias, mut false_wins) = (0.0, 0.0, 0);
    for seed in 0..1000 {
        let tied = (0..5).fold(curve(|_| 1.2), |made_up, twin| {
            made_up.gpu(&format!("twin{twin}"), Regime::Resident, |_| 1e5)
        });
        let case = one_case(tied.noise(0.07, seed));
        let duel = duel(&case, Regime::Resident, 1.2).unwrap();
        let medians: Vec<_> = case.series.iter().map(|s| summarize(s).unwrap().median_ns).collect();
        let fastest = medians[1..].iter().copied().fold(f64::MAX, f64::min);
        bias += (duel.speedup / 1.2).ln() / 1000.0;
        naive_bias += (medians[0] / fastest / 1.2).ln() / 1000.0;
        false_wins += usize::from(duel.outcome == Outcome::Wins);
    }
    assert!(bias.abs() < 0.01 && naive_bias > 0.04, "{bias} against {naive_bias}");
    assert!(false_wins <= 50, "{false_wins}");
}

#[test]
fn values_that_agree_exactly_still_have_an_interval() {
    assert_eq!(outcome(&one_case(curve(|_| 1.21).noise(0.0, 0))), Outcome::Undecided);
    assert_eq!(outcome(&one_case(curve(|_| 1.25).noise(0.0, 0))), Outcome::Wins);
}

#[test]
fn one_process_decides_nothing() {
    let mut case = one_case(curve(|_| 50.0));
    case.series.iter_mut().for_each(|series| series.blocks.retain(|block| block.process == 0));
    assert_eq!(outcome(&case), Outcome::Undecided);
    assert_eq!(in_doubt(&case, 1.2).len(), 2);
}

#[test]
fn each_regime_meets_its_own_opponent() {
    let case = one_case(
        MadeUp::new("l2")
            .cpu("plain_mt", |_| 4e5)
            .cpu("packed_mt", |_| 2e5)
            .series("packed_mt", Side::Cpu, Regime::HostUnprepared, |_| 9e5)
            .gpu("kernel", Regime::Transfer, |_| 1e5)
            .gpu("kernel", Regime::Resident, |_| 1e5),
    );
    let [transfer, resident, chained] = Regime::GPU.map(|regime| duel(&case, regime, 1.2));
    assert_eq!(transfer.unwrap().cpu.to_string(), "plain_mt (host)");
    assert_eq!(resident.unwrap().cpu.to_string(), "packed_mt (host)");
    assert_eq!(chained, None);
}

#[test]
fn a_side_is_not_beaten_while_a_variant_of_it_is_absent() {
    let without = |speedup: f64, variant, status| {
        let spares =
            curve(move |_| speedup).cpu("cpu", |_| 1e9).gpu("gpu", Regime::Resident, |_| 1e9);
        let mut case = one_case(spares);
        series_mut(&mut case, variant).abandon(status, "gone");
        assert_eq!(in_doubt(&case, 1.2), []);
        outcome(&case)
    };
    assert_eq!(without(5.0, "cpu", Status::Failed), Outcome::Undecided);
    assert_eq!(without(5.0, "cpu", Status::Skipped), Outcome::Undecided);
    assert_eq!(without(5.0, "gpu", Status::Failed), Outcome::Wins);
    assert_eq!(without(0.2, "gpu", Status::Failed), Outcome::Undecided);
    assert_eq!(without(0.2, "gpu", Status::Skipped), Outcome::Loses);
    assert_eq!(without(0.2, "cpu", Status::Failed), Outcome::Loses);
}

#[test]
fn only_the_contenders_of_a_regime_that_matters_are_in_doubt() {
    let doubted = |transfer_ns: f64| {
        let made_up = curve(|_| 1.2).cpu("close_mt", |_| 1.25e5).cpu("slow_1t", |_| 9e5).gpu(
            "kernel",
            Regime::Transfer,
            move |_| transfer_ns,
        );
        let ids = in_doubt(&one_case(made_up.noise(0.0, 0)), 1.2);
        ids.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!(doubted(1e6), ["close_mt (host)", "kernel (resident)", "simd_mt (host)"]);
    assert!(doubted(1e4).is_empty());
}
