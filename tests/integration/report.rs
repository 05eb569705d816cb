//! The report's files and text, from made-up runs.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use breakeven::model::{AdapterClass, Ceilings, Regime, Run, Side, Status};
use breakeven::report;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::made_up::MadeUp;

pub struct Written(TempDir);

impl Written {
    pub fn new(run: &Run) -> Self {
        let dir = TempDir::new().unwrap();
        report::write(run, dir.path()).unwrap();
        Self(dir)
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text("results.json")).unwrap()
    }

    fn files(&self) -> BTreeSet<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    fn plots(&self, field: &str) -> Vec<String> {
        let plots = self.json()["plots"].as_array().unwrap().clone();
        plots.iter().map(|plot| plot[field].as_str().unwrap().into()).collect()
    }

    /// The page above the first sweep's section.
    fn first_screen(&self) -> String {
        self.text("index.html").split("<section").next().unwrap().into()
    }
}

/// With no GPU series and no ceilings, each bench has one plot.
pub fn cpu_only(names: &[&str]) -> Run {
    let mut run = MadeUp::new("none").run();
    (run.benches, run.cases) = Default::default();
    (run.machine.adapter, run.machine.ceilings) = (None, Ceilings::default());
    for name in names {
        MadeUp::new(name).sweep("size", [1000]).cpu("simd_1t", |size| size).add_to(&mut run);
    }
    run
}

#[test]
fn results_json_keeps_its_contract() {
    let json = Written::new(&MadeUp::scan("scan").run()).json();
    assert_eq!(json["format"], 1);
    assert_eq!(json["comparisons"], json!([]));
    for (field, value) in
        [("commit", json!(null)), ("dirty", json!(false)), ("complete", json!(true))]
    {
        assert_eq!(json["run"].get(field), Some(&value));
    }
    assert_eq!(json["machine"]["adapter"]["class"], "hardware");

    let results = json["results"].as_array().unwrap();
    assert_eq!(results.len(), 7 * 4);
    let resident = results.iter().find(|result| result["regime"] == "resident").unwrap();
    assert_eq!(resident["params"], json!({ "size": 16384 }));
    assert_eq!([&resident["side"], &resident["status"]], ["gpu", "ok"]);
    let median = resident["median_ns"].as_f64().unwrap();
    assert!((median / 61_816.0 - 1.0).abs() < 0.03);
    assert!(resident["interval_ns"][0].as_f64().unwrap() < median);
    let phases = resident["phases_ns"].as_object().unwrap().values();
    assert!((phases.map(|ns| ns.as_f64().unwrap()).sum::<f64>() - median).abs() < 1.0);
    for field in ["bench", "op", "variant", "reason", "kernel_ns", "answer", "metrics"] {
        assert!(resident.get(field).is_some(), "{field}");
    }

    let verdict = &json["verdicts"][0];
    assert_eq!([&verdict["verdict"], &verdict["opponent"]], ["go-if-resident", "simd_mt"]);
    assert_eq!(verdict["crossovers"][0]["winner_above"], "gpu");
    assert_eq!(verdict["wins"].get("to"), Some(&Value::Null));
}

#[test]
fn every_output_gives_the_verdict_and_the_page_has_every_plot() {
    let slow = |size: f64| 8.0 * (6.18e4 + 0.001 * size);
    let run = MadeUp::scan("scan").gpu("strided", Regime::Resident, slow).noise(0.0, 1).run();
    let written = Written::new(&run);
    let range = written.json()["verdicts"][0]["range"].as_str().unwrap().to_string();
    for text in [report::terminal(&run), written.text("summary.md"), written.first_screen()] {
        for expected in ["go-if-resident", &range, "23.5× at 64Mi", "simd_mt, 16 threads"] {
            assert!(text.contains(expected), "{expected} in {text}");
        }
    }

    assert_eq!(written.plots("kind"), ["crossover", "speedup", "variants", "phases", "roofline"]);
    let page = written.text("index.html");
    assert_eq!(page.matches("<svg").count(), 5);
    assert!(page.contains("strided takes 8× as long") && page.contains("in CPU cache (32 MiB)"));
    assert!(!page.contains("<script") && !page.contains("src="));
    for file in written.plots("file") {
        let bytes = std::io::Cursor::new(fs::read(written.0.path().join(file)).unwrap());
        let mut reader = png::Decoder::new(bytes).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        assert!(reader.next_frame(&mut pixels).unwrap().width > 1000);
        assert!(pixels.iter().any(|level| *level < 100));
    }
}

