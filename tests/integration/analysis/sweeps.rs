//! Crossovers, their refinement, and how well noisy runs agree.

use breakeven::analysis::{duel, sweep_duels};
use breakeven::model::{Outcome, Param, Regime, Side, Status, VerdictKind};

use super::{assert_near, conduct, curve, verdict, wanted_points};
use crate::made_up::MadeUp;

const SCAN_CROSSOVER: f64 = (6.18e4 - 5e3) / (0.045 - 0.001);

#[test]
fn one_crossing_is_placed_with_few_points() {
    let run = conduct(MadeUp::scan("sum"));
    let verdict = verdict(&run);
    let [crossover] = &verdict.crossovers[..] else { panic!("{verdict:#?}") };
    assert_eq!((crossover.regime, crossover.winner_above), (Regime::Resident, Side::Gpu));
    assert_near(crossover.at, SCAN_CROSSOVER, 0.03);
    assert_near(verdict.wins.unwrap().from, 1.579e6, 0.03);
    assert!(run.cases.len() <= 7 + 2);
}

#[test]
fn a_win_that_ends_has_two_crossings() {
    let verdict = verdict(&conduct(curve(|x| (x / 1e5).min(2e7 / x))));
    let [up, down] = &verdict.crossovers[..] else { panic!("{verdict:#?}") };
    assert_eq!((up.winner_above, down.winner_above), (Side::Gpu, Side::Cpu));
    assert_near(up.at, 1e5, 0.03);
    assert_near(down.at, 2e7, 0.03);
    assert_near(verdict.wins.unwrap().from, 1.2e5, 0.03);
    assert_near(verdict.wins.unwrap().to.unwrap(), 2e7 / 1.2, 0.03);
}

#[test]
fn a_win_everywhere_starts_at_the_first_point_and_crosses_nothing() {
    let run = conduct(curve(|_| 3.0));
    let verdict = verdict(&run);
    assert_eq!((verdict.range.as_str(), verdict.crossovers.len()), ("from 16Ki", 0));
    assert_eq!(run.cases.len(), 7);
}

#[test]
fn a_cliff_is_bisected() {
    let verdict = verdict(&conduct(curve(|x| if x < 3e6 { 0.8 } else { 8.0 })));
    let [low, high] = verdict.crossovers[0].interval;
    assert_near(verdict.crossovers[0].at, 3e6, 0.3);
    assert!(low <= 3e6 && 3e6 <= high, "{low} to {high}");
}

#[test]
fn noise_about_equal_times_makes_no_crossings() {
    let crossings = |seed| verdict(&conduct(curve(|_| 1.0).noise(0.05, seed))).crossovers.len();
    let counts: Vec<_> = (0..100).map(crossings).collect();
    assert!(counts.iter().sum::<usize>() <= 5, "{counts:?}");
}

#[test]
fn noisy_runs_agree_and_their_intervals_cover() {
    let mut covered = 0;
    for seed in 0..100 {
        let verdict = verdict(&conduct(MadeUp::scan("sum").noise(0.05, seed)));
        assert_eq!((verdict.verdict, verdict.crossovers.len()), (VerdictKind::GoIfResident, 1));
        let [low, high] = verdict.crossovers[0].interval;
        assert_near(verdict.crossovers[0].at, SCAN_CROSSOVER, 0.2);
        covered += usize::from(low <= SCAN_CROSSOVER && SCAN_CROSSOVER <= high);
    }
    assert!(covered >= 93, "{covered}");
}

#[test]
fn a_plateau_near_the_margin_seldom_gets_the_wrong_verdict() {
    let count = |plateau: f64, kind| {
        let run = |seed| conduct(curve(move |_| plateau).noise(0.05, seed));
        (0..100).filter(|&seed| verdict(&run(seed)).verdict == kind).count()
    };
    let lucky = count(1.2, VerdictKind::GoIfResident);
    assert!(lucky <= 12, "{lucky}");
    assert!(count(1.15, VerdictKind::GoIfResident) <= 2);
    assert_eq!(count(1.25, VerdictKind::NoGo), 0);
    assert!(count(1.35, VerdictKind::GoIfResident) >= 98);
    assert!(count(1.0, VerdictKind::NoGo) >= 95);
}

#[test]
fn fractions_and_zero_are_refined_in_kind() {
    let falling = || curve(|x| 3.0 / (1.0 + 10.0 * x)).sweep("selectivity", [0.0, 0.5, 1.0]);
    assert!(matches!(wanted_points(&falling().run())[0], Param::Float(x) if x > 0.0 && x < 0.5));
    let verdict = verdict(&conduct(falling()));
    assert_near(verdict.crossovers[0].at, 0.2, 0.1);
    assert_eq!(verdict.wins.unwrap().from, 0.0);
    assert_near(verdict.wins.unwrap().to.unwrap(), 0.15, 0.1);
}

#[test]
fn there_is_no_point_between_neighbouring_counts() {
    let run = curve(|x| x * x / 2.0).sweep("queries", [1, 2, 16]).run();
    assert_eq!(wanted_points(&run), []);
    assert_eq!(verdict(&run).range, "from 2");
}

#[test]
fn a_point_that_failed_is_not_tried_again() {
    let mut made_up = curve(|x| x / 2e6);
    let mut run = made_up.run();
    let point = wanted_points(&run).remove(0);
    let mut failed = made_up.measure(made_up.bench.template.clone().with("size", point));
    failed.series.iter_mut().for_each(|series| series.abandon(Status::Failed, "crashed"));
    run.cases.push(failed);
    assert_eq!(wanted_points(&run), []);
}

#[test]
fn a_narrow_win_without_a_winning_neighbour_does_not_count() {
    let run = curve(|x| if x == 65536.0 { 1.25 } else { 0.5 }).noise(0.0, 0).run();
    let cases: Vec<_> = run.cases.iter().collect();
    let (_, in_sweep) = sweep_duels(&run.benches[0], &cases, Regime::Resident).remove(1);
    assert_eq!(duel(cases[1], Regime::Resident, 1.2).unwrap().outcome, Outcome::Wins);
    assert_eq!(in_sweep.outcome, Outcome::Undecided);
    assert_eq!(verdict(&run).verdict, VerdictKind::Inconclusive);
}
