//! The one checkout in which every side is built, so that even its paths are alike.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::cache::Cache;
use super::command;
use super::git::{Git, LOCATION_VARIABLES};
use super::layout::Layout;
use super::obstacle::Obstacle;
use super::repository::Repository;
use super::source::{Objects, Source};
use crate::suite::{self, Recipe};

/// Cargo looks for a workspace in every folder above a package, which here include the user's own
/// checkout, but it stops at `target/package`.
const CHECKOUT: &str = "checkout/target/package/source";

const LOG_LINES: usize = 25;

/// A source that has lain this long was left by a process that was killed.
const ABANDONED: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// `.breakeven/build`.
pub struct Workshop<'a> {
    repository: &'a Repository,
    folder: PathBuf,
}

impl<'a> Workshop<'a> {
    pub fn open(repository: &'a Repository, project: &Path) -> Result<Self> {
        let folder = project.join(".breakeven/build");
        fs::create_dir_all(folder.join("sources"))
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let ignore = project.join(".breakeven/.gitignore");
        if !ignore.exists() {
            fs::write(ignore, "*\n")?;
        }
        Ok(Self { repository, folder })
    }

    pub fn objects(&self) -> Result<Objects> {
        let sources = self.folder.join("sources");
        for entry in fs::read_dir(&sources)?.flatten() {
            let age = entry.metadata().and_then(|found| found.modified()).map(|at| at.elapsed());
            if matches!(age, Ok(Ok(age)) if age > ABANDONED) {
                // Another process may be doing the same.
                _ = fs::remove_dir_all(entry.path());
            }
        }
        Objects::new(self.repository, &sources)
    }

    /// Waits until no other process is building here.
    pub fn lock(self) -> Result<Locked<'a>> {
        let lock = File::create(self.folder.join("lock"))?;
        let try_lock = || match lock.try_lock() {
            Ok(()) => Ok(Some(())),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).context("cannot lock .breakeven/build"),
        };
        if try_lock()?.is_none() {
            (self.repository.notify)("Waiting for another comparison's build");
            command::wait_until(try_lock)?;
        }
        Ok(Locked { repository: self.repository, folder: self.folder, lock })
    }
}

pub struct Locked<'a> {
    repository: &'a Repository,
    folder: PathBuf,
    lock: File,
}

impl Locked<'_> {
    pub fn cache(&self) -> Cache {
        Cache { folder: self.folder.join("workers") }
    }

    /// Builds the project in `subfolder` of `source` by its own recipe, and gives the program.
    pub fn build(
        &self,
        source: &Source,
        subfolder: &Path,
        layout: Layout,
        stamp: &str,
    ) -> Result<PathBuf> {
        let project = self.check_out(source)?.join(subfolder);
        let recipe = suite::read_recipe(&project)
            .with_context(|| format!("{} has a bad breakeven.toml", source.name))?
            .ok_or_else(|| Obstacle::NoRecipe { side: source.name.clone() })?;
        let target = self.link_target(&project, &recipe)?;

        let log = self.folder.join("build.log");
        (self.repository.notify)(&format!("Building {} (log: {})", source.name, log.display()));
        let mut build = self.shell(&recipe.build, &project, &File::create(&log)?)?;
        build.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target);
        layout.apply(build.env("BREAKEVEN_STAMP", stamp), &self.folder)?;
        let status = command::run(&mut build, &self.lock)?;

        let program = project.join(&recipe.worker);
        let failure = if !status.success() {
            format!("`{}` failed ({status})", recipe.build)
        } else if !is_program(&program) {
            format!("`{}` made no program at `worker`, {}", recipe.build, recipe.worker.display())
        } else {
            return Ok(program);
        };
        // The other side's build would overwrite it.
        let kept = self.folder.join("failed.log");
        fs::rename(log, &kept)?;
        let cause = format!("{failure}\n\n{}", last_lines(&kept)?).trim_end().into();
        bail!(Obstacle::BuildFailed { side: source.name.clone(), cause, log: kept })
    }

    /// Rewrites only the files that differ, so that cargo rebuilds only what it must.
    fn check_out(&self, source: &Source) -> Result<PathBuf> {
        let checkout = self.folder.join(CHECKOUT);
        fs::create_dir_all(&checkout)?;
        // A kill leaves this behind.
        remove_if_present(&self.folder.join("index.lock"))?;
        let git = Git::at(&checkout)
            .with("GIT_DIR", &self.repository.git.path(&["--git-dir"])?)
            .with("GIT_WORK_TREE", &checkout)
            .with("GIT_OBJECT_DIRECTORY", source.objects.path())
            .with_index(&self.folder.join("index"));
        git.text(&["read-tree", "--reset", "-u", &source.tree])?;
        git.text(&["clean", "-ffdxq"])?;
        Ok(checkout)
    }

    /// Makes `target` the one folder that lasts between builds, less the last build's worker.
    fn link_target(&self, project: &Path, recipe: &Recipe) -> Result<PathBuf> {
        let (target, link) = (self.folder.join("target"), project.join("target"));
        fs::create_dir_all(&target)?;
        symlink(&target, &link).context("cannot make `target`; is it committed by mistake?")?;
        let worker = project.join(&recipe.worker);
        if worker.starts_with(link) && !worker.is_dir() {
            remove_if_present(&worker)?;
        }
        Ok(target)
    }

    fn shell(&self, script: &str, project: &Path, log: &File) -> Result<Command> {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(project);
        shell.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        // The build must find neither the user's repository nor a `make` that started this.
        shell.env("GIT_CEILING_DIRECTORIES", &self.folder);
        for variable in LOCATION_VARIABLES.iter().chain(&["MAKEFLAGS", "MFLAGS", "MAKELEVEL"]) {
            shell.env_remove(variable);
        }
        Ok(shell)
    }
}

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o100 != 0)
}

fn remove_if_present(file: &Path) -> io::Result<()> {
    match fs::remove_file(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

fn last_lines(log: &Path) -> Result<String> {
    let bytes = fs::read(log)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.lines().collect();
    Ok(lines[lines.len().saturating_sub(LOG_LINES)..].join("\n"))
}
