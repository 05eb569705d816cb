//! `breakeven init`, and the life of its kernel in a new repository.

use std::fs;

use serde_json::{Value, json};

use crate::baseline::scratch::Scratch;
use crate::project::{Finished, Project};

const STORE: &str = "result[row * params.queries + query] = sum;";

/// The starter's store, after `rounds` of work that changes nothing and cannot be optimized away.
fn store_after(rounds: &str) -> String {
    format!(
        "var idle = sum;
        for (var round = 0u; round < {rounds}; round++) {{ idle = sin(sin(sin(sin(idle)))); }}
        sum += f32(idle > 1e9);
        {STORE}"
    )
}

/// An empty repository, after `init` and a commit.
struct Starter {
    repository: Scratch,
    program: Project,
}

impl Starter {
    fn new() -> Self {
        let starter = Self { repository: Scratch::empty(), program: Project::new() };
        starter.run("init").exits(0);
        starter.repository.commit("start");
        starter
    }

    fn run(&self, arguments: &str) -> Finished {
        self.program.command(arguments).current_dir(&self.repository.root).output().unwrap().into()
    }

    fn edit(&self, file: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.repository.root.join(file)).unwrap();
        assert!(text.contains(from), "{file} has no `{from}`");
        self.repository.write(file, &text.replace(from, to));
    }

    /// Returns what it printed, and `results.json`. The threshold is far beyond any noise.
    fn compare(&self, sizes: &str, exit: i32) -> (String, Value) {
        let flags = format!("--set variants=mine --set threshold=400% --set size={sizes}");
        let said = self.run(&format!("compare {flags}")).exits(exit).stdout;
        let json = fs::read(self.repository.root.join("reports/latest/results.json")).unwrap();
        (said, serde_json::from_slice(&json).unwrap())
    }
}

/// The outcomes of the comparison's series at one size.
fn outcomes(json: &Value, size: u32) -> Vec<&Value> {
    let changes = json["comparisons"].as_array().unwrap().iter();
    changes.filter(|it| it["params"]["size"] == size).map(|it| &it["outcome"]).collect()
}

#[test]
fn init_overwrites_nothing_and_its_suite_runs() {
    let project = Project::new().with(".gitignore", "mine\n");
    let first = project.run("init").exits(0).stdout;
    assert!(first.contains("kept  .gitignore") && first.contains("wrote bench/mine.wgsl"));
    project.run("run --set size=1000 --set variants=mine").exits(0);
    assert_eq!(project.results(json!({ "variant": "mine", "status": "ok" })).len(), 3);

    let project = project.with("bench/mine.wgsl", "edited");
    assert!(!project.run("init").exits(0).stdout.contains("wrote"));
    for (file, text) in [(".gitignore", "mine\n"), ("bench/mine.wgsl", "edited")] {
        assert_eq!(fs::read_to_string(project.path(file)).unwrap(), text);
    }
}

#[test]
fn a_slower_starter_fails_the_gate_and_is_named() {
    let starter = Starter::new();
    starter.edit("bench/mine.wgsl", STORE, &store_after("1000"));
    let (said, json) = starter.compare("8Ki", 1);
    assert!(said.contains("mine") && said.contains("distances"), "{said}");
    assert!(outcomes(&json, 8192).contains(&&json!("regressed")));
}

#[test]
fn a_new_tile_is_compared_and_a_wrong_or_endless_kernel_fails_alone() {
    let starter = Starter::new();
    // Either side's shader would miss rows, or lack a constant, with the other's table.
    starter.edit("bench/mine.wgsl", "override TILE: u32 = 64", "const TILE = 128");
    starter.edit("bench/suite.toml", "size / TILE", "size / 128");
    let (_, json) = starter.compare("8Ki", 0);
    let changes = json["comparisons"].as_array().unwrap();
    assert!(changes.len() == 3 && changes.iter().all(|it| it["ratio"].is_f64()), "{changes:?}");

    starter.edit("bench/mine.wgsl", "row >= params.size", "row >= params.size || row == 77");
    let (said, _) = starter.compare("8Ki", 3);
    assert!(said.split_whitespace().collect::<Vec<_>>().join(" ").contains("row 77 to query 0"));

    // A real GPU is never made to hang.
    if json["machine"]["adapter"]["class"] == "software" {
        starter.edit("bench/mine.wgsl", " || row == 77", "");
        starter.edit("bench/mine.wgsl", STORE, &store_after("60000 * u32(params.size > 8192)"));
        let (said, json) = starter.compare("8Ki,512Ki --set dim=4 --set timeout=8s", 3);
        assert!(said.contains("hung"), "{said}");
        assert_eq!(outcomes(&json, 512 << 10), ["failed"; 3]);
        assert!(outcomes(&json, 8192).iter().all(|outcome| **outcome != "failed"));
        assert!(json["results"].as_array().unwrap().iter().any(|it| it["status"] == "ok"));
    }
}
