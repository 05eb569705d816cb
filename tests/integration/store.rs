//! The database: what goes in comes out, whatever happens around it.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Barrier;
use std::time::Duration;
use std::{env, fs, thread};

use breakeven::analysis::summarize;
use breakeven::model::*;
use breakeven::store::Store;
use rusqlite::Connection;
use tempfile::TempDir;

fn scratch() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("results.db");
    (folder, path)
}

fn series(variant: &str, side: Side, regime: Regime) -> Series {
    let block = |process| Block {
        process,
        cpu_ns: (process == 0).then_some(250.5),
        samples_ns: vec![100.1, 101.7 + process as f32, 103.3],
        phases_ns: [("upload".into(), 60.1), ("wait".into(), 41.6 + f64::from(process))].into(),
    };
    Series {
        blocks: [1, 0, 1].map(block).into(),
        kernel_ns: Some(0.1 + 0.2),
        settings: [("upload".into(), "mapped".into())].into(),
        checked: Checked::default().answer("sum", i64::MIN).metric("error", 1e-7),
        ..Series::new(SeriesId { variant: variant.into(), side, regime, threads: 2 })
    }
}

fn template() -> Case {
    let columns = Some(Columns::Range([0, 2]));
    let file = FileInput { paths: vec!["/data/é.csv".into()], columns, header: Some(true) };
    Case { seed: u64::MAX, files: [("values".into(), file)].into(), ..Case::new("sum") }
}

fn case(size: usize) -> CaseResult {
    let mut failed = series("it's \"broken\"", Side::Gpu, Regime::Resident);
    failed.abandon(Status::Failed, "wrong\nanswer");
    let timed = [Regime::Transfer, Regime::Resident].map(|it| series("tree", Side::Gpu, it));
    CaseResult {
        case: template().with("size", size).with("above", 1.0),
        sweep_params: [("above".into(), 1.0.into())].into(),
        cost: Cost { stored_bytes: 64, flops: 16.0, ..Cost::default() },
        facts: [("nulls".into(), 3.into())].into(),
        versions: 4,
        refined: size % 2 == 1,
        series: [&timed[..], &[series("simd_mt", Side::Cpu, Regime::Host), failed]].concat(),
    }
}

fn machine() -> Machine {
    let adapter = Adapter {
        name: "Test GPU".into(),
        backend: "metal".into(),
        class: AdapterClass::Hardware,
        driver: "1.0".into(),
        unified_memory: true,
        timestamps: false,
        limits: Limits {
            binding_bytes: 1 << 32,
            workgroup_bytes: 1 << 15,
            workgroup_threads: 1024,
            subgroups: Some([4, 64]),
        },
    };
    Machine { id: "m1".into(), adapter: Some(adapter), ..Machine::default() }
}

fn run(id: &str, cases: Vec<CaseResult>) -> Run {
    let commit = Commit {
        hash: "abc".into(),
        parents: vec!["def".into()],
        branch: None,
        time: "2026-01-01T09:00:00+01:00".into(),
        subject: "Don't copy twice".into(),
    };
    let info = RunInfo {
        id: id.into(),
        started: "2026-01-02T00:00:00Z".into(),
        commit: Some(commit),
        flags: vec!["--set".into(), "above=1.0".into()],
        ..RunInfo::default()
    };
    let mut op = OpInfo::new("sum", "Adds", "Values")
        .param("type", ParamKind::choice(&["f32"]), "f32", "Type")
        .optional("above", ParamKind::Number { min: None }, "Bound")
        .input(InputInfo::stored("values", InputKind::Numbers, "Column").rows("size"));
    op.variants.push(VariantInfo {
        name: "tree".into(),
        about: "Folds".into(),
        side: Side::Gpu,
        by_request: false,
    });
    let bench = Bench {
        axes: vec![("size".into(), vec![16384.into()]), ("above".into(), vec![1.0.into()])],
        decide: Some(16384.into()),
        timeout: Duration::from_millis(1500),
        ..Bench::new(template())
    };
    Run { info, machine: machine(), ops: vec![op], benches: vec![bench], cases, comparison: None }
}

