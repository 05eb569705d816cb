//! Which verdict a sweep gets, and what it says.

use breakeven::analysis::verdicts;
use breakeven::model::{AdapterClass, Peer, Regime, Run, Series, Side, Status, VerdictKind};

use super::{assert_near, assert_says, curve, series_mut, verdict};
use crate::made_up::MadeUp;

#[test]
fn a_scan_wins_when_resident_and_says_why() {
    let verdict = verdict(&MadeUp::scan("sum").noise(0.0, 0).run());
    assert_eq!(verdict.verdict, VerdictKind::GoIfResident);
    assert_eq!(
        (verdict.opponent.as_deref(), verdict.opponent_threads),
        (Some("simd_mt"), Some(16))
    );
    assert_eq!((verdict.range.as_str(), verdict.reuse), ("from 1.6M", Some(4)));
    assert_near(verdict.best_speedup.unwrap(), 23.5, 0.01);
    for words in ["0.25 FLOPs a byte", "submit floor", "89% of its memory", "`wait`", "it loses"] {
        assert!(verdict.reason.contains(words), "{}", verdict.reason);
    }
    for words in ["after 4 calls", "one CPU thread", "With a bus 5."] {
        assert_says(&verdict.flips, words);
    }
}

#[test]
fn the_hardest_regime_that_wins_names_the_verdict() {
    let judged = |times: [f64; 3]| {
        let base = MadeUp::new("filter").cpu("simd_mt", |_| 1.2e5).noise(0.0, 0);
        let regimes = Regime::GPU.into_iter().zip(times);
        verdict(
            &regimes.fold(base, |all, (regime, ns)| all.gpu("kernel", regime, move |_| ns)).run(),
        )
    };
    assert_eq!(judged([5e4, 4e4, 3e4]).verdict, VerdictKind::Go);
    assert_eq!(judged([5e5, 4e5, 3e4]).verdict, VerdictKind::GoIfChained);
    assert_eq!(judged([5e5, 4e5, 3e5]).range, "loses from 16Ki to 64Mi");
    let (conditional, open) = (judged([1e5, 4e4, 3e4]), judged([5e5, 4e5, 1e5]));
    assert_eq!(conditional.verdict, VerdictKind::GoIfResident);
    assert!(conditional.reason.contains("transfer included, it is undecided"));
    assert_eq!(open.verdict, VerdictKind::Inconclusive);
    assert_says(&open.flips, "too near the 1.2× margin");
}

#[test]
fn an_undecided_point_does_not_spoil_a_win() {
    let dip = |x| if x == f64::from(1 << 22) { 1.2 } else { 3.0 };
    let verdict = verdict(&curve(dip).noise(0.0, 0).run());
    assert_eq!((verdict.verdict, verdict.range.as_str()), (VerdictKind::GoIfResident, "from 16Ki"));
    assert_says(&verdict.caveats, "not confirmed at size 4Mi");
}

#[test]
fn reuse_counts_both_sides_preparation() {
    let mut made_up = curve(|_| 3.0).noise(0.0, 0).gpu("kernel", Regime::Transfer, |_| 22e5);
    assert_eq!(verdict(&made_up.run()).reuse, Some(11));
    let mut made_up = made_up.series("simd_mt", Side::Cpu, Regime::HostUnprepared, |_| 13e5);
    assert_eq!(verdict(&made_up.run()).reuse, Some(6));
}

#[test]
fn a_win_is_projected_only_where_the_trend_reaches_it() {
    let rising = verdict(&curve(|x| x / 2e8).run());
    assert_eq!(rising.verdict, VerdictKind::NoGo);
    assert_near(rising.projected_win.unwrap(), 2.4e8, 0.15);
    assert_says(&rising.flips, "projection");
    let made_up = MadeUp::new("sum").cpu("simd_mt", |x| x);
    let levelling = verdict(&made_up.gpu("kernel", Regime::Resident, |x| 3e7 + x).run());
    assert_eq!((levelling.verdict, levelling.projected_win), (VerdictKind::NoGo, None));
}

#[test]
fn decide_makes_the_verdict_one_points() {
    let at = |size: i32| {
        let mut made_up = MadeUp::scan("sum").noise(0.0, 0);
        made_up.bench.decide = Some(size.into());
        made_up.run()
    };
    let (small, large) = (verdict(&at(1 << 16)), verdict(&at(1 << 22)));
    assert_eq!(small.verdict, VerdictKind::NoGo);
    assert_eq!(small.range, "loses at 64Ki; wins from 1.6M");
    assert_eq!((large.verdict, large.best_at), (VerdictKind::GoIfResident, Some(4194304.0)));
    let mut unmeasured = at(1 << 22);
    unmeasured.cases.remove(4);
    assert_eq!(verdict(&unmeasured).verdict, VerdictKind::Inconclusive);
}

#[test]
fn a_single_input_gets_a_verdict_with_or_without_a_size() {
    let mut run = curve(|_| 3.0).sweep("size", [5366]).run();
    run.benches[0].axes.clear();
    assert_eq!(verdict(&run).range, "at 5366");
    run.cases[0].case.params.clear();
    let verdict = verdict(&run);
    assert_eq!((verdict.verdict, verdict.measured), (VerdictKind::GoIfResident, None));
    assert_eq!(verdict.range, "on this input");
}

