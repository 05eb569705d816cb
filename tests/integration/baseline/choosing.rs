//! Which commit is the baseline.

use std::fs;
use std::process::Command;

use breakeven::baseline::{Obstacle, Project};

use super::scratch::{Scratch, obstacle};

/// Two commits on `feature`, and two on `main` since they parted at the returned commit.
fn diverged() -> (Scratch, String) {
    let (repo, _) = Scratch::new();
    let fork = repo.commit("fork");
    repo.git(&["switch", "-c", "feature"]);
    repo.commit("slow");
    repo.commit("still slow");
    repo.git(&["switch", "main"]);
    repo.commit("later");
    repo.commit("latest");
    (repo, fork)
}

#[test]
fn on_the_default_branch_it_is_the_parent_or_a_dirty_head() {
    let (repo, first) = Scratch::new();
    let second = repo.commit("second");
    repo.write("notes.txt", "untracked");
    let baseline = repo.project().baseline(None).unwrap();
    assert_eq!((baseline.hash, baseline.subject.as_str()), (first.clone(), "first"));
    repo.git(&["switch", "--detach"]);
    assert_eq!(repo.baseline(None), first);
    repo.write("code", "dirty");
    assert_eq!(repo.baseline(None), second);
}

#[test]
fn a_second_push_still_compares_with_the_merge_base() {
    let (repo, fork) = diverged();
    for options in
        [&[][..], &["--single-branch"], &["--depth=1"], &["--depth=1", "--no-single-branch"]]
    {
        let clone = repo.cloned(&[options, &["--branch=feature"]].concat());
        let before = clone.state();
        assert_eq!(clone.baseline(None), fork, "{options:?}");
        assert_eq!(clone.state(), before);
    }
    repo.git(&["switch", "feature"]);
    assert_eq!(repo.baseline(None), fork);
}

#[test]
fn the_default_branch_is_the_remotes_or_is_asked_for() {
    let (repo, fork) = diverged();
    repo.git(&["branch", "--move", "develop"]);
    repo.git(&["branch", "master", "feature~1"]);
    let clone = repo.cloned(&["--branch=feature"]);
    assert_eq!(clone.baseline(None), fork);
    clone.git(&["remote", "set-head", "origin", "--delete"]);
    assert_eq!(clone.baseline(None), fork);

    repo.git(&["branch", "main"]);
    assert_eq!(obstacle(repo.project().baseline(None)), Obstacle::UnknownDefaultBranch);
}

#[test]
fn a_stale_local_default_branch_does_not_age_the_baseline() {
    let (repo, fork) = diverged();
    let clone = repo.cloned(&[]);
    let tip = clone.git(&["rev-parse", "HEAD"]);
    clone.git(&["switch", "-c", "mine"]);
    clone.git(&["branch", "--force", "main", &fork]);
    clone.commit("mine");
    assert_eq!(clone.baseline(None), tip);
}

#[test]
fn a_pull_requests_merge_commit_compares_with_its_first_parent() {
    let (repo, fork) = diverged();
    repo.git(&["switch", "--detach", "main"]);
    repo.git(&["merge", "--strategy=ours", "feature"]);
    assert_eq!(repo.baseline(None), repo.git(&["rev-parse", "main"]));

    // Into another branch than the default, fetched as GitHub's checkout does.
    repo.git(&["switch", "--detach", &fork]);
    let release = repo.commit("release");
    repo.git(&["merge", "--strategy=ours", "feature"]);
    repo.git(&["update-ref", "refs/pull/7/merge", "HEAD"]);
    repo.git(&["switch", "main"]);
    let job = Scratch::empty();
    job.git(&["remote", "add", "origin", &repo.url()]);
    job.git(&["fetch", "--depth=1", "origin", "refs/pull/7/merge:refs/remotes/pull/7/merge"]);
    job.git(&["switch", "--detach", "pull/7/merge"]);
    assert_eq!(job.baseline(None), release);
}

