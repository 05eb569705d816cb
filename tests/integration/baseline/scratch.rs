//! A repository whose worker is its file `code`, and which counts its builds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use breakeven::baseline::{Layout, Obstacle, Project, Source};
use tempfile::TempDir;

pub struct Scratch {
    pub root: PathBuf,
    home: Rc<TempDir>,
}

impl Scratch {
    /// On `main`, with no commit.
    pub fn empty() -> Self {
        let home = Rc::new(TempDir::with_prefix("it's a scratch ").unwrap());
        let scratch = Self { root: home.path().join("my repo"), home };
        fs::create_dir(&scratch.root).unwrap();
        scratch.git(&["init", "--initial-branch=main"]);
        scratch
    }

    /// With a recipe, and a first commit whose code is `first`.
    pub fn new() -> (Self, String) {
        let scratch = Self::empty();
        scratch.recipe("", "cat code");
        let first = scratch.commit("first");
        (scratch, first)
    }

    /// The worker of the project in `folder` is what `script` prints.
    pub fn recipe(&self, folder: &str, script: &str) {
        let count = self.outside("builds");
        let build = format!(
            "set -e; echo >>\"{}\"; ({script}) >target/w; chmod +x target/w",
            count.display()
        );
        let file = Path::new(folder).join("breakeven.toml");
        self.write(file, &format!("build = {build:?}\nworker = 'target/w'\n"));
    }

    pub fn builds(&self) -> usize {
        fs::read(self.outside("builds")).map_or(0, |lines| lines.len())
    }

    pub fn outside(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.root.display())
    }

    pub fn cloned(&self, options: &[&str]) -> Self {
        let root = TempDir::new_in(self.home.path()).unwrap().keep();
        let clone = Self { root, home: self.home.clone() };
        clone.git(&[&["clone"], options, &[&self.url(), "."]].concat());
        clone
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let output = Command::new("git")
            .current_dir(&self.root)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .args(["-c", "user.name=Tester", "-c", "user.email=tester@example.com"])
            .args(["-c", "protocol.file.allow=always", "--no-optional-locks"])
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "{arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim_end().into()
    }

    pub fn write(&self, file: impl AsRef<Path>, text: &str) {
        let file = self.root.join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    /// Commits everything, with this as `code`.
    pub fn commit(&self, code: &str) -> String {
        self.write("code", code);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message", code]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn project(&self) -> Project {
        Project::find(&self.root).unwrap()
    }

    pub fn baseline(&self, revision: Option<&str>) -> String {
        self.project().baseline(revision).unwrap().hash
    }

    /// What breakeven must leave as it found it.
    pub fn state(&self) -> impl PartialEq + std::fmt::Debug + use<> {
        let status = ["status", "--porcelain", "--branch", "--untracked-files=all"];
        let answers = [&status[..], &["diff"], &["for-each-ref"], &["worktree", "list"]];
        let files = ["index", "config", "FETCH_HEAD"];
        (
            answers.map(|question| self.git(question)),
            files.map(|file| fs::read(self.root.join(".git").join(file)).ok()),
        )
    }
}

pub fn source(project: &Project, revision: &str) -> Source {
    project.source(&project.baseline(Some(revision)).unwrap()).unwrap()
}

/// The text of the worker that `source` builds.
pub fn worker(project: &Project, source: &Source) -> String {
    fs::read_to_string(project.build(source, Layout::First).unwrap().program).unwrap()
}

/// The workers of a revision and of the working tree.
pub fn workers(project: &Project, revision: &str) -> [String; 2] {
    [source(project, revision), project.snapshot(&[]).unwrap()].map(|side| worker(project, &side))
}

pub fn obstacle<T: std::fmt::Debug>(result: anyhow::Result<T>) -> Obstacle {
    result.unwrap_err().downcast().unwrap()
}