#[test]
fn failures_give_neither_a_win_nor_a_loss() {
    let mut run = MadeUp::scan("sum").run();
    for case in &mut run.cases {
        series_mut(case, "simd_mt").abandon(Status::Failed, "wrong answer");
    }
    assert_eq!((verdict(&run).verdict, verdict(&run).wins), (VerdictKind::Inconclusive, None));
    assert_says(&verdict(&run).flips, "`simd_mt` failed at size 64Mi (wrong answer)");

    let mut run = curve(|_| 0.1).run();
    series_mut(&mut run.cases[6], "kernel").abandon(Status::Failed, "hung");
    assert_eq!(verdict(&run).verdict, VerdictKind::Inconclusive);
    series_mut(&mut run.cases[6], "kernel").abandon(Status::Skipped, "too large");
    assert_eq!(verdict(&run).range, "loses from 16Ki to 16Mi");
}

#[test]
fn a_skipped_cpu_variant_ends_a_win_unless_it_is_known_to_be_slower() {
    let without = |variant| {
        let mut run = MadeUp::scan("sum").noise(0.0, 0).run();
        series_mut(&mut run.cases[6], variant).abandon(Status::Skipped, "out of time");
        verdict(&run).range
    };
    assert_eq!(without("simd_1t"), "from 1.6M");
    assert_eq!(without("simd_mt"), "from 1.6M to 16Mi");
}

#[test]
fn every_sweep_gets_a_verdict_even_if_nothing_ran() {
    let mut made_up = MadeUp::scan("l2");
    made_up.bench.axes.push(("dim".into(), vec![8.into(), 16.into(), 32.into()]));
    let mut run = made_up.run();
    run.cases.truncate(14);
    let skipped = run.cases[7..].iter_mut().flat_map(|case| &mut case.series);
    skipped.for_each(|series| series.abandon(Status::Skipped, "out of memory"));
    let [timed, skipped, unreached] = &verdicts(&run)[..] else { panic!("not three verdicts") };
    assert_eq!(timed.verdict, VerdictKind::GoIfResident);
    assert!(skipped.reason.contains("out of memory") && unreached.reason.contains("did not reach"));
    assert_eq!([skipped.verdict, unreached.verdict], [VerdictKind::Inconclusive; 2]);
}

#[test]
fn nothing_is_claimed_without_a_real_gpu_and_an_optimized_build() {
    let changed = |change: fn(&mut Run)| {
        let mut run = MadeUp::scan("sum").run();
        change(&mut run);
        verdict(&run)
    };
    let absent = changed(|run| run.machine.adapter = None);
    let software =
        changed(|run| run.machine.adapter.as_mut().unwrap().class = AdapterClass::Software);
    let debug = changed(|run| run.machine.environment.optimized = false);
    assert_eq!([absent.verdict, software.verdict], [VerdictKind::NoGpu; 2]);
    assert_eq!(debug.verdict, VerdictKind::Inconclusive);
    for verdict in [absent, software, debug] {
        assert_eq!((verdict.wins, verdict.best_speedup, verdict.crossovers), (None, None, vec![]));
    }
    let hosted = changed(|run| run.machine.adapter.as_mut().unwrap().class = AdapterClass::Virtual);
    assert_eq!(hosted.verdict, VerdictKind::GoIfResident);
    assert_says(&hosted.caveats, "virtual adapter");
}

#[test]
fn a_slow_kernel_is_blamed_unless_the_op_is_scattered() {
    let made_up = MadeUp::new("sum").cpu("simd_mt", |x| 0.045 * x);
    let mut run = made_up.gpu("naive", Regime::Resident, |x| 6e4 + 0.1 * x).noise(0.0, 0).run();
    assert_says(&verdict(&run).caveats, "`naive`, so its code, not the hardware");
    run.cases.iter_mut().for_each(|case| case.cost.scattered = true);
    assert!(verdict(&run).caveats.is_empty());
}

#[test]
fn a_faster_peer_costs_the_gpu_its_win_and_an_unavailable_one_is_a_caveat() {
    let mut run = curve(|_| 3.0).cpu("duckdb", |_| 5e4).run();
    let beaten = verdict(&run);
    assert_eq!((beaten.verdict, beaten.opponent.unwrap()), (VerdictKind::NoGo, "duckdb".into()));
    for (reason, kind) in [
        ("too large".into(), VerdictKind::Inconclusive),
        (format!("{}not installed", Series::UNAVAILABLE), VerdictKind::GoIfResident),
    ] {
        for case in &mut run.cases {
            series_mut(case, "duckdb").abandon(Status::Skipped, &reason);
        }
        assert_eq!(verdict(&run).verdict, kind);
        assert_says(&verdict(&run).caveats, &reason);
    }
}

#[test]
fn a_peer_that_prepares_off_the_clock_gets_a_caveat() {
    let mut run = MadeUp::new("bfs")
        .cpu("theirs", |_| 1e6)
        .cpu("own_mt", |_| 2e6)
        .series("own_mt", Side::Cpu, Regime::HostUnprepared, |_| 3e6)
        .gpu("kernel", Regime::Transfer, |_| 1e5)
        .run();
    assert!(verdict(&run).caveats.iter().all(|it| !it.contains("preparation")));
    for result in &mut run.cases {
        let peer = Peer { command: Vec::new(), folder: ".".into() };
        result.case.peers.insert("theirs".into(), peer);
    }
    assert_says(&verdict(&run).caveats, "the peer `theirs` does not");
}
