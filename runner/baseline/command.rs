//! Running a build so that it cannot outlive this process.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::measure::interrupt;

const POLL: Duration = Duration::from_millis(10);

/// Runs `build` to its end, or to Ctrl-C. `lock` stays locked for as long as any of it may run.
pub fn run(build: &mut Command, lock: &File) -> Result<ExitStatus> {
    let guard = Guard::start(lock)?;
    let group = guard.0.id().try_into()?;
    let mut build = build.process_group(group).spawn().context("cannot start the build")?;
    let status = wait_until(|| Ok(build.try_wait()?));
    drop(guard);
    build.wait()?;
    status
}

/// Polls, so that Ctrl-C is noticed.
pub fn wait_until<T>(mut ready: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    loop {
        interrupt::check()?;
        if let Some(value) = ready()? {
            return Ok(value);
        }
        thread::sleep(POLL);
    }
}

/// Leads a process group, and kills it when a pipe from this process closes, as it does on SIGKILL.
struct Guard(Child);

impl Guard {
    fn start(lock: &File) -> Result<Self> {
        let guard = Command::new("sh")
            .args(["-c", "read -r line; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(lock.try_clone()?)
            .stderr(Stdio::null())
            .process_group(0)
            .spawn();
        Ok(Self(guard.context("cannot run `sh`")?))
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        _ = self.0.wait();
    }
}