fn comparison() -> Comparison {
    let change = SeriesChange {
        bench: "sum".into(),
        params: case(16384).case.params,
        series: series("tree", Side::Gpu, Regime::Resident).id,
        outcome: Change::Regressed,
        ratio: Some(1.25),
        interval: Some([1.125, 1.5]),
        baseline_ns: Some(80.0),
        candidate_ns: Some(100.0),
        rounds: 8,
        noise: Some(0.02),
        detectable: Some(0.04),
        phase: Some("wait".into()),
        reason: None,
        gated: true,
        accepted: Some("It's safer".into()),
    };
    Comparison {
        label: "main at def".into(),
        commit: Some(Commit {
            hash: "def".into(),
            branch: Some("main".into()),
            ..Commit::default()
        }),
        flags: vec!["--baseline".into(), "def".into()],
        changes: vec![change],
        notices: vec!["A bench was removed.".into()],
        ..Comparison::default()
    }
}

fn compared_run(id: &str) -> Run {
    Run { comparison: Some(comparison()), ..run(id, vec![case(16384)]) }
}

fn write(path: &Path, run: &Run) {
    let mut store = Store::open(path).unwrap();
    store.begin_run(&Run { cases: Vec::new(), ..run.clone() }).unwrap();
    run.cases.iter().for_each(|case| store.add_case(&run.info.id, case).unwrap());
}

fn read(path: &Path, which: Option<&str>) -> Result<Run, String> {
    let run = Store::open_existing(path).and_then(|store| store.load_run(which));
    run.map_err(|error| format!("{error:#}"))
}

