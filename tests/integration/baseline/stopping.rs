//! A comparison that is stopped in mid-build.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use breakeven::baseline::Project;
use rustix::process::{Pid, Signal, kill_process_group};

use super::scratch::{Scratch, workers};

const VICTIM: &str = "BREAKEVEN_TEST_VICTIM";

fn wait_for(what: &str, condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(30), "still waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

#[test]
fn a_signal_leaves_no_build_running_and_no_cache_entry() {
    // The test starts itself, to have a process to stop.
    if let Some(folder) = env::var_os(VICTIM) {
        workers(&Project::find(Path::new(&folder)).unwrap(), "HEAD");
        return;
    }
    // Not INT, which a test that was started in the background ignores.
    for signal in [Signal::KILL, Signal::TERM] {
        let repo = Scratch::empty();
        let pid_file = repo.outside("pid");
        let stall = format!("sleep 60 & echo $! >\"{}\"; wait", pid_file.display());
        repo.recipe("", &format!("if [ -n \"${VICTIM}\" ]; then echo half; {stall}; fi; cat code"));
        repo.commit("whole");
        let before = repo.state();

        let mut victim = Command::new(env::current_exe().unwrap())
            .args(["--exact", thread::current().name().unwrap()])
            .env(VICTIM, &repo.root)
            .stdout(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        let pid = || fs::read_to_string(&pid_file).unwrap_or_default();
        wait_for("the build to start", || pid().ends_with('\n'));
        assert!(is_running(pid().trim()));
        kill_process_group(Pid::from_child(&victim), signal).unwrap();
        victim.wait().unwrap();

        wait_for("the build to end", || !is_running(pid().trim()));
        assert_eq!(repo.state(), before);
        assert_eq!(workers(&repo.project(), "HEAD"), ["whole", "whole"]);
    }
}
