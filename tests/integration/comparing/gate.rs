//! Outcomes and exit codes.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use breakeven::model::{Change, Regime, Side};
use rustix::process::{Pid, Signal, kill_process};

use super::rig::{PROGRAM, Rig, SUITE, takes};
use crate::faults::eventually;
use crate::project::Finished;

const WRONG: &str = r#"s/{"ok":{"answer".*/{"error":"wrong answer"}/;"#;
const SKIPS: &str = r#"s/"skip":null/"skip":"too large"/;"#;

fn outcomes(rig: &Rig) -> Vec<(String, Change)> {
    let changes = rig.comparison().changes.into_iter();
    changes.map(|change| (change.series.variant, change.outcome)).collect()
}

#[test]
fn a_slow_down_exits_1_and_the_candidates_times_are_a_run() {
    let rig = Rig::new();
    rig.commit(&takes(200));
    rig.compare("").exits(1);
    rig.assert_ratio(2.0);
    let change = rig.change();
    assert_eq!((change.outcome, change.phase.as_deref()), (Change::Regressed, Some("compute")));
    assert_eq!(change.baseline_ns.map(f64::round), Some(100e6));
    let result = &rig.json()["results"][0];
    assert_eq!(result["median_ns"].as_f64().map(f64::round), Some(200e6));
    assert_eq!(result["processes"], change.rounds);
    assert_eq!((rig.builds(), rig.json()["verdicts"].as_array().unwrap().len()), (2, 1));
    assert_eq!(fs::read_dir(rig.outside("tmp")).unwrap().count(), 0);
}

#[test]
fn no_change_and_a_speed_up_exit_0() {
    let rig = Rig::new();
    rig.commit(&takes(101));
    rig.compare("--strict").exits(0);
    assert_eq!((rig.change().outcome, rig.change().rounds), (Change::Unchanged, 4));
    rig.commit(&takes(50));
    rig.compare("--strict").exits(0);
    assert_eq!(rig.change().outcome, Change::Improved);
}

