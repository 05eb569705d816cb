//! A scratch folder in which to run the program as a user does.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub struct Project {
    folder: TempDir,
    program: PathBuf,
}

pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }
}

impl Project {
    pub fn new() -> Self {
        let folder = TempDir::with_prefix("a project ").unwrap();
        std::fs::create_dir(folder.path().join("tmp")).unwrap();
        Self { folder, program: env!("CARGO_BIN_EXE_breakeven").into() }
    }

    /// With the program in `tests/outside`, which has more ops and variants.
    pub fn outside() -> Self {
        let mut project = Self::new();
        project.program = project.program.with_file_name("examples/outside");
        assert!(project.program.exists(), "build it with `cargo build --example outside`");
        project
    }

    pub fn with(self, name: &str, contents: &str) -> Self {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    /// With a copy of the files in one of this repository's folders.
    pub fn with_folder(self, folder: &str) -> Self {
        let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        for path in paths.filter(|path| path.is_file()) {
            std::fs::copy(&path, self.path(path.file_name().unwrap())).unwrap();
        }
        self
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.folder)
            .env("TMPDIR", self.path("tmp"))
            .env("BREAKEVEN_LOCK", self.path(""));
        command
    }

    pub fn run(&self, arguments: &str) -> Finished {
        self.command(arguments).output().unwrap().into()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.path("reports/latest/results.json")).unwrap())
            .unwrap()
    }

    /// The entries of `results` that have all these fields.
    pub fn results(&self, fields: Value) -> Vec<Value> {
        let wanted = |result: &Value| {
            fields.as_object().unwrap().iter().all(|(name, value)| result[name] == *value)
        };
        self.json()["results"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|result| wanted(result))
            .cloned()
            .collect()
    }

    pub fn left_temporary_files(&self) -> bool {
        std::fs::read_dir(self.path("tmp")).unwrap().next().is_some()
    }
}
