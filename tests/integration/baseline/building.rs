//! Turning commits and working trees into workers.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::thread;

use breakeven::baseline::{Layout, Obstacle, Project};

use super::scratch::{Scratch, obstacle, source, worker, workers};

#[test]
fn each_side_has_its_own_files_and_recipe_and_the_checkout_is_untouched() {
    let (repo, _) = Scratch::new();
    repo.write(".gitignore", "*.csv");
    repo.write("gone", "");
    repo.recipe("", "cat code; ls");
    repo.commit("old\n");
    repo.write("code", "staged\n");
    repo.git(&["add", "code"]);
    repo.git(&["update-index", "--assume-unchanged", "code"]);
    repo.write("code", "new\n");
    repo.write("new file", "");
    repo.write("data.csv", "");
    fs::remove_file(repo.root.join("gone")).unwrap();
    repo.recipe("", "ls; cat code");

    let before = (repo.state(), repo.git(&["count-objects"]));
    assert_eq!(
        workers(&repo.project(), "HEAD"),
        [
            "old\nbreakeven.toml\ncode\ngone\ntarget\n",
            "breakeven.toml\ncode\nnew file\ntarget\nnew\n"
        ]
    );
    assert_eq!((repo.state(), repo.git(&["count-objects"])), before);
}

#[test]
fn a_snapshot_ignores_later_edits_and_reports() {
    let (repo, _) = Scratch::new();
    let project = repo.project();
    let snapshot = project.snapshot(&[]).unwrap();
    repo.write("out/index.html", "");
    assert_eq!(project.snapshot(&[&repo.root.join("out")]).unwrap().tree, snapshot.tree);
    repo.write("code", "later");
    assert_eq!(worker(&project, &snapshot), "first");
}

#[test]
fn a_folder_may_become_a_link() {
    let repo = Scratch::empty();
    repo.recipe("", "cat lib/code");
    repo.write("lib/code", "folder");
    repo.commit("first");
    fs::remove_dir_all(repo.root.join("lib")).unwrap();
    symlink(".", repo.root.join("lib")).unwrap();
    assert_eq!(workers(&repo.project(), "HEAD"), ["folder", "first"]);
}

#[test]
fn a_build_sees_its_stamp_and_nothing_of_the_last_build_or_the_repository() {
    let repo = Scratch::empty();
    let script = "test ! -e litter && ! git rev-parse && cat kept && echo $BREAKEVEN_STAMP";
    repo.recipe("", &format!("{script} && touch litter && echo spoiled >kept"));
    repo.write("kept", "stamp ");
    repo.commit("first");
    let project = repo.project();
    let head = source(&project, "HEAD");
    let built = [Layout::First, Layout::Second].map(|layout| project.build(&head, layout).unwrap());
    assert_ne!(built[0].stamp, built[1].stamp);
    for built in built {
        assert_eq!(fs::read_to_string(&built.program).unwrap(), format!("stamp {}\n", built.stamp));
    }
}

#[test]
fn workers_are_cached_by_their_files_and_flags() {
    let (repo, _) = Scratch::new();
    repo.commit("first");
    let project = repo.project();
    assert_eq!(workers(&project, "HEAD~1"), ["first", "first"]);
    assert_eq!(repo.builds(), 1);
    repo.write("../.cargo/config.toml", "build.rustflags = ['-Ctarget-cpu=native']");
    workers(&project, "HEAD");
    assert_eq!(repo.builds(), 2);
}

#[test]
fn the_cache_is_bounded_but_keeps_workers_in_use() {
    let (repo, _) = Scratch::new();
    let project = repo.project();
    let build = |code: usize| {
        repo.write("code", &code.to_string());
        project.build(&project.snapshot(&[]).unwrap(), Layout::First).unwrap()
    };
    let held = build(0);
    let programs: Vec<_> = (1..16).map(|code| build(code).program).collect();
    assert!(held.program.exists() && !programs[0].exists());
    assert!(programs[3..].iter().all(|program| program.exists()));
}

#[test]
fn a_project_may_be_in_a_subfolder_of_a_sparse_linked_worktree() {
    let repo = Scratch::empty();
    repo.recipe("my bench", "cat ../code");
    repo.commit("old");
    repo.commit("new");
    let linked = repo.outside("linked tree");
    repo.git(&["worktree", "add", "--detach", linked.to_str().unwrap()]);
    repo.git(&["-C", linked.to_str().unwrap(), "sparse-checkout", "set", "my bench"]);
    let project = Project::find(&linked.join("my bench")).unwrap();
    assert_eq!(workers(&project, "HEAD~1"), ["old", "new"]);
}

#[test]
fn a_partial_clone_fetches_the_baselines_files() {
    let (repo, _) = Scratch::new();
    repo.commit("second");
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = repo.cloned(&["--filter=blob:none"]);
    assert_eq!(workers(&clone.project(), "HEAD~1"), ["first", "second"]);
}

