//! Other tools' files.

use std::path::PathBuf;

use serde_json::Value;

use super::{commits, csv, json};
use crate::project::Project;

/// The latest value of a series, with its unit and direction.
fn latest(history: &Value, name: &str) -> String {
    let mut all = history["series"].as_array().unwrap().iter();
    let series = all.find(|series| series["name"] == name).unwrap_or_else(|| panic!("no {name}"));
    let [unit, better] = ["unit", "better"].map(|key| series[key].as_str().unwrap());
    format!("{:.1} {unit} {better}", series["latest"]["value"].as_f64().unwrap())
}

#[test]
fn a_table_keeps_its_order_and_its_repeats_and_imports_once() {
    let rows = "b,2026-02-01,5\nb,2026-02-01,5\nz,1961-01-01,5\ny,,NaN\na,,9\nc,,9\nd,,9\n";
    let project = Project::new().with("my.bench.csv", &format!("commit,time,value\n{rows}"));
    project.run("import my.bench.csv").exits(0).complains("line 5 has no finite value");
    assert!(project.run("import my.bench.csv").exits(0).stdout.contains("0 points"));
    let series = &json(project.run("history --json"))["series"][0];
    assert_eq!((&series["name"], &series["points"]), (&"my.bench".into(), &6.into()));
    assert_eq!(commits(series), ["a"]);
}

#[test]
fn one_bad_file_imports_nothing_and_is_named() {
    for (name, text, cause) in [
        ("b.csv", "commit,time,value\na,,1\nb,,fast\n", "line 3"),
        ("b.csv", "commit,time,value\na,01/02/2026,1\n", "is not a time"),
        ("b.csv", "commit,time,value,bench\na,,1,x\n", "would not be read"),
        ("b.json", "[\n{\"name\": \"a\", \"unit\": \"ns\"}]", "line 2"),
        ("b.json", "{\"benchmarks\": [", "not valid JSON"),
        ("b.json", "{\"benchmarks\": []}", "no results"),
        ("b.json", "{\"a\": 1}", "breakeven reads"),
    ] {
        let project = Project::new().with("a.csv", &csv([1.0])).with(name, text);
        project.run(&format!("import a.csv {name}")).exits(2).complains(name).complains(cause);
        assert_eq!(json(project.run("history --json"))["series"], serde_json::json!([]));
    }
}

#[test]
fn units_convert_so_that_a_series_goes_on() {
    let file = |value: f64, unit: &str| {
        let rate = r#"{"name": "rate", "value": 2, "unit": "MiB/ms", "range": "±5%"}"#;
        format!(r#"[{{"name": "time", "value": {value}, "unit": "{unit}"}}, {rate}]"#)
    };
    let project = Project::new().with("a", &file(900.0, "us")).with("b", &file(1.5, "ms/op"));
    project.run("import a b").exits(0).complains("--commit");
    let history = json(project.run("history --json"));
    assert_eq!(latest(&history, "time"), "1500000.0 ns lower");
    assert_eq!(latest(&history, "rate"), "2097152000.0 B/s higher");
    assert!(history["series"].as_array().unwrap().iter().all(|series| series["points"] == 2));
}

#[test]
fn repetitions_give_their_median_and_errors_no_time() {
    let rows = r#"{"benchmarks": [
        {"name": "a", "real_time": 1, "time_unit": "us"}, {"name": "a", "real_time": 2, "time_unit": "us"},
        {"name": "a", "real_time": 9, "time_unit": "us"},
        {"name": "a_mean", "run_name": "a", "aggregate_name": "mean", "real_time": 4},
        {"name": "a_cv", "run_name": "a", "aggregate_name": "cv", "real_time": NaN},
        {"name": "b", "real_time": 0, "error_occurred": true, "error_message": "no device"}]}"#;
    let printed =
        "a/very/long/name\n      time:   [1.0 µs 1.5 µs 2.0 µs]\n  change:\n time: [-1% +0% +1%]";
    let project = Project::new().with("g.json", rows).with("c.txt", printed);
    project.run("import g.json c.txt --commit v1").exits(0).complains("no device");
    let history = json(project.run("history --json"));
    assert_eq!(latest(&history, "a"), "2000.0 ns lower");
    assert_eq!(latest(&history, "a/very/long/name"), "1500.0 ns lower");
    assert_eq!(history["series"].as_array().unwrap().len(), 2);
    assert_eq!(history["series"][0]["latest"]["commit"], "v1");
}

#[test]
fn real_files_give_the_values_that_they_show() {
    let Some(data) = std::env::var_os("BREAKEVEN_TEST_DATA") else { return };
    let suites = "github-action-benchmark/many-suites/data.js";
    for (file, name, expected) in [
        (suites, "Catch2 Benchmark / Fibonacci 20", "7636.9 ns lower"),
        (suites, "Benchmark.js Benchmark / fib(20)", "12979.0 ops/s higher"),
        (
            "github-action-benchmark/ndnd/data.js",
            "Go Benchmark / BenchmarkDataEncodeSmall",
            "517.4 ns lower",
        ),
        ("github-action-benchmark/customSmallerIsBetter-2.json", "No logging", "1847.4 ns lower"),
        ("google-benchmark/fib.json", "fib_20", "27455.6 ns lower"),
        ("google-benchmark/test1_run1.json", "BM_NotBadTimeUnit", "400000000.0 ns lower"),
        ("criterion", "basic dice", "1147.6 ns lower"),
        ("criterion/console.txt", "rolling_file", "0.4 ns lower"),
        ("nvbench/test_ref.json", "simple Device=0", "1003471.6 ns lower"),
        ("bencher-bmf/latency.json", "tests::benchmark_a", "3247.0 ns lower"),
    ] {
        let project = Project::new();
        let path = PathBuf::from(&data).join("formats").join(file);
        let output = project.command("import").arg(path).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(latest(&json(project.run("history --json")), name), expected);
    }
}

#[test]
fn a_table_s_rows_find_their_order_however_they_arrive() {
    let rows = |days: std::ops::Range<usize>| Vec::from_iter(days);
    for (is_dated, files) in [
        (false, vec![rows(11..21), rows(1..21)]),
        (false, vec![rows(11..21), rows(1..13)]),
        (true, vec![rows(11..21), rows(1..11)]),
        (true, vec![(1..21).rev().collect()]),
    ] {
        let row = |day: usize| {
            let time = if is_dated { format!("2026-01-{day:02}") } else { String::new() };
            format!("c{day},{time},{}\n", if day < 11 { 100 } else { 150 })
        };
        let mut project = Project::new();
        for days in files {
            let rows: String = days.into_iter().map(row).collect();
            project = project.with("a.csv", &format!("commit,time,value\n{rows}"));
            project.run("import a.csv").exits(0);
        }
        let series = &json(project.run("history --json"))["series"][0];
        assert_eq!((commits(series), &series["points"]), (vec!["c11"], &20.into()));
        project.run("history --check").exits(1);
    }
}

#[test]
fn two_machines_tables_do_not_become_one_series() {
    let project = Project::new();
    for (folder, value) in [("linux", 100.0), ("mac", 150.0)] {
        std::fs::create_dir(project.path(folder)).unwrap();
        std::fs::write(project.path(folder).join("sum.csv"), csv([value; 9])).unwrap();
    }
    project.run("import linux/sum.csv mac/sum.csv").exits(2).complains("one series");
    project.run("import linux/sum.csv").exits(0);
    project.run("import mac/sum.csv").exits(2).complains("mac/sum.csv").complains("--machine");
    project.run("import mac/sum.csv --machine mac").exits(0);
    project.run("history --check").exits(0);
}
