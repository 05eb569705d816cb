//! A process that answers requests: asking it, ending it, and explaining its death.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, BufReader};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Reply, read_line, write_line};

const POLL: Duration = Duration::from_millis(100);

/// The lines of a dead process's standard error that its reason quotes.
const LAST_WORDS: usize = 4;

/// A process's own answer that it cannot do what was asked, as opposed to a hang or a crash.
#[derive(Debug)]
pub struct Refusal(String);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

#[derive(Debug)]
pub struct Crash {
    role: &'static str,
    pub status: Option<ExitStatus>,
    pub last_words: VecDeque<String>,
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = self.status.map_or("status unknown".into(), |status| status.to_string());
        write!(f, "the {} crashed ({status})", self.role)?;
        self.last_words.iter().try_for_each(|line| write!(f, " {line}"))
    }
}

impl std::error::Error for Crash {}

/// Dropping it kills it, and any process group that it leads.
pub struct Process {
    role: &'static str,
    child: Option<Child>,
    requests: ChildStdin,
    replies: Receiver<Result<String>>,
    last_words: Receiver<VecDeque<String>>,
    keep_waiting: fn() -> Result<()>,
}

impl Process {
    /// Messages call it by its `role`. A wait for a reply ends as soon as `keep_waiting` fails.
    pub fn spawn(
        role: &'static str,
        command: &mut Command,
        keep_waiting: fn() -> Result<()>,
    ) -> io::Result<Self> {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let mut stdout = BufReader::new(child.stdout.take().expect("piped above"));
        let (sender, replies) = mpsc::sync_channel(1);
        thread::spawn(move || {
            let mut lines = std::iter::from_fn(|| read_line(&mut stdout).transpose());
            lines.try_for_each(|line| sender.send(line))
        });
        let mut stderr = BufReader::new(child.stderr.take().expect("piped above"));
        let (sender, last_words) = mpsc::channel();
        thread::spawn(move || {
            let mut kept = VecDeque::new();
            while let Ok(Some(line)) = read_line(&mut stderr) {
                // Mesa complains about this on every start without a desktop.
                if !line.is_empty() && !line.contains("XDG_RUNTIME_DIR") {
                    kept.push_back(excerpt(&line));
                    kept.drain(..kept.len().saturating_sub(LAST_WORDS));
                }
            }
            sender.send(kept)
        });
        let requests = child.stdin.take().expect("piped above");
        Ok(Self { role, child: Some(child), requests, replies, last_words, keep_waiting })
    }

    /// After any error but a [`Refusal`], the process is of no further use.
    pub fn ask<T: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        timeout: Duration,
    ) -> Result<T> {
        if write_line(&mut self.requests, request).is_err() {
            bail!(self.cause_of_death());
        }
        let line = self.next_line(timeout)?;
        let unreadable = || format!("the {}'s reply makes no sense: {}", self.role, excerpt(&line));
        match serde_json::from_str(&line).with_context(unreadable)? {
            Reply::Ok(value) => serde_json::from_value(value).with_context(unreadable),
            Reply::Error(reason) => Err(Refusal(reason).into()),
        }
    }

    fn next_line(&mut self, timeout: Duration) -> Result<String> {
        let start = Instant::now();
        while start.elapsed() < timeout {
            (self.keep_waiting)()?;
            match self.replies.recv_timeout(POLL) {
                Ok(line) => return line,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => bail!(self.cause_of_death()),
            }
        }
        bail!(
            "hung: no answer in {}; if it is only slow, raise `timeout`",
            humantime::format_duration(timeout)
        )
    }

    fn cause_of_death(&mut self) -> Crash {
        let last_words = self.last_words.recv_timeout(Duration::from_secs(2)).unwrap_or_default();
        Crash { role: self.role, status: self.end(), last_words }
    }

    /// Only once: after the wait, its id may be another process's.
    fn end(&mut self) -> Option<ExitStatus> {
        let mut child = self.child.take()?;
        // It may have died already, or lead no group.
        _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        _ = child.kill();
        child.wait().ok()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

fn excerpt(line: &str) -> String {
    line.chars().take(300).collect()
}
