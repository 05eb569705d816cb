//! A comparison in the terminal, the summary, the page, the JSON and GitHub's annotations.

use breakeven::model::{Change, Comparison, Regime, Run, SeriesChange, Status};
use breakeven::report;
use breakeven::store::Store;
use serde_json::json;

use crate::made_up::MadeUp;
use crate::project::Project;
use crate::report::{Written, cpu_only};

/// `run` against `baseline`, with every series unchanged.
pub fn compared(mut run: Run, baseline: Run) -> Run {
    let changes = run.cases.iter().flat_map(|result| {
        result.series.iter().map(|series| SeriesChange {
            bench: result.case.bench.clone(),
            params: result.case.params.clone(),
            series: series.id.clone(),
            outcome: Change::Unchanged,
            ratio: Some(1.0),
            interval: Some([0.99, 1.01]),
            baseline_ns: Some(1e3),
            candidate_ns: Some(1e3),
            rounds: 4,
            noise: Some(0.01),
            detectable: Some(0.04),
            phase: None,
            reason: None,
            gated: true,
            accepted: None,
        })
    });
    run.comparison = Some(Comparison {
        label: "main at 1a2b3c4".into(),
        flags: vec!["--baseline".into(), "1a2b3c4".into()],
        baseline_cases: baseline.cases,
        changes: changes.collect(),
        ..Comparison::default()
    });
    run.benches.iter_mut().for_each(|bench| (bench.suite, bench.line) = ("s.toml".into(), 7));
    run
}

pub fn set(run: &mut Run, index: usize, outcome: Change, ratio: f64) -> &mut SeriesChange {
    let change = &mut run.comparison.as_mut().unwrap().changes[index];
    (change.outcome, change.ratio) = (outcome, Some(ratio));
    (change.interval, change.candidate_ns) =
        (Some([ratio - 0.01, ratio + 0.01]), Some(1e3 * ratio));
    change
}

/// A scratch project whose database holds this run.
pub fn stored(run: &Run) -> Project {
    let project = Project::new();
    let mut store = Store::open(&project.path(".breakeven/results.db")).unwrap();
    store.begin_run(&Run { cases: Vec::new(), comparison: None, ..run.clone() }).unwrap();
    run.cases.iter().for_each(|case| store.add_case(&run.info.id, case).unwrap());
    run.comparison.iter().for_each(|it| store.set_comparison(&run.info.id, it).unwrap());
    store.finish_run(&run.info).unwrap();
    project
}