#[test]
fn submodules_are_at_each_sides_own_commit() {
    let [(inner, _), (library, _), (repo, _)] = [(); 3].map(|()| Scratch::new());
    library.git(&["submodule", "add", &inner.url(), "inner"]);
    library.commit("old ");
    repo.git(&["submodule", "add", &library.url(), "my lib"]);
    repo.recipe("", "cat *lib/code *lib/inner/code");
    repo.commit("old");
    library.commit("new ");
    repo.git(&["submodule", "update", "--remote"]);
    repo.commit("new");

    let clone = repo.cloned(&["--recurse-submodules", "--shallow-submodules"]);
    clone.write("my lib/inner/code", "dirty");
    let before = clone.state();
    assert_eq!(workers(&clone.project(), "HEAD~1"), ["old first", "new dirty"]);
    assert_eq!(clone.state(), before);
    clone.git(&["rm", "--force", "my lib"]);
    assert_eq!(worker(&clone.project(), &source(&clone.project(), "HEAD")), "new first");

    let project = repo.cloned(&[]);
    let project = project.project();
    assert_eq!(source(&project, "HEAD").tree, project.snapshot(&[]).unwrap().tree);
}

#[test]
fn a_baseline_may_predate_breakeven_or_not_build() {
    let repo = Scratch::empty();
    let early = repo.commit("early");
    repo.recipe("", "seq 100 >&2; exit 7");
    let broken = repo.commit("broken");
    repo.write("breakeven.toml", "build = 'true'\nworker = 'target/w'");
    let idle = repo.commit("idle");
    repo.recipe("", "cat code");
    repo.commit("good");
    let project = repo.project();
    let failure = |hash| obstacle(project.build(&source(&project, hash), Layout::First));

    assert_eq!(failure(&early), Obstacle::NoRecipe { side: format!("commit {early:.10}") });
    let Obstacle::BuildFailed { cause, log, .. } = failure(&broken) else { panic!("it built") };
    assert!(cause.ends_with("\n99\n100") && !cause.contains("\n50\n"), "{cause}");
    assert_eq!(fs::read_to_string(log).unwrap().lines().count(), 100);
    // The worker of the build before must not pass for this one's.
    assert_eq!(workers(&project, "HEAD"), ["good", "good"]);
    assert!(failure(&idle).to_string().contains("made no program"));
}

#[test]
fn two_comparisons_at_once_take_turns() {
    let repo = Scratch::empty();
    repo.recipe("", "sleep 0.3; cat code");
    let commits = [repo.commit("one"), repo.commit("two")];
    let built = thread::scope(|scope| {
        let builds = commits.each_ref().map(|hash| {
            let project = repo.project();
            scope.spawn(move || worker(&project, &source(&project, hash)))
        });
        builds.map(|build| build.join().unwrap())
    });
    assert_eq!(built, ["one", "two"]);
}

const PROGRAM: &str = r#"
#[inline(never)]
fn times<const N: usize>(x: usize) -> usize { x * N }
fn main() {
    let functions = [times::<3>, times::<5>, times::<7>, times::<11>, times::<13>];
    let alignment = functions.map(|f| 1 << (f as usize).trailing_zeros()).into_iter().min();
    print!("{} {} {} {}", include_str!("../code"), cfg!(mine), env!("BREAKEVEN_STAMP"), alignment.unwrap_or(0));
}"#;

#[test]
fn cargo_builds_each_side_aligned_with_the_users_flags() {
    let repo = Scratch::empty();
    let manifest = "[package]\nname = 'tiny'\nedition = '2024'\n";
    repo.write("Cargo.toml", manifest);
    repo.write("src/main.rs", PROGRAM);
    repo.write("breakeven.toml", "build = 'unset RUSTFLAGS; cargo build --release --offline'\nworker = 'target/release/tiny'");
    repo.write(
        "../.cargo/config.toml",
        "[build]\nrustflags = ['--cfg=mine']\ntarget-dir = 'shared'\nbuild-dir = 'shared'",
    );
    repo.commit("old");
    // The baseline's checkout lies within this workspace, and must not be claimed by it.
    repo.write("Cargo.toml", &format!("{manifest}[workspace]\n"));
    repo.write("code", "new");

    let project = repo.project();
    let (old, new) = (source(&project, "HEAD"), project.snapshot(&[]).unwrap());
    for (side, layout, code, alignment) in [
        (&old, Layout::First, "old", 64),
        (&new, Layout::First, "new", 64),
        (&old, Layout::Second, "old", 128),
    ] {
        let built = project.build(side, layout).unwrap();
        let said = String::from_utf8(Command::new(&built.program).output().unwrap().stdout);
        assert_eq!(said.unwrap(), format!("{code} true {} {alignment}", built.stamp));
    }
    assert!(!repo.outside("shared").exists());
}
