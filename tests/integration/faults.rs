//! A wrong answer, hang, crash or signal costs no more than it must.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::project::{Finished, Project};

/// The faulty variants misbehave at the second size only.
fn project(variants: &str, timeout: &str) -> Project {
    let suite = format!(
        "[[bench]]\nop = 'sum'\nsize = [280_000, 300_000]\nthreads = 1\ntimeout = '{timeout}'\nvariants = ['simd', {variants}]"
    );
    Project::outside().with("s.toml", &suite)
}

#[test]
fn a_fault_fails_its_own_series_and_gets_no_time() {
    let faults = [
        ("wrong", "wrong answer"),
        ("nearly", "exact answer"),
        ("tires", "after sampling"),
        ("silent", "wrong answer"),
        ("panics", "out of luck"),
        ("aborts", "SIGABRT"),
        ("hangs", "hung"),
    ];
    let names: Vec<_> = faults.iter().map(|(name, _)| format!("'{name}'")).collect();
    let project = project(&format!("'chatty', {}", names.join(", ")), "4s");
    project.run("run s.toml --adapter none").exits(3);
    for (name, cause) in faults {
        let variant = format!("{name}_1t");
        let failed =
            &project.results(json!({ "variant": variant, "params": { "size": 300_000 } }))[0];
        assert_eq!(
            (&failed["status"], &failed["median_ns"]),
            (&json!("failed"), &json!(null)),
            "{failed}"
        );
        assert!(failed["reason"].as_str().unwrap().contains(cause), "{failed}");
        assert_eq!(project.results(json!({ "variant": variant, "status": "ok" })).len(), 1);
    }
    for variant in ["simd_1t", "chatty_1t"] {
        assert_eq!(project.results(json!({ "variant": variant, "status": "ok" })).len(), 2);
    }
    assert!(!is_alive(&hung_worker(&project)) && !project.left_temporary_files());
}

#[test]
fn a_shader_that_does_not_compile_fails_its_variant() {
    let project = project("'broken'", "60s");
    project.run("run s.toml --set size=1000").exits(3);
    let failed = project.results(json!({ "status": "failed" }));
    assert!(failed.iter().all(|result| result["variant"] == "broken"));
    assert!(failed[0]["reason"].as_str().unwrap().contains("fn main( {"));
}

#[test]
fn ctrl_c_reports_what_had_finished() {
    let (project, run, worker) = run_until_hung();
    signal("-INT", &run.id().to_string());
    Finished::from(run.wait_with_output().unwrap()).exits(130);
    assert!(!is_alive(&worker) && !project.left_temporary_files());
    assert_first_case_survived(&project);
}

#[test]
fn a_kill_keeps_finished_cases_and_leaves_nothing_behind() {
    let (project, mut run, worker) = run_until_hung();
    run.kill().unwrap();
    run.wait().unwrap();
    eventually(|| !is_alive(&worker) && !project.left_temporary_files());
    project.run("report").exits(0);
    assert_first_case_survived(&project);
}

#[test]
fn a_killed_worker_costs_one_series() {
    let (project, run, worker) = run_until_hung();
    signal("-KILL", &worker);
    Finished::from(run.wait_with_output().unwrap()).exits(3);
    let [failed] = project.results(json!({ "status": "failed" })).try_into().unwrap();
    assert!(failed["reason"].as_str().unwrap().contains("SIGKILL"), "{failed}");
    assert_eq!(project.results(json!({ "status": "ok" })).len(), 3);
}

fn run_until_hung() -> (Project, Child, String) {
    let project = project("'hangs'", "60s");
    let mut command = project.command("run s.toml --adapter none");
    let run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| !hung_worker(&project).is_empty());
    let worker = hung_worker(&project);
    assert!(is_alive(&worker));
    (project, run, worker)
}

fn assert_first_case_survived(project: &Project) {
    assert_eq!(project.json()["run"]["complete"], false);
    assert_eq!(project.results(json!({ "params": { "size": 280_000 }, "status": "ok" })).len(), 2);
    assert_eq!(project.results(json!({})).len(), 2);
}

fn hung_worker(project: &Project) -> String {
    std::fs::read_to_string(project.path("hung.pid")).unwrap_or_default()
}

fn signal(signal: &str, pid: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", r#"kill "$0" "$1""#, signal, pid])
            .status()
            .unwrap()
            .success()
    );
}

/// An orphan that has exited stays listed until something reaps it.
pub fn is_alive(pid: &str) -> bool {
    let (mut system, pid) = (sysinfo::System::new().unwrap(), pid.parse().unwrap());
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[pid]), true);
    system.process(pid).is_some_and(|process| process.status() != sysinfo::ProcessStatus::Zombie)
}

#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never came true");
        std::thread::sleep(Duration::from_millis(20));
    }
}
