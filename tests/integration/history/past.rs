//! `bisect` and `backfill`, on workers whose times are the test's own.

use super::{commits, json};
use crate::comparing::rig::{Rig, SUITE, takes};
use crate::declared::peers::SHELL_PEER;

/// Thirty commits, 25% slower from the nineteenth. The 15th and 16th do not build.
fn planted() -> (Rig, Vec<String>) {
    let rig = Rig::new();
    let mut hashes = vec![rig.git(&["rev-parse", "HEAD"])];
    for at in 1..30 {
        rig.project_in("");
        rig.write("notes", &at.to_string());
        if matches!(at, 14 | 15) {
            rig.write("build.sh", "exit 1");
        }
        hashes.push(rig.commit(&takes(if at < 18 { 100 } else { 125 })));
    }
    (rig, hashes)
}

#[test]
fn backfill_resumes_and_history_names_the_commit() {
    let (rig, hashes) = planted();
    let before = rig.state();
    rig.run("backfill main --adapter none --limit 2").exits(0);
    assert_eq!(json(rig.run("history --json"))["series"][0]["points"], 2);
    let rest = rig.run("backfill main --adapter none").exits(0).complains("does not build");
    assert!(
        rest.stdout.contains("26 measured, 2 measured before, 2 stepped over"),
        "{}",
        rest.stdout
    );
    assert_eq!(commits(&json(rig.run("history --json"))["series"][0]), [&hashes[18]]);
    assert_eq!(rig.state(), before);
    rig.run("backfill main..main~3").exits(2).complains("no range");
}

#[test]
fn bisect_names_the_commit_and_steps_over_those_that_do_not_build() {
    let (rig, hashes) = planted();
    let found = rig.run("bisect main~29 main --only sum --adapter none").exits(0);
    let found = found.complains("Stepping over").stdout;
    assert!(found.contains(&format!("commit is:\n  {}", hashes[18])), "{found}");
    assert!(found.contains("25.0% slower"), "{found}");
    rig.run("bisect main~5 main --adapter none").exits(3).complains("nothing to bisect");
}

#[test]
fn with_no_recipe_each_commit_runs_the_code_that_it_declares() {
    let rig = Rig::new();
    rig.write("breakeven.toml", "suites = ['suite.toml']");
    let peer = "variants = ['mine']\npeers.mine.command = ['sh', 'peer.sh', 'sum']";
    rig.write("suite.toml", &format!("{SUITE}{peer}"));
    let hashes = ["7000", "7000", "9000", "9000"].map(|ns| {
        rig.write("peer.sh", &SHELL_PEER.replace("7000", ns));
        rig.commit(ns)
    });
    let found = rig.run("bisect main~3 main --adapter none").exits(0).stdout;
    assert!(found.contains(&format!("commit is:\n  {}", hashes[2])), "{found}");
}
