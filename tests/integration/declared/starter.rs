//! `breakeven init`, and the life of its kernel in a new repository.

use std::fs;

use serde_json::json;

use crate::project::Project;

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