#[test]
fn trouble_is_on_the_first_screen_and_a_failure_has_no_time() {
    let mut run = MadeUp::scan("scan").sweep("size", [1 << 20, 1 << 24]).run();
    run.info.complete = false;
    run.machine.adapter.as_mut().unwrap().class = AdapterClass::Virtual;
    run.machine.environment.warnings.push("Plug the laptop in.".into());
    run.cases[0].series[3].abandon(Status::Failed, "the sum was 7");
    let written = Written::new(&run);
    for text in [report::terminal(&run), written.text("summary.md"), written.first_screen()] {
        for expected in
            ["is incomplete", "is a virtual adapter", "laptop", "size=1Mi", "the sum was 7"]
        {
            assert!(text.contains(expected), "{expected} in {text}");
        }
    }
    let failed = &written.json()["results"][3];
    assert_eq!([&failed["status"], &failed["median_ns"]], [&json!("failed"), &Value::Null]);
}

#[test]
fn a_software_adapter_gets_timings_but_no_claims() {
    let mut run = MadeUp::scan("scan").noise(0.0, 1).run();
    run.machine.adapter.as_mut().unwrap().class = AdapterClass::Software;
    let written = Written::new(&run);
    let page = written.text("index.html");
    let plots: Vec<_> = page.split("<figure>").skip(1).collect();
    assert_eq!(plots.len(), 4);
    for plot in plots.iter().map(|plot| plot.split("</figure>").next().unwrap()) {
        assert!(!plot.contains("GPU") && !plot.contains("margin") && !plot.contains("\ncrossover"));
    }
    let terminal = report::terminal(&run);
    assert!(terminal.contains("CPU 3.02 ms by simd_mt (host); adapter 129 µs"), "{terminal}");
    assert!(!terminal.contains('×') && !written.text("summary.md").contains("speed-up"));
}

#[test]
fn odd_sweeps_render() {
    let curves = |name: &str| {
        MadeUp::new(name).cpu("simd_1t", |_| 1e5).gpu("gpu", Regime::Resident, |x| 5e4 + 1e5 * x)
    };
    let mut run = curves("fractions").sweep("share", [0.0, 0.001, 0.5, 1.0]).run();
    curves("zero").sweep("size", [0]).add_to(&mut run);
    curves("untimed").add_to(&mut run);
    let untimed = run.cases.iter_mut().filter(|result| result.case.bench == "untimed");
    for series in untimed.flat_map(|result| &mut result.series) {
        series.abandon(Status::Skipped, "too big");
    }
    run.benches.push(curves("unreached").bench);

    let written = Written::new(&run);
    let plotted: BTreeSet<_> = written.plots("bench").into_iter().collect();
    assert_eq!(plotted, ["fractions".into(), "zero".into()].into());
    let page = written.text("index.html");
    assert!(page.contains("skipped: too big") && page.contains("unreached"));
    assert!(!page.contains("NaN") && !page.contains("2147483"));
    assert!(Written::new(&Run::default()).text("summary.md").contains("nothing was measured"));
}

