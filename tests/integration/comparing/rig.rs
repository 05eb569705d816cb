//! A repository whose worker is the real one, with its replies rewritten by the sed script `code`.
//! So all that a worker does is done, but its times are the test's and owe nothing to luck.

use std::fs;
use std::ops::Deref;
use std::process::Command;

use serde_json::Value;

use crate::baseline::scratch::Scratch;
use crate::project::Finished;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_breakeven");
pub const SUITE: &str = "[[bench]]\nop = 'sum'\nsize = '64Ki'\nthreads = 1\n";

/// Ceilings take long in a debug build. A fingerprint reads as ceilings of 0.
const BUILD: &str = r#"
cat <<END
#!/usr/bin/env bash
exec '$(cat program)' worker < <(exec sed -u 's/"ceilings"/"fingerprint"/') \
    > >(exec sed -u -e '$(eval "$(cat layout 2>/dev/null)"; cat code)' \
    -e 's/"stamp":null/"stamp":"$BREAKEVEN_STAMP"/')
END
"#;

/// Code whose calls take this many milliseconds.
pub fn takes(milliseconds: u32) -> String {
    format!(r#"s/"samples_ns":[^]]*/"samples_ns":[{milliseconds}e6/;"#)
}

pub struct Rig(pub Scratch);

impl Deref for Rig {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Rig {
    /// With a first commit whose calls take 100 ms.
    pub fn new() -> Self {
        let rig = Self(Scratch::empty());
        rig.project_in("");
        rig.commit(&takes(100));
        rig
    }

    pub fn project_in(&self, folder: &str) {
        let file = |name: &str| self.root.join(folder).join(name);
        self.recipe(folder, "sh build.sh");
        let recipe = fs::read_to_string(file("breakeven.toml")).unwrap();
        self.write(file("breakeven.toml"), &format!("{recipe}suites = ['suite.toml']\n"));
        self.write(file("build.sh"), BUILD);
        self.write(file("program"), PROGRAM);
        self.write(file("suite.toml"), SUITE);
        self.write(file(".gitignore"), "/reports\n");
    }

    /// A ready worker with this code.
    pub fn program(&self, name: &str, code: &str) {
        self.write("code", code);
        let script = r#"sh build.sh >"$0" && chmod +x "$0""#;
        let built = Command::new("sh").args(["-c", script, name]).current_dir(&self.root).status();
        assert!(built.unwrap().success());
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let temporary = self.outside("tmp");
        fs::create_dir_all(&temporary).unwrap();
        let mut command = Command::new(PROGRAM);
        command.args(arguments.split_whitespace()).current_dir(&self.root).env("TMPDIR", temporary);
        command.env("BREAKEVEN_LOCK", self.outside("lock"));
        command
    }

    pub fn run(&self, arguments: &str) -> Finished {
        self.command(arguments).output().unwrap().into()
    }

    pub fn compare(&self, arguments: &str) -> Finished {
        self.run(&format!("compare --adapter none {arguments}"))
    }

    pub fn stored(&self) -> breakeven::model::Run {
        let store =
            breakeven::store::Store::open_existing(&self.root.join(".breakeven/results.db"));
        store.unwrap().load_run(None).unwrap()
    }

    pub fn comparison(&self) -> breakeven::model::Comparison {
        self.stored().comparison.unwrap()
    }

    /// The change of the only series.
    pub fn change(&self) -> breakeven::model::SeriesChange {
        let [change] = self.comparison().changes.try_into().unwrap();
        change
    }

    #[track_caller]
    pub fn assert_ratio(&self, expected: f64) {
        let change = self.change();
        assert!((change.ratio.unwrap() / expected - 1.0).abs() < 0.005, "{change:?}");
    }

    pub fn json(&self) -> Value {
        let file = fs::read(self.root.join("reports/latest/results.json")).unwrap();
        serde_json::from_slice(&file).unwrap()
    }
}
