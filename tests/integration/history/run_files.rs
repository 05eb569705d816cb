//! Run files, shards, pruning, and the files of earlier releases.

use std::fs;

use breakeven::analysis::{summarize, verdicts};
use breakeven::model::{Regime, Run, Shard};
use breakeven::store::{Store, run_file};

use super::{DB, json, made_up, store};
use crate::made_up::MadeUp;
use crate::project::Project;

fn stored(project: &Project, id: Option<&str>) -> Run {
    Store::open_existing(&project.path(DB)).unwrap().load_run(id).unwrap()
}

fn count(project: &Project, table: &str) -> i64 {
    let db = rusqlite::Connection::open(project.path(DB)).unwrap();
    db.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
}

fn with_file(project: Project, name: &str, run: Run) -> Project {
    fs::write(project.path(name), run_file::write(run).unwrap()).unwrap();
    project
}

#[test]
fn a_run_travels_with_its_verdicts_and_imports_once() {
    let (source, target) = (Project::new(), Project::new());
    let run = MadeUp::scan("scan").run();
    store(&source.path(""), [run.clone()]);
    let file = source.command("export --format run").output().unwrap().stdout;
    fs::write(target.path("run"), &file).unwrap();
    target.run("import run").exits(0);
    let before = fs::read(target.path(DB)).unwrap();
    target.run("import run").exits(0);
    assert!(fs::read(target.path(DB)).unwrap() == before);

    let [sent, received] = [run, stored(&target, None)].map(|run| verdicts(&run).remove(0));
    assert_eq!(
        (sent.verdict, sent.wins, sent.reason),
        (received.verdict, received.wins, received.reason)
    );
    fs::write(target.path("cut"), &file[..file.len() / 2]).unwrap();
    target.run("import cut").exits(2).complains("cut short");
}

/// More cases, series and processes than the core suite has on a GPU, narrowing included.
#[test]
fn a_large_run_fits_in_200_kb() {
    let mut run = MadeUp::scan("first").run();
    for bench in 0..10 {
        let mut bench = MadeUp::scan(&format!("bench {bench}"))
            .sweep("size", (10..20).map(|power| 1_i64 << power))
            .noise(0.05, bench);
        for (variant, regime) in
            ["a", "b"].into_iter().flat_map(|name| Regime::GPU.map(|it| (name, it)))
        {
            bench = bench.gpu(variant, regime, |size| 6e4 + size);
        }
        let earlier = run.cases.len();
        bench.add_to(&mut run);
        for case in &mut run.cases[earlier..] {
            let ids: Vec<_> = case.series.iter().map(|series| series.id.clone()).collect();
            (3..8).for_each(|process| bench.add_process(case, process, &ids));
        }
    }
    let bytes = run_file::write(run).unwrap().len();
    assert!(bytes < 200_000, "{bytes}");
}

#[test]
fn shards_import_as_one_run_and_a_second_attempt_as_another() {
    let shard = |number: usize, part: usize| {
        let mut run = made_up(number, "abc", &format!("bench {part}"), 100.0);
        run.info.shards =
            vec![Shard { id: run.info.id.clone(), part, parts: 3, benches: Vec::new() }];
        run
    };
    let mut project = Project::new();
    for (number, part) in [(0, 2), (1, 3), (2, 1)] {
        project = with_file(project, &format!("{number}.json.gz"), shard(number, part));
    }
    project.run("import 1.json.gz").exits(0);
    project.run("import .").exits(0);
    assert_eq!((count(&project, "run_list"), stored(&project, None).cases.len()), (1, 3));
    let second = Store::open_existing(&project.path(DB)).unwrap().load_shard("run-0000").unwrap();
    assert_eq!(second.benches, shard(0, 2).benches);

    let whole = stored(&project, None);
    let project = with_file(with_file(project, "whole", whole), "again", shard(3, 1));
    project.run("import whole again").exits(0);
    assert_eq!([count(&project, "run_list"), count(&project, "trends")], [2, 4]);
}

#[test]
fn pruning_thins_old_runs_alone_and_keeps_their_figures() {
    let project = Project::new();
    let (mut old, mut new) = (made_up(0, "a", "scan", 100.0), made_up(1, "b", "scan", 100.0));
    old.info.started = "2001-01-01T00:00:00Z".into();
    new.info.started = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
    project.run("prune --older-than 90d").exits(2);
    store(&project.path(""), [old.clone(), new.clone()]);
    project.run("prune").exits(2);
    assert!(
        project.run("prune --older-than 90d").exits(0).stdout.contains("12 samples from 1 run")
    );

    assert_eq!(stored(&project, Some(&new.info.id)), new);
    let thinned = stored(&project, Some(&old.info.id));
    let [before, after] = [old, thinned].map(|run| summarize(&run.cases[0].series[0]).unwrap());
    assert_eq!(after, breakeven::model::Summary { samples: 6, ..before });
}

/// Never make these files again: they stand for what users have.
#[test]
fn format_1_opens_whole() {
    let project = Project::new();
    fs::create_dir(project.path(".breakeven")).unwrap();
    let db = rusqlite::Connection::open(project.path(DB)).unwrap();
    db.execute_batch(include_str!("../../data/database-1.sql")).unwrap();
    let run = stored(&project, None);
    let changes = &run.comparison.as_ref().unwrap().changes;
    assert_eq!((run.cases.len(), changes.len() as i64), (1, count(&project, "changes")));
    assert_eq!(run.benches[0].formerly.as_deref(), Some("total"));

    let frozen = run_file::read(include_bytes!("../../data/run-1.json.gz")).unwrap();
    assert_eq!(run_file::read(&run_file::write(run).unwrap()).unwrap(), frozen);
    project.run("report").exits(0);
    let history = json(project.run("history --json"));
    assert_eq!(super::commits(&history["series"][0]), ["c3"]);
    store(&project.path(""), [made_up(0, "a", "scan", 100.0)]);
}
