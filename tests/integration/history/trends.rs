//! `breakeven history`, on made-up runs of a real repository's commits.

use std::fs;

use breakeven::model::Run;

use super::{commits, csv, json, made_up, store};
use crate::baseline::scratch::Scratch;
use crate::comparing::rig::Rig;
use crate::project::Project;

fn repository(commits: usize) -> (Rig, Vec<String>) {
    let rig = Rig(Scratch::empty());
    rig.write(".gitignore", ".breakeven\nreports\n");
    let hashes = (0..commits).map(|number| rig.commit(&format!("<b>{number}"))).collect();
    (rig, hashes)
}

/// A run of each commit, 30% slower from the sixth.
fn slowing(hashes: &[String]) -> Vec<Run> {
    let time = |at| if at < 5 { 100.0 } else { 130.0 };
    hashes.iter().enumerate().map(|(at, hash)| made_up(at, hash, "scan", time(at))).collect()
}

#[test]
fn commits_give_the_order_and_other_runs_stay_off_the_trend() {
    let (rig, hashes) = repository(10);
    rig.git(&["switch", "--create", "work"]);
    let on_branch = rig.commit("merged later");
    rig.git(&["switch", "main"]);
    rig.git(&["merge", "--no-ff", "work", "--message", "Merge"]);
    let mut runs = slowing(&hashes);
    runs.reverse();
    runs.iter_mut().for_each(|run| run.info.started = "2026-01-01T00:00:00Z".into());
    let mut dirty = made_up(20, &hashes[9], "scan", 900.0);
    dirty.info.dirty = true;
    let orphan = made_up(22, &"a".repeat(40), "scan", 900.0);
    store(
        &rig.root,
        runs.into_iter().chain([dirty, made_up(21, &on_branch, "scan", 900.0), orphan]),
    );

    let series = &json(rig.run("history --json"))["series"][0];
    assert_eq!((commits(series), series["points"].as_u64()), (vec![&*hashes[5]], Some(10)));
    assert!((series["changes"][0]["ratio"].as_f64().unwrap() - 1.3).abs() < 0.02);
    assert_eq!(json(rig.run("history --json --branch work"))["series"][0]["points"], 11);
    rig.run("history --branch nonesuch").exits(2);
    rig.run("history --only nonesuch").exits(2);
}

#[test]
fn changes_at_one_commit_are_one_finding_with_its_range_and_surroundings() {
    let (rig, hashes) = repository(20);
    rig.git(&["remote", "add", "origin", "https://me:secret@example.com/us/engine.git"]);
    let measured: Vec<_> = hashes.iter().step_by(2).cloned().collect();
    for (bench, id) in [("scan", "a"), ("<i>probe", "b")] {
        let run = |(at, hash): (usize, &String)| {
            let mut run = made_up(at, hash, bench, if at < 5 { 100.0 } else { 130.0 });
            run.info.id.push_str(id);
            run.info.commit.as_mut().unwrap().subject = "<script>".into();
            run.machine.environment.os = if at < 5 { "Old OS" } else { "New OS" }.into();
            run
        };
        store(&rig.root, measured.iter().enumerate().map(run));
    }
    let findings = &json(rig.run("history --json"))["findings"];
    let link = format!("https://example.com/us/engine/compare/{}...{}", hashes[8], hashes[10]);
    assert_eq!((findings.as_array().unwrap().len(), &findings[0]["link"]), (1, &link.into()));
    assert_eq!(findings[0]["series"].as_array().unwrap().len(), 2);
    let text = rig.run("history").exits(0).stdout;
    let bisect = format!("breakeven bisect {:.10} {:.10} --only", hashes[8], hashes[10]);
    assert!(text.contains(&bisect) && text.contains("OS changed from Old OS to New OS"), "{text}");

    rig.run("report").exits(0);
    let page = |name: &str| fs::read_to_string(rig.root.join("reports/latest").join(name)).unwrap();
    assert!(page("index.html").contains("history.html"));
    let page = page("history.html");
    assert_eq!(page.matches("<svg").count(), 2);
    assert!(["<script>", "<i>", "secret"].iter().all(|text| !page.contains(text)));
}

#[test]
fn a_slow_down_fails_the_check_until_it_is_accepted_and_the_next_fails_again() {
    let (rig, hashes) = repository(10);
    store(&rig.root, slowing(&hashes));
    rig.run("history --check").exits(1);
    rig.run("history --accept safer").exits(0);
    rig.run("history --check").exits(0);
    rig.run("history --accept again").exits(2);

    let later = (10..15).map(|at| made_up(at, &rig.commit("later"), "scan", 150.0));
    store(&rig.root, later);
    rig.run("history --check").exits(1);
    let changes = &json(rig.run("history --json"))["series"][0]["changes"];
    assert_eq!([&changes[0]["reason"], &changes[1]["status"]], ["safer", "regressed"]);

    store(&rig.root, (15..20).map(|at| made_up(at, &rig.commit("mended"), "scan", 130.0)));
    rig.run("history --check").exits(0);
}

