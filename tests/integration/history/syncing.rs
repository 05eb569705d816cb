//! Many jobs at once, on one data branch and on one database.

use std::process::{Child, Command, Stdio};

use breakeven::store::run_file;

use super::{json, made_up, store};
use crate::baseline::scratch::Scratch;
use crate::comparing::rig::Rig;
use crate::project::{Finished, Project};

const JOBS: usize = 12;

fn all_at_once(commands: impl Iterator<Item = Command>) {
    let start =
        |mut command: Command| command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let children: Vec<Child> = commands.map(|command| start(command).unwrap()).collect();
    for child in children {
        Finished::from(child.wait_with_output().unwrap()).exits(0);
    }
}

fn bare_repository() -> (Scratch, String) {
    let (source, head) = Scratch::new();
    (source.cloned(&["--bare"]), head)
}

#[test]
fn twelve_jobs_push_to_one_branch_and_lose_no_run() {
    let (remote, head) = bare_repository();
    let job = |number| {
        let job = Rig(remote.cloned(&["--depth=1"]));
        store(&job.root, [made_up(number, &head, "scan", 100.0)]);
        job
    };
    let jobs: Vec<_> = (0..JOBS).map(job).collect();
    all_at_once(jobs.iter().map(|job| job.command("sync --push")));

    let reader = Rig(remote.cloned(&["--single-branch"]));
    reader.run("sync").exits(0);
    assert_eq!(json(reader.run("history --json"))["series"][0]["points"], JOBS);
    let tip = remote.git(&["rev-parse", "breakeven-data"]);
    reader.run("sync --push").exits(0);
    assert_eq!(remote.git(&["rev-parse", "breakeven-data", "main"]), format!("{tip}\n{head}"));
}

#[test]
fn only_the_main_trend_is_pushed_and_only_to_a_data_branch() {
    let (remote, head) = bare_repository();
    let job = Rig(remote.cloned(&[]));
    job.git(&["switch", "--create", "work"]);
    let mut dirty = made_up(0, &head, "scan", 1.0);
    dirty.info.dirty = true;
    store(&job.root, [dirty, made_up(1, &job.commit("work"), "scan", 1.0)]);
    job.run("sync --push").exits(0);
    assert_eq!(remote.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");

    store(&job.root, [made_up(2, &head, "scan", 1.0)]);
    job.run("sync --push --data-branch main").exits(2).complains("other files");
    remote.git(&["config", "receive.hideRefs", "refs/heads/breakeven-data"]);
    job.run("sync --push").exits(3).complains("cannot push");
}

#[test]
fn twelve_writers_make_one_database_and_lose_no_run() {
    let project = Project::new();
    for number in 0..JOBS {
        let file = run_file::write(made_up(number, "abc", "scan", 100.0)).unwrap();
        std::fs::write(project.path(number.to_string()), file).unwrap();
    }
    // Each also brings the run of the next.
    all_at_once(
        (0..JOBS).map(|job| project.command(&format!("import {job} {}", (job + 1) % JOBS))),
    );
    assert_eq!(json(project.run("history --json"))["series"][0]["points"], JOBS);
}