#[test]
fn hostile_names_stay_text_and_keep_their_own_files() {
    let long = "x".repeat(300);
    let longer = format!("{long}y");
    let names = ["<script>", "a|b", "a/b", "a_b", "A_b", "../..", "\x1b[2J\n#", &long, &longer];
    let mut run = cpu_only(&names);
    run.machine.cpu.model = "</title><script>".into();
    let variants = MadeUp::new("v").sweep("<script>", [1]);
    let variants = variants.series("<script>", Side::Gpu, Regime::Resident, |_| 1.0);
    variants.gpu(&long, Regime::Resident, |_| 2.0).add_to(&mut run);
    let written = Written::new(&run);

    let files = written.plots("file");
    let folded: BTreeSet<_> = files.iter().map(|file| file.to_lowercase()).collect();
    assert_eq!(folded.len(), files.len());
    assert_eq!(written.files().len(), files.len() + 3);
    let (page, summary) = (written.text("index.html"), written.text("summary.md"));
    assert!(!page.contains("<script") && page.contains("&lt;script&gt;"));
    assert!(!summary.contains("<script") && summary.contains(r"| a\|b |"));
    assert_eq!(summary.lines().filter(|line| line.starts_with('|')).count(), 2 + names.len() + 1);
    assert!(!report::terminal(&run).contains('\x1b'));
}

#[test]
fn a_shell_reads_the_command_as_it_was_meant() {
    let mut run = cpu_only(&["it's $HOME*"]);
    run.benches[0].suite = "my suite.toml".into();
    run.info.flags = vec!["--set".into(), "size=1 Mi".into()];
    let page = Written::new(&run).text("index.html");
    let command = page.split("<pre>").nth(1).unwrap().split("</pre>").next().unwrap();
    let script = format!("printf '%s|' {}", command.replace("&#x27;", "'"));
    let words = Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
    let expected = "breakeven|run|my suite.toml|--only|it's $HOME[*]|--set|size=1 Mi|";
    assert_eq!(String::from_utf8(words).unwrap(), expected);
}

#[test]
fn only_the_previous_reports_plots_are_removed() {
    let written = Written::new(&cpu_only(&["old", "kept"]));
    let (dir, old) = (written.0.path(), written.plots("file"));
    fs::copy(dir.join(&old[0]), dir.join("my-copy-crossover.png")).unwrap();
    fs::write(dir.join("notes.txt"), "mine").unwrap();
    let outside = TempDir::new().unwrap();
    let victim = outside.path().join("photo.png");
    fs::write(&victim, "mine").unwrap();
    let mut doctored = written.json();
    let plots = doctored["plots"].as_array_mut().unwrap();
    plots.extend([json!({ "file": victim }), json!({ "file": "notes.txt" })]);
    fs::write(dir.join("results.json"), doctored.to_string()).unwrap();

    report::write(&cpu_only(&["kept"]), dir).unwrap();
    let expected =
        [&old[1], "index.html", "summary.md", "results.json", "my-copy-crossover.png", "notes.txt"];
    assert_eq!(written.files(), expected.map(String::from).into());
    assert!(victim.exists());
    let mode = |name| fs::metadata(dir.join(name)).unwrap().permissions().mode();
    assert_eq!(mode("index.html"), mode("notes.txt"));
}

#[test]
fn a_report_that_cannot_be_written_leaves_the_last_one_whole() {
    let written = Written::new(&cpu_only(&["old"]));
    let dir = written.0.path();
    fs::remove_file(dir.join("summary.md")).unwrap();
    fs::create_dir(dir.join("summary.md")).unwrap();
    let before = (written.files(), written.text("index.html"));
    assert!(report::check_folder(dir).is_err());
    assert!(report::write(&cpu_only(&["new"]), dir).is_err());
    assert_eq!((written.files(), written.text("index.html")), before);
}

#[test]
fn checking_a_folder_creates_it_or_names_the_fix() {
    let root = TempDir::new().unwrap();
    let dir = root.path().join("a/b");
    report::check_folder(&dir).unwrap();
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 0);
    fs::write(dir.join("file"), "").unwrap();
    let error = format!("{:#}", report::check_folder(&dir.join("file/out")).unwrap_err());
    assert!(error.contains("file/out") && error.contains("--out"), "{error}");
}