/// One of each outcome that has a ratio, least important first.
pub fn mixed() -> Run {
    let names = ["same", "faster", "noisy", "meant", "worse", "worst"];
    let mut run = compared(cpu_only(&names), cpu_only(&names));
    set(&mut run, 1, Change::Improved, 0.5);
    let noisy = set(&mut run, 2, Change::Inconclusive, 1.04);
    (noisy.detectable, noisy.reason) = (Some(0.2), Some("too noisy".into()));
    set(&mut run, 3, Change::Regressed, 3.0).accepted = Some("checks for overflow".into());
    set(&mut run, 4, Change::Regressed, 1.1);
    set(&mut run, 5, Change::Regressed, 1.5).phase = Some("download".into());
    run.comparison.as_mut().unwrap().notices.push("A bench was removed.".into());
    run
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    parts.iter().fold(text.as_str(), |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` where expected in {text}")).1
    });
}

#[test]
fn every_output_lists_the_worst_first() {
    let run = mixed();
    let written = Written::new(&run);
    let expected = [
        "Slower than main at 1a2b3c4",
        "3 regressed, 1 inconclusive, 1 improved, 1 unchanged",
        "5 of 6 series could have shown a 5% change",
        "A bench was removed.",
        "worst size=1K",
        "1.500× (1.490 to 1.510)",
        "1 µs → 1.5 µs",
        "download",
        "worse size=1K",
        "regressed (accepted)",
        "checks for overflow",
        "too noisy",
        "faster size=1K",
        "breakeven compare s.toml --baseline 1a2b3c4 --only worse --only worst",
        "no-gpu",
    ];
    for text in [report::terminal(&run), written.text("summary.md"), written.text("index.html")] {
        assert_in_order(&text, &expected);
    }
    let json = written.json();
    assert_eq!(json["comparisons"].as_array().unwrap().len(), 6);
    let expected = json!({
        "bench": "worst", "params": { "size": 1000 }, "variant": "simd_1t", "regime": "host",
        "outcome": "regressed", "ratio": 1.5, "interval": [1.49, 1.51], "rounds": 4, "noise": 0.01,
        "detectable": 0.04, "phase": "download", "reason": null, "blocks": true,
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(json["comparisons"][0].get(field), Some(value), "{field}");
    }
}

#[test]
fn the_title_claims_no_more_than_was_shown() {
    let title = |outcome, edit: fn(&mut SeriesChange)| {
        let mut run = compared(cpu_only(&["a"]), cpu_only(&["a"]));
        edit(set(&mut run, 0, outcome, 1.1));
        report::terminal(&run).lines().last().unwrap().to_string()
    };
    assert!(title(Change::Unchanged, |_| ()).starts_with("No slow-down"));
    assert!(title(Change::Inconclusive, |_| ()).starts_with("Not settled"));
    assert!(title(Change::Failed, |_| ()).starts_with("Fails"));
    assert!(title(Change::Added, |it| it.ratio = None).starts_with("Nothing was compared"));
    assert!(title(Change::Regressed, |it| it.gated = false).contains("where that is allowed"));
}

#[test]
fn a_flip_or_a_move_is_listed_only_with_a_change_behind_it() {
    let scan = |floor: f64| {
        let bench = MadeUp::new("scan").cpu("simd_mt", |size| 0.05 * size);
        bench.gpu("reduce", Regime::Resident, move |_| floor).noise(0.0, 1).run()
    };
    for (floor, notice) in [
        (2e5, "crossover of scan moved: in resident, from size 1M to 4M."),
        (1e8, "flipped from go-if-resident (from 1.2M) to no-go (loses from 16Ki to 64Mi)"),
    ] {
        let mut run = compared(scan(floor), scan(5e4));
        assert!(!report::terminal(&run).contains(" of scan moved"));
        assert_eq!(breakeven::analysis::shifts(&run), []);
        set(&mut run, 1, Change::Regressed, floor / 5e4);
        assert_in_order(&report::terminal(&run), &[notice]);
    }
    let mut run = compared(scan(5e4), scan(5e4));
    set(&mut run, 1, Change::Regressed, 1.05);
    assert_eq!(breakeven::analysis::shifts(&run), []);
}

#[test]
fn a_self_test_gives_the_noise_and_what_it_can_catch() {
    let mut run = compared(cpu_only(&["a", "b", "c"]), Run::default());
    let loud = set(&mut run, 2, Change::Unchanged, 1.0);
    (loud.noise, loud.detectable) = (Some(0.07), Some(0.12));
    run.comparison.as_mut().unwrap().self_test = true;
    let expected =
        ["Self-test", "noise is 1.0%", "7.0%", "catch is 4.0%", "12.0%", "2 of 3", "c size"];
    assert_in_order(&report::terminal(&run), &expected);
}

#[test]
fn github_gets_a_summary_and_annotations_in_which_names_stay_text() {
    let names = ["::error::a,b%0A\n<script>|", "broken"];
    let mut run = compared(cpu_only(&names), Run::default());
    set(&mut run, 0, Change::Regressed, 1.5);
    set(&mut run, 1, Change::Failed, 1.0).reason = Some("crashed\n::warning::x".into());
    run.cases[1].series[0].abandon(Status::Failed, "crashed\n::warning::x");
    let project = stored(&run).with("s.toml", "").with("step.md", "Before\n");
    let mut command = project.command("report --github");
    command.env("GITHUB_STEP_SUMMARY", "step.md").env("GITHUB_WORKSPACE", project.path(""));
    let stdout = crate::project::Finished::from(command.output().unwrap()).exits(0).stdout;

    let token = stdout.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    let commands = stdout.split_once(&format!("\n::{token}::\n")).unwrap().1;
    let errors: Vec<_> = commands.lines().filter(|line| line.starts_with("::error")).collect();
    assert_eq!(errors.len(), 3, "{commands}");
    assert!(errors[1].ends_with("crashed%0A::warning::x"), "{commands}");
    let start =
        "::error file=s.toml,line=7,title=%3A%3Aerror%3A%3Aa%2Cb%250A%0A<script>| size=1K%3A";
    assert!(errors[2].starts_with(start), "{commands}");

    let read = |name: &str| std::fs::read_to_string(project.path(name)).unwrap();
    let summary = read("reports/latest/summary.md");
    assert_eq!(read("step.md"), format!("Before\n{summary}"));
    assert!(summary.lines().all(|line| !line.contains("<script") || line.starts_with("    ")));
    assert!(!read("reports/latest/index.html").contains("<script"));
}