fn figure(path: &Path, sql: &str) -> f64 {
    Connection::open(path).unwrap().query_row(sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_run_comes_back_as_it_was_stored() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("new/folder/results.db");
    let mut run = run("a", vec![case(9), case(2), case(4)]);
    write(&path, &run);
    assert_eq!(read(&path, None).unwrap(), run);

    let mut store = Store::open(&path).unwrap();
    run.cases[1].series.truncate(1);
    run.cases[1].versions = 1;
    store.add_case("a", &run.cases[1]).unwrap();
    run.info = RunInfo { seconds: 1.5, complete: true, commit: None, ..run.info };
    store.finish_run(&run.info).unwrap();
    assert_eq!(read(&path, None).unwrap(), run);
    assert_eq!(figure(&path, "SELECT count(*) FROM blocks"), 21.0, "replaced blocks are gone");
    let median = summarize(&run.cases[1].series[0]).unwrap().median_ns;
    assert_eq!(figure(&path, "SELECT median_ns FROM results WHERE size = 2"), median);
}

#[test]
fn a_comparison_replaces_the_last_and_stays_out_of_trends() {
    let (_folder, path) = scratch();
    write(&path, &compared_run("a"));
    let mut later = Comparison { baseline_cases: vec![case(16384), case(2)], ..comparison() };
    later.changes[0].interval = Some([0.0, f64::INFINITY]);
    later.changes.push(SeriesChange { interval: None, ..later.changes[0].clone() });
    let mut store = Store::open(&path).unwrap();
    store.set_comparison("a", &later).unwrap();
    store.finish_run(&compared_run("a").info).unwrap();
    assert!(store.set_comparison("b", &later).is_err());
    assert_eq!(read(&path, None).unwrap(), Run { comparison: Some(later), ..compared_run("a") });
    let rows = |view| figure(&path, &format!("SELECT count(*) FROM {view}"));
    assert_eq!(["changes", "results", "trends"].map(rows), [2.0, 4.0, 3.0]);
}

#[test]
fn a_refused_write_changes_nothing() {
    let (_folder, path) = scratch();
    let run = run("a", vec![case(1)]);
    write(&path, &run);
    let mut store = Store::open(&path).unwrap();
    let mut unreadable = case(1);
    unreadable.series[2].checked.metrics.insert("error".into(), f64::NAN);
    assert!(store.add_case("a", &unreadable).is_err());
    assert!(store.add_case("b", &case(2)).is_err());
    assert!(store.begin_run(&run).is_err());
    assert_eq!(read(&path, None).unwrap(), run);
}

#[test]
fn runs_are_found_by_time_id_or_prefix() {
    let (_folder, path) = scratch();
    assert!(read(&path, None).unwrap_err().contains("does not exist"));
    assert!(!path.exists());
    Store::open(&path).unwrap();
    assert!(read(&path, None).unwrap_err().contains("no runs yet"));
    for (id, second) in [("ab", "00"), ("abc1", "01.5"), ("abd2", "01")] {
        let mut run = run(id, vec![]);
        run.info.started = format!("2026-01-02T00:00:{second}Z");
        write(&path, &run);
    }
    for (which, id) in [(None, "abc1"), (Some("ab"), "ab"), (Some("abd"), "abd2")] {
        assert_eq!(read(&path, which).unwrap().info.id, id);
    }
    for (which, cause) in [("a", "several runs"), ("%", "no run's id"), ("", "is empty")] {
        assert!(read(&path, Some(which)).unwrap_err().contains(cause), "{which}");
    }
}

#[test]
fn other_files_are_refused_and_left_untouched() {
    let (_folder, path) = scratch();
    let after = |sql: &str| {
        Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        let bytes = fs::read(&path).unwrap();
        fs::remove_file(&path).unwrap();
        bytes
    };
    let foreign = after("CREATE TABLE runs (id)");
    write(&path, &run("a", vec![case(1)]));
    let good = fs::read(&path).unwrap();
    let newer = after("PRAGMA user_version = 2");
    let mut overwritten = good.clone();
    overwritten[4096..8192].fill(0xff);
    for (bytes, cause) in [
        (b"\n".to_vec(), "not a breakeven database"),
        (b"size,time\n".repeat(100), "not a breakeven database"),
        (foreign, "not a breakeven database"),
        (newer, "a newer breakeven"),
        (good[..good.len() / 2].to_vec(), "damaged"),
        (overwritten, "damaged"),
    ] {
        fs::write(&path, &bytes).unwrap();
        let writing = format!("{:#}", Store::open(&path).unwrap_err());
        for error in [writing, read(&path, None).unwrap_err()] {
            assert!(error.contains(cause) && error.contains("results.db"), "{error}");
        }
        assert!(fs::read(&path).unwrap() == bytes, "{cause}");
    }
}

#[test]
fn several_writers_make_and_share_one_file() {
    let (_folder, path) = scratch();
    let runs = ["a", "b", "c", "d", "e", "f"].map(|id| run(id, (0..4).map(case).collect()));
    let start = Barrier::new(runs.len());
    thread::scope(|scope| {
        for run in &runs {
            scope.spawn(|| {
                start.wait();
                write(&path, run);
            });
        }
    });
    for run in &runs {
        assert_eq!(&read(&path, Some(&run.info.id)).unwrap(), run);
    }
    assert_eq!(figure(&path, "SELECT count(DISTINCT series) FROM results"), 16.0);
}

#[test]
fn a_kill_keeps_every_finished_case() {
    const VICTIM: &str = "DATABASE_TO_DIE_IN";
    if let Some(path) = env::var_os(VICTIM) {
        write(path.as_ref(), &run("a", vec![]));
        let mut store = Store::open(path.as_ref()).unwrap();
        return (0..10_000).for_each(|size| {
            store.add_case("a", &case(size)).unwrap();
            eprintln!("stored");
        });
    }
    for finished in 1..12 {
        let (_folder, path) = scratch();
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["store::a_kill_keeps", "--nocapture"]).env(VICTIM, &path);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        assert_eq!(lines.nth(finished - 1).unwrap().unwrap(), "stored");
        thread::sleep(Duration::from_micros(250) * finished as u32);
        child.kill().unwrap();
        child.wait().unwrap();
        let cases = read(&path, None).unwrap().cases;
        assert_eq!(cases, (0..cases.len().max(finished)).map(case).collect::<Vec<_>>());
        write(&path, &run("b", vec![case(1)]));
    }
}

#[test]
fn the_documented_queries_find_rows() {
    let (_folder, path) = scratch();
    write(&path, &compared_run("first"));
    Store::open(&path).unwrap().finish_run(&compared_run("first").info).unwrap();
    let page = include_str!("../../docs/database.md");
    let queries = page.split("```sql\n").skip(1).filter_map(|rest| rest.split(';').next());
    let rows = queries.map(|sql| figure(&path, &format!("SELECT count(*) FROM ({sql})")));
    assert_eq!(rows.collect::<Vec<_>>(), [2.0, 1.0, 1.0, 1.0, 1.0]);
}