#[test]
fn an_acceptance_covers_only_what_came_with_it() {
    for (committed_with, code) in [(5, 0), (2, 1)] {
        let (rig, mut hashes) = repository(1);
        for at in 1..10 {
            if at == committed_with {
                let entry = "series = [{ bench = 'scan', slower = '35%' }]";
                let head = format!("reason = 'r'\nid = 'one'\nbaseline = '{}'", hashes[0]);
                rig.write("breakeven-accepted.toml", &format!("[[accepted]]\n{head}\n{entry}"));
            }
            hashes.push(rig.commit("next"));
        }
        store(&rig.root, slowing(&hashes));
        rig.run("history --check").exits(code);
    }
}

#[test]
fn a_bench_s_gate_and_threshold_hold_for_its_history() {
    let edits: [fn(&mut Run); 2] =
        [|run| run.benches[0].gate = false, |run| run.benches[0].threshold = 0.5];
    for edit in edits {
        let project = Project::new();
        let mut runs = slowing(&Vec::from_iter((0..10).map(|at| format!("c{at}"))));
        edit(&mut runs[9]);
        store(&project.path(""), runs);
        assert_eq!(commits(&json(project.run("history --check --json"))["series"][0]), ["c5"]);
    }
}

#[test]
fn a_renamed_bench_goes_on_and_another_workload_or_machine_starts_anew() {
    let project = Project::new();
    let run = |at: usize| {
        let (name, formerly) = match at {
            ..3 => ("first", None),
            3..5 => ("second", Some("first".into())),
            _ => ("third", Some("second".into())),
        };
        let mut run = made_up(at, &format!("c{at}"), name, if at < 5 { 100.0 } else { 130.0 });
        run.benches[0].formerly = formerly;
        run
    };
    let (mut reseeded, mut elsewhere) = (run(10), run(11));
    reseeded.cases[0].case.seed = 2;
    elsewhere.machine.id = "other".into();
    let reused = made_up(12, "c12", "first", 1.0);
    store(&project.path(""), (0..10).map(run).chain([reseeded, elsewhere, reused]));

    let history = json(project.run("history --json"));
    let all = history["series"].as_array().unwrap();
    let lengths =
        all.iter().map(|it| (it["bench"].as_str().unwrap(), it["points"].as_u64().unwrap()));
    assert_eq!(Vec::from_iter(lengths), [("first", 1), ("third", 10), ("third", 1), ("third", 1)]);
    assert_eq!(commits(&all[1]), ["c5"]);
}

#[test]
fn a_suite_can_say_formerly() {
    let project =
        Project::new().with("s.toml", "[[bench]]\nop = 'sum'\nsize = 1\nformerly = 'old'");
    let names = [project.path("s.toml").display().to_string()];
    let catalog = breakeven::ops::builtin().catalog();
    let benches = breakeven::suite::load(&names, &catalog, &Default::default()).unwrap();
    assert_eq!(benches[0].formerly.as_deref(), Some("old"));
}

#[test]
fn rates_fail_by_falling_and_zeros_have_no_ratio() {
    let falling = csv([[0.0; 4], [200.0; 4], [100.0; 4], [-1.0; 4]].concat());
    for (unit, code) in [("ms", 0), ("rows/s", 1)] {
        let project = Project::new().with("a.csv", &falling).with("zero.csv", &csv([0.0; 9]));
        project.run(&format!("import a.csv zero.csv --unit {unit}")).exits(0);
        project.run("history --check --out page").exits(code);
        let series = &json(project.run("history --json"))["series"];
        assert_eq!([commits(&series[0]), commits(&series[1])], [vec!["c8"], vec![]]);
        assert!((series[0]["changes"][0]["ratio"].as_f64().unwrap() - 0.5).abs() < 1e-9);
        project.run("history --accept fine").exits(2 - 2 * code);
        project.run("history --check").exits(0);
    }
}

#[test]
fn small_steps_add_up_and_a_recovery_must_come_near_the_threshold() {
    let stairs = Vec::from_iter((0..10).map(|step| 100.0 * 1.025_f64.powi(step)));
    for (levels, code) in [
        (&stairs[..], 1),
        (&[100.0, 103.0, 100.0, 103.0, 100.0, 103.0], 0),
        (&[100.0, 200.0, 109.0], 1),
        (&[100.0, 1000.0, 125.0], 1),
        (&[100.0, 200.0, 103.0], 0),
    ] {
        let values = levels.iter().flat_map(|&level| [level; 20]);
        let project = Project::new().with("a.csv", &csv(values));
        project.run("import a.csv").exits(0);
        project.run("history --check").exits(code);
        project.run("history --accept known").exits(2 - 2 * code);
        project.run("history --check").exits(0);
    }
}

#[test]
fn outside_git_an_acceptance_does_not_cover_another_machine_s_later_step() {
    let stepped = |step| csv((0..130).map(|at| if at < step { 100.0 } else { 140.0 }));
    let project = Project::new().with("sum.csv", &stepped(30));
    project.run("import sum.csv --machine a").exits(0);
    project.run("history --accept known").exits(0);
    project.run("history --check").exits(0);
    let project = project.with("sum.csv", &stepped(100));
    project.run("import sum.csv --machine b").exits(0);
    project.run("history --check").exits(1);
}
