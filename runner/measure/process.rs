//! One worker process: starting it, asking it, and explaining its death.

use std::collections::VecDeque;
use std::fmt;
use std::io::BufReader;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;

use super::interrupt;
use crate::protocol::{self, Hello, Reply, Request};

const START_TIMEOUT: Duration = Duration::from_secs(60);
const INTERRUPT_POLL: Duration = Duration::from_millis(100);

/// The lines of a dead worker's standard error that its reason quotes.
const LAST_WORDS: usize = 4;

/// How to start a worker.
#[derive(Clone, Debug)]
pub struct Launch {
    /// A program that serves the protocol when given the argument `worker`.
    pub program: PathBuf,
    pub adapter: Option<String>,
}

/// A worker's own answer that it cannot do what was asked, as opposed to a hang or a crash.
#[derive(Debug)]
pub struct Refusal(String);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

/// Dropping it kills it.
pub struct Process {
    child: Child,
    requests: ChildStdin,
    replies: Receiver<Result<String>>,
    last_words: Receiver<VecDeque<String>>,
}

impl Process {
    pub fn start(launch: &Launch, scratch: &Path) -> Result<Self> {
        let mut child = Command::new(&launch.program)
            .arg("worker")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // Ctrl-C then reaches the conductor alone, and is not mistaken for a crash.
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot start {}", launch.program.display()))?;
        let mut stdout = BufReader::new(child.stdout.take().expect("piped above"));
        let (sender, replies) = mpsc::sync_channel(1);
        thread::spawn(move || {
            let mut lines = std::iter::from_fn(|| protocol::read_line(&mut stdout).transpose());
            lines.try_for_each(|line| sender.send(line))
        });
        let mut stderr = BufReader::new(child.stderr.take().expect("piped above"));
        let (sender, last_words) = mpsc::channel();
        thread::spawn(move || {
            let mut kept = VecDeque::new();
            while let Ok(Some(line)) = protocol::read_line(&mut stderr) {
                // Mesa complains about this on every start without a desktop.
                if !line.is_empty() && !line.contains("XDG_RUNTIME_DIR") {
                    kept.push_back(excerpt(&line));
                    kept.drain(..kept.len().saturating_sub(LAST_WORDS));
                }
            }
            sender.send(kept)
        });

        let mut process =
            Self { requests: child.stdin.take().expect("piped above"), child, replies, last_words };
        let (adapter, scratch) = (launch.adapter.clone(), scratch.into());
        process.ask::<Hello>(
            &Request::Hello { protocol: protocol::VERSION, adapter, scratch },
            START_TIMEOUT,
        )?;
        Ok(process)
    }

    /// After any error but a [`Refusal`], the worker is of no further use.
    pub fn ask<T: DeserializeOwned>(&mut self, request: &Request, timeout: Duration) -> Result<T> {
        if protocol::write_line(&mut self.requests, request).is_err() {
            return Err(self.cause_of_death());
        }
        let line = self.next_line(timeout)?;
        let unreadable = || format!("the worker's reply makes no sense: {}", excerpt(&line));
        match serde_json::from_str(&line).with_context(unreadable)? {
            Reply::Ok(value) => serde_json::from_value(value).with_context(unreadable),
            Reply::Error(reason) => Err(Refusal(reason).into()),
        }
    }

    fn next_line(&mut self, timeout: Duration) -> Result<String> {
        let start = Instant::now();
        while start.elapsed() < timeout {
            interrupt::check()?;
            match self.replies.recv_timeout(INTERRUPT_POLL) {
                Ok(line) => return line,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(self.cause_of_death()),
            }
        }
        bail!(
            "hung: no answer in {}; if it is only slow, raise `timeout`",
            humantime::format_duration(timeout)
        )
    }

    fn cause_of_death(&mut self) -> anyhow::Error {
        let words = self.last_words.recv_timeout(Duration::from_secs(2)).unwrap_or_default();
        _ = self.child.kill();
        let status =
            self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let words: String = words.iter().flat_map(|line| [" ", line]).collect();
        anyhow!("the worker crashed ({status}){words}")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have died already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn excerpt(line: &str) -> String {
    line.chars().take(300).collect()
}
