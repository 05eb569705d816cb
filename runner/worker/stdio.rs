//! A worker's line to its conductor, and its end when that line breaks.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::sync::mpsc::{self, Receiver};

use anyhow::{Context, Result};
use rustix::process::{Signal, getpid, kill_process_group};

use crate::protocol::{self, Request};

/// Returns the requests, and where to write replies.
pub fn connect() -> Result<(Receiver<Result<Request>>, File)> {
    // Whatever an op or a driver prints goes to standard error, and cannot corrupt a reply.
    let replies = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdout(io::stderr())?;

    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        exit_at_once(101);
    }));

    // On a thread of its own, so that even a hung worker ends with its conductor.
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        let mut scratch_folder = None;
        while let Ok(Some(line)) = protocol::read_line(&mut io::stdin().lock()) {
            let request = serde_json::from_str(&line).context("cannot read the request");
            if let Ok(Request::Hello { scratch, .. }) = &request {
                scratch_folder = Some(scratch.clone());
            }
            _ = sender.send(request);
        }
        // A conductor that lives kills its workers, so this one died and left its files. Another
        // thread or worker may still be writing or removing some.
        if let Some(folder) = scratch_folder {
            (0..20).find(|_| fs::remove_dir_all(&folder).is_ok() || !folder.exists());
            // Its peers may be hung too. The group is this worker's own, if a conductor made it.
            _ = kill_process_group(getpid(), Signal::KILL);
        }
        exit_at_once(0);
    });
    Ok((requests, replies))
}

/// Dropping a queue, like a driver's exit handlers, waits for a GPU that may never answer.
fn exit_at_once(code: i32) -> ! {
    // SAFETY: `_exit` takes no pointer and does not return. A worker has nothing to flush.
    unsafe { libc::_exit(code) }
}
