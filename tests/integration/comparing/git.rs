//! Git as people have it. `baseline` tests the choice of a commit in more detail.

use std::fs;

use breakeven::model::Change;

use super::rig::{Rig, SUITE, takes};
use crate::baseline::scratch::Scratch;
use crate::project::Finished;

/// `main` takes 100 ms, and the branch `work` 200 ms in both its commits.
fn slow_branch() -> Rig {
    let rig = Rig::new();
    rig.git(&["switch", "--create", "work"]);
    rig.commit(&takes(200));
    rig.write("notes", "unrelated");
    rig.commit(&takes(200));
    rig
}

#[test]
fn a_second_push_is_still_slow_and_reuses_the_baselines_build() {
    let rig = slow_branch();
    rig.compare("").exits(1);
    rig.write("notes", "still unrelated");
    rig.commit(&takes(200));
    rig.compare("").exits(1);
    assert_eq!(rig.builds(), 3);
    assert_eq!(rig.comparison().flags, ["--baseline", &rig.git(&["rev-parse", "main"])]);
}

#[test]
fn a_dirty_tree_is_the_candidate_and_is_left_alone() {
    let rig = Rig::new();
    rig.write("code", &takes(150));
    rig.git(&["add", "code"]);
    rig.write("code", &takes(300));
    let before = rig.state();
    rig.compare("").exits(1);
    rig.assert_ratio(3.0);
    assert!(rig.stored().info.dirty);
    assert_eq!(rig.state(), before);
}

#[test]
fn a_shallow_pull_request_merge_fetches_its_base_or_says_how() {
    let origin = slow_branch();
    origin.git(&["switch", "--create", "merged", "main"]);
    origin.git(&["merge", "--no-ff", "work", "--message", "Merge work into main"]);
    let shallow = || {
        let clone = Rig(origin.cloned(&["--depth=1", "--branch=merged"]));
        clone.git(&["switch", "--detach"]);
        clone
    };
    let clone = shallow();
    clone.compare("--baseline HEAD^1").exits(1);
    assert_eq!(clone.comparison().commit.unwrap().hash, origin.git(&["rev-parse", "main"]));

    let clone = shallow();
    clone.git(&["remote", "set-url", "origin", clone.outside("gone").to_str().unwrap()]);
    clone.compare("--baseline HEAD^1").exits(3).complains("git fetch");
}

#[test]
fn a_first_commit_or_a_bad_revision_builds_nothing() {
    let rig = Rig::new();
    rig.compare("").exits(3).complains("nothing to compare");
    rig.compare("--baseline mian").exits(2).complains("`mian` names no commit");
    assert_eq!(rig.builds(), 0);
}

#[test]
fn a_baseline_may_predate_breakeven_or_not_build() {
    let rig = Rig(Scratch::empty());
    rig.commit("before");
    rig.project_in("");
    rig.write("build.sh", "echo no such crate >&2; exit 1");
    rig.commit("broken");
    rig.project_in("");
    rig.commit(&takes(100));
    rig.compare("--baseline HEAD~2").exits(3).complains("has no breakeven.toml");
    rig.compare("").exits(3).complains("does not build").complains("no such crate");
}

#[test]
fn a_project_in_a_subfolder_has_its_code_in_a_submodule_and_its_data_ignored() {
    let library = Scratch::empty();
    library.commit(&takes(100));
    let rig = Rig(Scratch::empty());
    let folder = rig.root.join("my benches");
    rig.project_in("my benches");
    rig.git(&["submodule", "add", &library.url(), "library"]);
    std::os::unix::fs::symlink("../library/code", folder.join("code")).unwrap();
    rig.write(".gitignore", "*.csv");
    rig.write(folder.join("some data.csv"), "price\n1.5\n2.25\n");
    let suite = SUITE.replace("size = '64Ki'", "inputs.values.file = 'some data.csv'");
    rig.write(folder.join("suite.toml"), &suite);
    rig.commit("first");
    library.commit(&takes(200));
    rig.git(&["submodule", "update", "--remote"]);
    rig.write(folder.join("suite.toml"), &format!("{suite}threshold = '4%'"));
    rig.commit("second");

    let mut command = rig.command("compare --adapter none --db ../.breakeven/results.db");
    command.arg(folder.join("suite.toml")).current_dir(&folder);
    Finished::from(command.output().unwrap()).exits(1);
    assert_eq!(rig.change().outcome, Change::Regressed);
    assert_eq!(rig.stored().cases[0].series[0].checked.answer["sum"], 3.75);
    assert!(rig.comparison().notices[0].contains("from 3% to 4%"));
}

#[test]
fn with_no_recipe_and_no_declared_code_there_is_nothing_to_compare() {
    let rig = Rig::new();
    fs::remove_file(rig.root.join("breakeven.toml")).unwrap();
    rig.compare("suite.toml").exits(3).complains("no bench declares");
}
