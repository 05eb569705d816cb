//! The commands, end to end.

use serde_json::json;

use crate::project::Project;

const SUM: &str = "[[bench]]\nop = 'sum'\nsize = ['100K', '300K']\n";

#[test]
fn a_run_is_stored_and_reported_and_can_be_reported_again() {
    let project = Project::new().with("s.toml", SUM);
    let run = project.run("run s.toml").exits(0).complains("[2/2] sum size=300K");
    let json = project.json();
    assert_eq!((&json["format"], &json["run"]["complete"]), (&json!(1), &json!(true)));
    assert!(json["machine"]["ceilings"]["cpu_bandwidth"].as_f64().unwrap() > 0.0);
    for result in project.results(json!({ "status": "ok" })) {
        let (median, size) =
            (result["median_ns"].as_f64().unwrap(), result["params"]["size"].as_f64().unwrap());
        let phases: f64 =
            result["phases_ns"].as_object().unwrap().values().map(|ns| ns.as_f64().unwrap()).sum();
        assert!((phases / median - 1.0).abs() < 1e-3, "{result}");
        assert_eq!(result["phases_ns"].get("upload").is_some(), result["regime"] == "transfer");
        assert!((result["answer"]["sum"].as_f64().unwrap() / size - 0.5).abs() < 0.01);
    }
    assert!(project.results(json!({ "status": "ok" })).len() >= 2);
    assert!(!project.left_temporary_files());

    std::fs::remove_dir_all(project.path("reports")).unwrap();
    assert_eq!(project.run("report").exits(0).stdout, run.stdout);
    assert_eq!(project.json(), json);
    project.run("report nonesuch").exits(2);
}

#[test]
fn with_no_adapter_the_cpu_side_still_runs() {
    let project = Project::new().with("s.toml", SUM);
    project.run("run s.toml --adapter none --require-gpu").exits(3).complains("no adapter");
    project.run("run s.toml --adapter none").exits(0);
    assert_eq!(project.json()["verdicts"][0]["verdict"], "no-gpu");
    assert_eq!(
        project.results(json!({ "side": "cpu" })),
        project.results(json!({ "status": "ok" }))
    );
}

#[test]
fn the_queue_upload_path_and_a_thread_cap_are_honoured() {
    let project = Project::new().with("s.toml", SUM);
    project.run("run s.toml --set upload=queue --set threads=1 --set size=100K").exits(0);
    assert_eq!(project.results(json!({ "side": "cpu" })).len(), 1);
    let uploads = project.results(json!({ "side": "gpu", "status": "ok" }));
    assert!(uploads.iter().all(|result| result["settings"]["upload"] == "queue"));
}

#[test]
fn bad_input_exits_2_and_leaves_nothing() {
    let from_file = "[[bench]]\nop = 'sum'\ninputs.values = { file = 'v.csv', column = 'v' }\n";
    let project = Project::new()
        .with("typo.toml", &SUM.replace("size", "sise"))
        .with("s.toml", SUM)
        .with("late.toml", &format!("{SUM}{from_file}name = 'file'"))
        .with("v.csv", "k,v\na,1\nb,oops\n");
    project.run("run typo.toml").exits(2).complains("typo.toml:3").complains("`size`");
    project
        .run("run late.toml")
        .exits(2)
        .complains("late.toml:4")
        .complains("v.csv")
        .complains("oops");
    project.run("run nonesuch.toml").exits(2).complains("nonesuch.toml");
    project.run("run s.toml --adapter nonesuch").exits(2).complains("choose from");
    project.run("run s.toml --out s.toml/report").exits(2);
    project.run("run s.toml --time-limit soon").exits(2);
    project.run("report").exits(2);
    assert!(!project.path(".breakeven").exists() && !project.path("reports").exists());
}

#[test]
fn a_case_beyond_memory_or_the_time_limit_is_skipped_with_its_reason() {
    let project = Project::new().with("s.toml", "[[bench]]\nop = 'sum'\nsize = ['100K', '2^44']");
    project.run("run s.toml --adapter none --time-limit 1ms").exits(0);
    for (size, reason) in [(100_000, "time limit"), (1u64 << 44, "memory")] {
        let result = &project.results(json!({ "params": { "size": size }, "side": "cpu" }))[0];
        assert!(
            result["status"] == "skipped" && result["reason"].as_str().unwrap().contains(reason),
            "{result}"
        );
    }
}

#[test]
fn check_plans_the_embedded_suites_and_measures_nothing() {
    let project = Project::new();
    for suite in ["core vectors operators workloads", "large vectors operators workloads", "smoke"]
    {
        let listing = project.run(&format!("check {suite}")).exits(0).stdout;
        for op in breakeven::ops::builtin().catalog() {
            assert!(listing.contains(&op.name), "{suite} has no {}", op.name);
        }
    }
    assert!(!project.path(".breakeven").exists());
}