#[test]
fn a_branch_that_merged_the_default_in_is_no_pull_request_merge() {
    let (repo, _) = diverged();
    repo.git(&["switch", "--detach", "feature"]);
    repo.git(&["merge", "--strategy=ours", "main"]);
    assert_eq!(repo.baseline(None), repo.git(&["rev-parse", "main"]));
}

#[test]
fn a_shallow_clone_does_not_take_an_older_base_that_it_happens_to_have() {
    let (repo, fork) = diverged();
    repo.git(&["switch", "--detach", &format!("{fork}~1")]);
    let old = repo.git(&["commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "old side branch"]);
    for branch in ["feature", "main"] {
        repo.git(&["switch", branch]);
        repo.git(&["merge", "--strategy=ours", &old]);
    }
    let clone = repo.cloned(&["--depth=2", "--no-single-branch", "--branch=feature"]);
    assert_eq!(clone.git(&["merge-base", "HEAD", "origin/main"]), old);
    let expected = repo.git(&["merge-base", "feature", "main"]);
    assert_eq!(clone.baseline(None), expected);
}

#[test]
fn a_shallow_clone_fetches_a_named_revision() {
    let (repo, fork) = diverged();
    repo.git(&["tag", "--annotate", "--message=v1", "v1", &fork]);
    for revision in [&fork, &fork[..10], "v1", "HEAD~2", "main~2", "origin/main^^"] {
        let clone = repo.cloned(&["--depth=1", "--branch=feature"]);
        let before = clone.state();
        assert_eq!(clone.baseline(Some(revision)), fork, "{revision}");
        assert_eq!(clone.state(), before);
    }
    let clone = repo.cloned(&["--depth=1"]);
    assert!(obstacle(clone.project().baseline(Some("mian"))).is_bad_input());
}

#[test]
fn a_shallow_clone_that_cannot_fetch_prints_a_command_that_works() {
    let (repo, fork) = diverged();
    let parent = repo.git(&["rev-parse", "main^"]);
    for (branch, expected) in [("--branch=main", parent), ("--branch=feature", fork)] {
        let clone = repo.cloned(&["--depth=1", branch]);
        let away = repo.outside("away");
        fs::rename(&repo.root, &away).unwrap();
        let Obstacle::MissingHistory { command, .. } = obstacle(clone.project().baseline(None))
        else {
            panic!("{branch} should lack history");
        };
        fs::rename(&away, &repo.root).unwrap();
        assert!(Command::new("sh").args(["-c", &command]).output().unwrap().status.success());
        fs::rename(&repo.root, &away).unwrap();
        assert_eq!(clone.baseline(None), expected, "{command}");
        fs::rename(&away, &repo.root).unwrap();
    }
}

#[test]
fn a_first_commit_is_told_apart_from_a_bad_revision() {
    let (repo, first) = Scratch::new();
    for repo in [&Scratch::empty(), &repo, &repo.cloned(&["--depth=1"])] {
        let found = obstacle(repo.project().baseline(None));
        assert!(matches!(found, Obstacle::NothingToCompare(_)) && !found.is_bad_input());
    }
    for revision in ["", "nope", "HEAD~1", "--all", "-h", "^HEAD", "HEAD..HEAD", "HEAD:code"] {
        let found = obstacle(repo.project().baseline(Some(revision)));
        assert_eq!(found, Obstacle::BadRevision(revision.into()));
    }
    assert_eq!(repo.baseline(Some(":/first")), first);
}

#[test]
fn a_bad_project_file_is_refused_with_its_line() {
    let repo = Scratch::empty();
    for (text, expected) in [
        ("build = 'make'\nwroker = 'w'", "did you mean `worker`?"),
        ("\nbuild = 'make'", "`build` needs `worker`"),
        ("worker = 'w'\nbuild = ['make']", "expected a shell command"),
        ("build = 'make'\nworker = '../w'", "within"),
    ] {
        repo.write("breakeven.toml", text);
        let error = Project::find(&repo.root).unwrap_err().to_string();
        assert!(error.contains(expected) && error.contains("breakeven.toml:2:"), "{error}");
    }
}
