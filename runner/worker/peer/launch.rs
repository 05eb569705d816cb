//! Starting a peer: its threads, its Python path, and telling a missing one from a broken one.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::Running;
use crate::declared::python;
use crate::model::Peer;
use crate::protocol::peer::Request;
use crate::protocol::{self, Crash, Process};

const THREAD_VARIABLES: [&str; 8] = [
    "BREAKEVEN_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "RAYON_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
];

/// What a shell or `env` exits with if there is no such program.
const NOT_FOUND: i32 = 127;

pub enum Started {
    Running(Running),
    /// Its program or a package is not installed.
    Missing(String),
}

#[derive(Default)]
pub struct Launcher {
    scratch: PathBuf,
    /// The Python package, once a peer has needed it.
    package: Option<TempDir>,
}

impl Launcher {
    pub fn within(scratch: PathBuf) -> Self {
        Self { scratch, package: None }
    }

    pub fn start(&mut self, peer: &Peer, threads: usize) -> Result<Started> {
        let (program, arguments) = peer.command.split_first().context("it has no command")?;
        let others = env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty());
        let paths =
            [self.package()?.into()].into_iter().chain(others.iter().flat_map(env::split_paths));
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(&peer.folder)
            .envs(THREAD_VARIABLES.map(|variable| (variable, threads.to_string())))
            .env("PYTHONPATH", env::join_paths(paths)?)
            // What a script prints before it serves then waits for standard error to take it.
            .env_remove("PYTHONUNBUFFERED");
        let mut process = match Process::spawn("peer", &mut command, || Ok(())) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Started::Missing(format!("there is no program `{program}`")));
            }
            process => process.with_context(|| format!("cannot start `{program}`"))?,
        };
        match process.ask(&Request::Hello { protocol: protocol::VERSION }, Duration::MAX) {
            Ok(hello) => Ok(Started::Running(Running { process, hello, is_loaded: false })),
            Err(error) => error.downcast_ref().and_then(missing).map(Started::Missing).ok_or(error),
        }
    }

    fn package(&mut self) -> Result<&Path> {
        if self.package.is_none() {
            let folder = TempDir::with_prefix_in("python-", &self.scratch)?;
            for (name, text) in python::FILES {
                let path = folder.path().join(name);
                fs::create_dir_all(path.with_file_name(""))?;
                fs::write(path, text)?;
            }
            self.package = Some(folder);
        }
        Ok(self.package.as_ref().expect("made above").path())
    }
}

fn missing(crash: &Crash) -> Option<String> {
    let last = crash.last_words.back()?;
    let is_not_found = crash.status?.code() == Some(NOT_FOUND);
    last.strip_prefix("ModuleNotFoundError: ").or(is_not_found.then_some(last)).map(String::from)
}
