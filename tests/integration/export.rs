//! `breakeven export`, on made-up runs.

use std::collections::{BTreeMap, BTreeSet};

use breakeven::model::{Run, Status};
use serde_json::Value;

use crate::made_up::MadeUp;
use crate::project::Project;
use crate::report::cpu_only;
use crate::report_comparison::{mixed, stored};

fn export(run: &Run, format: &str) -> String {
    stored(run).run(&format!("export --format {format}")).exits(0).stdout
}

fn rows(run: &Run) -> Vec<BTreeMap<String, String>> {
    let text = export(run, "csv");
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn csv_has_a_row_for_each_series_and_no_formula() {
    let mut run = cpu_only(&["=1+1", "a,\"b\"\n"]);
    run.cases[1].series[0].abandon(Status::Failed, "@wrong");
    let [timed, failed] = rows(&run).try_into().unwrap();
    assert_eq!([&timed["bench"], &timed["params.size"]], ["'=1+1", "1000"]);
    assert!((timed["median_ns"].parse::<f64>().unwrap() - 1000.0).abs() < 30.0);
    let cells = ["bench", "reason", "median_ns"].map(|column| &failed[column]);
    assert_eq!(cells, ["a,\"b\"\n", "'@wrong", ""]);

    let worst = rows(&mixed()).into_iter().find(|row| row["bench"] == "worst").unwrap();
    assert_eq!([&worst["outcome"], &worst["ratio"]], ["regressed", "1.5"]);
}

#[test]
fn junit_fails_where_the_command_did() {
    let xml = export(&mixed(), "junit");
    assert_eq!([xml.matches("<testcase ").count(), xml.matches("<failure ").count()], [6, 2]);
    assert!(xml.contains(r#"name="worst" tests="1" failures="1" errors="0" skipped="0""#), "{xml}");
    assert!(xml.contains("regressed, 1.500× (1.490 to 1.510)"));

    let mut run = cpu_only(&["<a b=\"&\0\u{ffff}"]);
    run.cases[0].series[0].abandon(Status::Failed, "]]></error>");
    run.info.complete = false;
    let xml = export(&run, "junit");
    assert_eq!(xml.matches("</error>").count(), 2, "{xml}");
    assert!(xml.contains("&lt;a b=&quot;&amp;") && !xml.contains(['\0', '\u{ffff}']), "{xml}");
}

#[test]
fn trackers_get_the_timed_series_of_the_grid_in_their_own_shape() {
    let mut run = MadeUp::scan("scan").sweep("size", [1000, 2000]).run();
    run.cases[1].refined = true;
    run.cases[0].series[1].abandon(Status::Skipped, "too big");
    let parse = |text: String| serde_json::from_str::<Value>(&text).unwrap();
    let bencher = parse(export(&run, "bencher"));
    let action = parse(export(&run, "github-action-benchmark"));
    assert_eq!([bencher.as_object().unwrap().len(), action.as_array().unwrap().len()], [3, 3]);
    let latency = &bencher["scan size=1K simd_1t (host)"]["latency"];
    let [low, value, high] =
        ["lower_value", "value", "upper_value"].map(|key| latency[key].as_f64().unwrap());
    assert!(low < value && value < high && (value - 400.0).abs() < 12.0);
    assert_eq!(action[0]["value"], value);

    let Some(data) = std::env::var_os("BREAKEVEN_TEST_DATA") else { return };
    let real = |name| {
        let path = std::path::Path::new(&data).join("formats").join(name);
        parse(std::fs::read_to_string(path).unwrap())
    };
    let keys = |value: &Value| value.as_object().unwrap().keys().cloned().collect::<BTreeSet<_>>();
    let theirs = real("bencher-bmf/latency.json");
    assert_eq!(keys(latency), keys(&theirs["tests::benchmark_a"]["latency"]));
    let theirs = real("github-action-benchmark/customSmallerIsBetter-1.json");
    assert_eq!(keys(&action[0]), keys(&theirs[0]));
}

#[test]
fn nothing_to_export_exits_2() {
    Project::new().run("export --format csv").exits(2);
    stored(&cpu_only(&[])).run("export --format bencher").exits(2).complains("no timings");
}
