//! Calling the `git` program.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};

use crate::measure::interrupt;

/// Git sets these for its hooks. They would point every command at the user's repository.
pub const LOCATION_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"];

/// An index of our own holds every file as it is, and keeps nothing in the user's repository.
const OWN_INDEX_SETTINGS: [&str; 7] = [
    "core.fileMode=true",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "submodule.recurse=false",
];

#[derive(Clone, Debug)]
pub struct Git {
    pub folder: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    settings: &'static [&'static str],
}

impl Git {
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.into(), variables: Vec::new(), settings: &[] }
    }

    pub fn with(mut self, variable: &'static str, path: &Path) -> Self {
        self.variables.push((variable, path.into()));
        self
    }

    pub fn with_index(self, index: &Path) -> Self {
        Self { settings: &OWN_INDEX_SETTINGS, ..self.with("GIT_INDEX_FILE", index) }
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(to_text(&self.run(arguments, Stdio::null())?))
    }

    /// For questions to which git says no by failing.
    pub fn optional(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.output(arguments, Stdio::null())?;
        Ok(output.status.success().then(|| to_text(&output.stdout)))
    }

    /// The absolute path that these options of `rev-parse` ask for.
    pub fn path(&self, options: &[&str]) -> Result<PathBuf> {
        let line = self.run(&[&["rev-parse"], options].concat(), Stdio::null())?;
        Ok(self.folder.join(OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(&line))))
    }

    /// The records of a command that was given `-z`.
    pub fn records(&self, arguments: &[&str]) -> Result<Vec<Vec<u8>>> {
        let output = self.run(arguments, Stdio::null())?;
        Ok(output
            .split(|&byte| byte == 0)
            .filter(|record| !record.is_empty())
            .map(Vec::from)
            .collect())
    }

    pub fn run(&self, arguments: &[impl AsRef<OsStr>], input: Stdio) -> Result<Vec<u8>> {
        let Output { status, stdout, stderr } = self.output(arguments, input)?;
        let name = arguments[0].as_ref().display();
        ensure!(status.success(), "`git {name}` failed: {}", to_text(&stderr));
        Ok(stdout)
    }

    fn output(&self, arguments: &[impl AsRef<OsStr>], input: Stdio) -> Result<Output> {
        let mut command = Command::new("git");
        for variable in LOCATION_VARIABLES {
            command.env_remove(variable);
        }
        let output = command
            .current_dir(&self.folder)
            .envs(self.variables.iter().cloned())
            .env("GIT_TERMINAL_PROMPT", "0")
            .args(["--no-optional-locks", "-c", "core.hooksPath=/dev/null"])
            .args(self.settings.iter().flat_map(|setting| ["-c", setting]))
            .args(arguments)
            .stdin(input)
            .output()
            .with_context(|| format!("cannot run `git` in {}", self.folder.display()))?;
        // Ctrl-C ends git too, and that is no answer.
        interrupt::check()?;
        Ok(output)
    }
}

fn to_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().into()
}
