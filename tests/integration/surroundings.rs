//! Kills, full disks, read-only files and other runs lose nothing, and the message names the cause.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Instant;

use breakeven::store::Store;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::project::{Finished, Project};
use crate::report::cpu_only;
use crate::report_comparison::stored;

const SUITE: &str = "[[bench]]\nop = 'sum'\nsize = ['300K', '400K', '500K']\nthreads = 1\n";
const RUN: &str = "run s.toml --adapter none";

/// With a stored run and its report.
fn used() -> Project {
    let project = stored(&cpu_only(&["old"])).with("s.toml", SUITE);
    project.run("report").exits(0);
    project
}

/// Runs `script`, in which `"$0"` is the program.
fn shell(project: &Project, script: &str) -> Command {
    let program = project.command("");
    let mut command = Command::new("sh");
    command.args(["-c", script]).arg(program.get_program()).current_dir(project.path(""));
    command.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

fn finish(command: &mut Command) -> Finished {
    command.output().unwrap().into()
}

/// Whatever the moment, the same must hold. `scripts/kill-trial.py` tries many more.
#[test]
fn a_kill_at_any_moment_keeps_finished_cases_and_a_whole_report() {
    let project = used();
    let mut moments = Xoshiro256PlusPlus::seed_from_u64(1);
    for cases in 1..=3 {
        let mut command = project.command(RUN);
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
        lines.find(|line| line.starts_with("Measuring")).unwrap();
        let start = Instant::now();
        lines.find(|line| line.starts_with(&format!("[{cases}/3]"))).unwrap();
        std::thread::sleep(start.elapsed().mul_f64(moments.random_range(0.0..0.1)));
        run.kill().unwrap();
        run.wait().unwrap();

        let store = Store::open(&project.path(".breakeven/results.db")).unwrap();
        assert!(store.load_run(None).unwrap().cases.len() >= cases);
        assert_eq!(project.json()["run"]["complete"], true);
        let page = fs::read_to_string(project.path("reports/latest/index.html")).unwrap();
        assert!(page.trim_end().ends_with("</html>"));
    }
}

#[test]
fn a_second_run_waits_and_says_so() {
    let project = used().with("lock", "");
    let lock = File::open(project.path("lock")).unwrap();
    lock.lock().unwrap();
    let mut command = project.command(RUN);
    command.env("BREAKEVEN_LOCK", "lock").stdout(Stdio::null()).stderr(Stdio::piped());
    let mut run = command.spawn().unwrap();
    let mut lines = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().starts_with("Waiting for another breakeven"));
    assert!(!project.left_temporary_files(), "it has started no worker");
    lock.unlock().unwrap();
    assert!(lines.next().unwrap().starts_with("Measuring"));
    // As after `2>&1 | head`, which must not end the run.
    drop(lines);
    assert!(run.wait().unwrap().success());

    let mut command = project.command(RUN);
    finish(command.env("BREAKEVEN_LOCK", "no/lock")).exits(2).complains("BREAKEVEN_LOCK");
}

/// A limit on the size of files stands in for a full disk.
#[test]
fn with_no_room_the_last_report_and_the_database_stay() {
    let project = used();
    let read = |name: &str| fs::read(project.path(name)).unwrap();
    let state = || {
        let files = fs::read_dir(project.path("reports/latest")).unwrap().count();
        (files, read("reports/latest/index.html"), read(".breakeven/results.db"))
    };
    let before = state();
    let limited = |arguments| {
        finish(&mut shell(&project, &format!(r#"trap '' XFSZ; ulimit -f 2; "$0" {arguments}"#)))
    };
    limited("report").exits(3).complains("cannot write the report").complains("too large");
    limited(RUN).exits(2).complains("results.db").complains("disk");
    assert!(state() == before);
}

#[test]
fn what_is_read_only_is_refused_before_measuring() {
    let project = used();
    // Nothing is read-only to root, and no one else may be able to reach root's build.
    let is_root = project.path("").metadata().unwrap().uid() == 0;
    finish(&mut shell(&project, r#"cp "$0" program && chmod -R a+rwX ."#)).exits(0);
    for (path, fix) in
        [("reports/latest", "--out"), (".breakeven/results.db", "--db"), (".breakeven", "--db")]
    {
        finish(&mut shell(&project, &format!("chmod a-w {path}"))).exits(0);
        let mut command = shell(&project, &format!("./program {RUN}"));
        if is_root {
            command.uid(65534);
        }
        let refused = finish(&mut command);
        finish(&mut shell(&project, &format!("chmod a+w {path}"))).exits(0);
        assert!(!refused.exits(2).complains(path).complains(fix).stderr.contains("Measuring"));
    }
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    let script = Project::new().run("completions bash").exits(0).stdout;
    assert!(script.contains("--time-limit") && script.contains("github-action-benchmark"));
}