#[test]
fn only_the_series_that_moved_is_named_with_its_phase() {
    let rig = Rig::new();
    let slower_upload = r#"/"upload"/s/"phases_ns":{[^}]*}/"phases_ns":{"upload":9,"wait":1}/;"#;
    let even = slower_upload.replace('9', "1");
    rig.commit(&format!("{}{even}", takes(100)));
    rig.commit(&format!(r#"{}{slower_upload}/"upload"/{}"#, takes(100), takes(500)));
    rig.run("compare --set variants=simd,workgroup").exits(1);
    for change in rig.comparison().changes {
        let expected = match change.series.regime {
            Regime::Transfer => (Change::Regressed, Some("upload")),
            _ => (Change::Unchanged, None),
        };
        assert_eq!((change.outcome, change.phase.as_deref()), expected, "{change:?}");
    }
    assert!(rig.comparison().changes.iter().any(|change| change.series.side == Side::Cpu));
}

#[test]
fn a_small_cpu_change_must_show_in_a_second_layout() {
    let rig = Rig::new();
    rig.commit(&takes(110));
    rig.compare("").exits(1);
    assert_eq!(rig.builds(), 4);

    let in_second = format!("[ -z \"$RUSTC_WORKSPACE_WRAPPER\" ] || echo '{}' >code", takes(100));
    rig.write("layout", &in_second);
    rig.compare("--baseline HEAD~").exits(0);
    assert!(rig.change().reason.unwrap().contains("not in a second"));
    assert_eq!(rig.change().candidate_ns.map(f64::round), Some(110e6));
}

#[test]
fn a_wrong_answer_or_a_new_skip_fails_and_its_repair_does_not() {
    for (fault, cause) in [(WRONG, "wrong answer"), (SKIPS, "too large")] {
        let rig = Rig::new();
        rig.write("suite.toml", &format!("{SUITE}gate = false"));
        rig.commit(&format!("{}{fault}", takes(100)));
        rig.compare("").exits(3);
        let change = rig.change();
        assert_eq!((change.outcome, change.candidate_ns), (Change::Failed, None));
        assert!(change.reason.unwrap().contains(cause));

        rig.commit(&takes(100));
        rig.compare("").exits(3).complains("nothing to compare");
        assert_eq!(rig.change().outcome, Change::Added);
        assert_eq!(rig.comparison().notices.len(), usize::from(fault == WRONG));
    }
}

#[test]
fn a_fault_after_sampling_costs_only_its_own_series() {
    let rig = Rig::new();
    let outside = Path::new(PROGRAM).with_file_name("examples/outside");
    rig.write("program", outside.to_str().unwrap());
    rig.commit(&takes(100));
    rig.commit(&takes(100));
    rig.compare("--set size=300000 --set variants=simd,tires,aborts").exits(3);
    let expected = [Change::Unchanged, Change::Failed, Change::Failed];
    assert_eq!(outcomes(&rig).into_iter().map(|it| it.1).collect::<Vec<_>>(), expected);
}

#[test]
fn a_worker_that_prints_rubbish_or_falls_silent_fails_with_the_cause() {
    let rig = Rig::new();
    rig.program("old", &takes(100));
    for (code, cause) in [
        ("s/.*samples_ns.*/Segmentation fault/;", "makes no sense: Segmentation fault"),
        (r#"s/"samples_ns":[^]]*]/"samples_ns":"soon"/;"#, "makes no sense"),
        ("/samples_ns/d;", "hung"),
    ] {
        rig.program("new", code);
        rig.compare("--baseline-bin old --candidate-bin new --set timeout=3s").exits(3);
        let change = rig.change();
        assert!(change.reason.as_ref().unwrap().contains(cause), "{change:?}");
    }
}

#[test]
fn variants_and_ops_come_and_go() {
    let rig = Rig::new();
    let outside = Path::new(PROGRAM).with_file_name("examples/outside");
    rig.write("program", outside.to_str().unwrap());
    let more = "[[bench]]\nop = 'double'\nsize = '64Ki'\nthreads = 1";
    rig.write("suite.toml", &format!("{SUITE}{more}"));
    rig.commit(&takes(100));
    rig.compare("").exits(0);
    for change in rig.comparison().changes {
        let is_old = change.bench == "sum" && change.series.variant == "simd_1t";
        assert_eq!(change.outcome, if is_old { Change::Unchanged } else { Change::Added });
        assert!(change.candidate_ns.is_some());
        let is_refused = change.reason.is_some_and(|reason| reason.contains("cannot run it"));
        assert_eq!(is_refused, change.bench == "double");
    }

    rig.write("program", PROGRAM);
    rig.write("suite.toml", SUITE);
    rig.compare("").exits(0);
    assert!(outcomes(&rig).contains(&("chatty_1t".into(), Change::Removed)));
    assert_eq!(rig.comparison().notices, ["Bench \"double\" was removed."]);
}

#[test]
fn a_loosened_gate_lets_a_slow_down_pass_but_is_listed() {
    let rig = Rig::new();
    rig.write(
        "suite.toml",
        &format!("{}gate = false\nthreshold = '7%'", SUITE.replace("64", "32")),
    );
    rig.commit(&takes(200));
    rig.compare("./suite.toml").exits(0);
    assert_eq!((rig.change().outcome, rig.change().gated), (Change::Regressed, false));
    let edits = [
        "is no longer gated",
        "had its threshold raised from 3% to 7%",
        "no longer measures size=64Ki",
    ];
    assert_eq!(rig.comparison().notices, edits.map(|edit| format!("Bench \"sum\" {edit}.")));
}

#[test]
fn cases_too_large_for_two_workers_are_still_compared() {
    let rig = Rig::new();
    let huge = r#"/"complete_params"/s/"memory_bytes":[0-9]*/"memory_bytes":1000000000000000/;"#;
    rig.commit(&format!("{}{huge}", takes(200)));
    rig.compare("").exits(1);
    rig.assert_ratio(2.0);
}

#[test]
fn a_worker_that_the_build_did_not_compile_is_refused() {
    let rig = Rig::new();
    rig.commit(&format!(r#"{}s/"stamp":null/"stamp":"stale"/;"#, takes(100)));
    rig.compare("").exits(3).complains("not compiled from the sources");
}

#[test]
fn a_time_limit_that_settles_nothing_exits_3() {
    let rig = Rig::new();
    rig.commit(&takes(200));
    rig.compare("--time-limit 1ms").exits(3).complains("--time-limit");
    assert_eq!(rig.change().outcome, Change::Inconclusive);
    assert_eq!(rig.json()["run"]["complete"], false);
}

#[test]
fn strict_exits_4_for_a_series_too_noisy_to_settle() {
    let rig = Rig::new();
    rig.program("old", &takes(100));
    // Its processes take 10, 100 and 1000 ms in turn.
    let in_turn = "'$(echo >>starts; echo $((7 + $(wc -l <starts) % 3)))'";
    rig.program("new", &takes(1).replace("e6", &format!("e{in_turn}")));
    rig.compare("--baseline-bin old --candidate-bin new --set size=1Ki --strict").exits(4);
    assert_eq!((rig.change().outcome, rig.stored().info.complete), (Change::Inconclusive, true));
}

#[test]
fn a_signal_keeps_the_rounds_so_far_and_the_checkout() {
    for signal in [Signal::INT, Signal::KILL] {
        let rig = Rig::new();
        rig.commit(&takes(110));
        // The first layout's rounds are over when this build starts.
        let stall = r#"[ -z "$RUSTC_WORKSPACE_WRAPPER" ] || { touch target/stalled; sleep 60; }"#;
        rig.write("layout", stall);
        let before = rig.state();
        let mut command = rig.command("compare --adapter none --baseline HEAD~");
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        eventually(|| rig.root.join(".breakeven/build/target/stalled").exists());
        kill_process(Pid::from_child(&child), signal).unwrap();
        let finished = Finished::from(child.wait_with_output().unwrap());
        assert_eq!(finished.code, (signal == Signal::INT).then_some(130));

        eventually(|| fs::read_dir(rig.outside("tmp")).unwrap().count() == 0);
        assert_eq!(
            (rig.change().outcome, rig.stored().info.complete),
            (Change::Inconclusive, false)
        );
        rig.assert_ratio(1.1);
        assert_eq!(rig.state(), before);
    }
}

#[test]
fn ready_programs_need_no_repository() {
    let rig = Rig::new();
    rig.program("old", &takes(100));
    rig.program("new", &takes(110));
    fs::remove_dir_all(rig.root.join(".git")).unwrap();
    rig.compare("--baseline-bin old --candidate-bin new").exits(1);
    assert!(rig.comparison().label.starts_with("old ("));
    rig.compare("--self-test --candidate-bin new").exits(0);
    assert!(rig.comparison().self_test && rig.change().detectable.is_some());
    assert_eq!(rig.builds(), 0);

    rig.compare("--baseline-bin gone").exits(2).complains("--baseline-bin gone");
    rig.compare("--baseline-bin suite.toml").exits(2).complains("no working worker");
    rig.compare("").exits(2).complains("needs a git checkout");
}

#[test]
fn a_series_is_gated_only_with_its_recall_and_may_not_lose_that() {
    let finds = |recall| format!(r#"s/"metrics":{{}}/"metrics":{{"recall":{recall}}}/;"#);
    let rig = Rig::new();
    rig.commit(&(takes(50) + &finds(0.9)));
    rig.compare("").exits(3);
    assert_eq!(rig.change().reason.as_deref(), Some("its recall fell from 1.000 to 0.900"));
    rig.commit(&(takes(200) + &finds(0.9)));
    rig.compare("").exits(3).complains("nothing to compare");
    assert!(outcomes(&rig).is_empty());
}
