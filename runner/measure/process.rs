//! Starting a worker.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::interrupt;
use crate::protocol::{self, Hello, Process, Request};

const START_TIMEOUT: Duration = Duration::from_secs(60);

/// How to start a worker.
#[derive(Clone, Debug)]
pub struct Launch {
    /// A program that serves the protocol when given the argument `worker`.
    pub program: PathBuf,
    pub adapter: Option<String>,
    /// What it must say in its `Hello`, if a comparison built it.
    pub stamp: Option<String>,
    /// The `PYTHONPATH` of its peers, if not this process's.
    pub python_path: Option<OsString>,
}

pub fn start(launch: &Launch, scratch: &Path) -> Result<Process> {
    let mut command = Command::new(&launch.program);
    // In a group of its own, Ctrl-C reaches the conductor alone, and is not mistaken for a crash.
    command.arg("worker").process_group(0);
    command.envs(launch.python_path.iter().map(|paths| ("PYTHONPATH", paths)));
    let mut process = Process::spawn("worker", &mut command, || Ok(interrupt::check()?))
        .with_context(|| format!("cannot start {}", launch.program.display()))?;
    let (adapter, scratch) = (launch.adapter.clone(), scratch.into());
    let hello: Hello = process
        .ask(&Request::Hello { protocol: protocol::VERSION, adapter, scratch }, START_TIMEOUT)?;
    ensure!(
        launch.stamp.is_none() || hello.stamp == launch.stamp,
        "the worker was not compiled from the sources that it stands for; `build` in \
         breakeven.toml must compile `worker`, and leave the variable BREAKEVEN_STAMP as it is"
    );
    Ok(process)
}