#[test]
fn list_and_doctor_describe_the_ops_and_the_machine() {
    let project = Project::new();
    assert!(project.run("list").exits(0).stdout.contains("sum"));
    assert!(project.run("list sum").exits(0).stdout.contains("f32, i32, i64"));
    project.run("list summ").exits(2).complains("choose from");
    assert!(project.run("doctor").exits(0).stdout.contains("CPU memory"));
}

#[test]
fn samples_of_a_file_share_the_bound_that_the_first_one_gave() {
    let column: String = (0..3000).map(|row| format!("{}\n", row * 7919 % 3001)).collect();
    let suite =
        "[[bench]]\nop = 'filter'\nsize = 400\nselectivity = 0.25\ninputs.values.file = 'v.csv'";
    let project = Project::new().with("s.toml", suite).with("v.csv", &format!("v\n{column}"));
    project.run("run s.toml --adapter none").exits(0);
    assert_eq!(project.results(json!({ "status": "ok" }))[0]["answer"]["count"], 100);
    project.run("run s.toml --set size=3001").exits(2).complains("3000");
}

#[test]
fn real_files_give_their_known_answers_on_every_variant() {
    let Some(data) = std::env::var_os("BREAKEVEN_TEST_DATA") else { return };
    let project = Project::new().with("s.toml", include_str!("../data/real-files.toml"));
    std::os::unix::fs::symlink(std::path::Path::new(&data).join("inputs"), project.path("inputs"))
        .unwrap();
    let expected = std::fs::read_to_string(project.path("inputs/expected.toml")).unwrap();
    let expected: serde_json::Value = toml::from_str(&expected).unwrap();
    let nearest =
        expected["l2"]["results"].as_array().unwrap().iter().map(|query| &query["nearest_rows"][0]);
    project.run("run s.toml").exits(0);
    for (bench, answer) in [
        ("sum", json!({ "sum": expected["sum"]["sum"] })),
        ("filter", json!({ "count": expected["filter"]["rows"] })),
        ("l2", json!({ "nearest": nearest.collect::<Vec<_>>() })),
        ("hash_join", json!({ "matches": expected["join"]["matches"] })),
        (
            "group_by",
            json!({ "groups": expected["group_by"]["groups"], "sum": expected["sum"]["sum"] }),
        ),
        ("facebook", json!({ "levels": expected["bfs"]["facebook"]["level_sizes"] })),
        ("karate", json!({ "levels": expected["bfs"]["karate"]["level_sizes"] })),
    ] {
        let results = project.results(json!({ "bench": bench, "status": "ok" }));
        assert!(!results.is_empty(), "{bench} did not run");
        results.iter().for_each(|result| assert_eq!(result["answer"], answer, "{result}"));
    }
}

#[test]
fn spaced_calls_report_their_tail_and_processor_time() {
    let project = Project::new()
        .with("s.toml", "[[bench]]\nop = 'sum'\nsize = 100\nthreads = 1\nidle = '5ms'");
    project.run("run s.toml --adapter none").exits(0);
    let result = &project.results(json!({ "status": "ok" }))[0];
    let [median, p99, cpu] =
        ["median_ns", "p99_ns", "cpu_ns"].map(|name| result[name].as_f64().unwrap());
    assert!(median <= p99 && median < 5e6 && (1.0..5e6).contains(&cpu), "{result}");
    assert!(project.json()["run"]["seconds"].as_f64().unwrap() > 0.5, "100 pauses take that long");
    assert_eq!(result["settings"]["idle"], "5ms");
}

#[test]
fn cold_calls_rotate_among_more_than_a_cache_holds() {
    let suite =
        "[[bench]]\nop = 'sum'\ntype = 'i32'\nsize = [100, '128Ki']\nthreads = 1\ncache = 'cold'";
    let project = Project::new().with("s.toml", suite);
    project.run("run s.toml --adapter none").exits(0);
    let of_size = |size: usize| {
        let fields = json!({ "side": "cpu", "params": { "size": size, "type": "i32" } });
        project.results(fields).remove(0)
    };
    assert!(of_size(100)["reason"].to_string().contains("too small to keep cold"));
    assert_eq!(of_size(128 << 10)["settings"]["cache"], "cold");
    let json = project.json();
    let versions = json["cases"].as_array().unwrap().iter().map(|case| case["versions"].as_u64());
    assert!(versions.max() >= Some(Some(512)));
}
