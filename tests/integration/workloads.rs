//! What whole workloads add to a run: recall, callers, split variants, and DuckDB's own answers.

use std::fs;

use serde_json::{Value, json};

use crate::declared::peers::has_packages;
use crate::project::Project;

fn run(bench: &str, flags: &str) -> Project {
    let project = Project::new().with("s.toml", &format!("[[bench]]\n{bench}"));
    project.run(format!("run s.toml {flags}").trim()).exits(0);
    project
}

fn page(project: &Project) -> String {
    fs::read_to_string(project.path("reports/latest/index.html")).unwrap()
}

fn first(project: &Project, variant: &str) -> Value {
    project.results(json!({ "variant": variant })).remove(0)
}

#[test]
fn a_variant_short_of_its_recall_is_timed_and_plotted_but_left_out() {
    let bench = "op = 'ann'\nsize = 1500\ndim = 36\nqueries = 40\nthreads = 1\nrecall = 0.999
        variants = ['greedy_12', 'greedy_256']";
    let project = run(bench, "--adapter none");
    assert!(first(&project, "greedy_12_1t")["metrics"]["recall"].as_f64().unwrap() < 0.999);
    let page = page(&project);
    assert!(page.contains("Speed against recall") && page.contains("under 0.999"));
    let summary = fs::read_to_string(project.path("reports/latest/summary.md")).unwrap();
    assert!(summary.contains("by greedy\\_256") || summary.contains("by greedy_256"), "{summary}");
}

#[test]
fn callers_share_each_side_and_have_a_p99() {
    let project =
        run("op = 'sum'\nsize = '64Ki'\ncallers = 3\nvariants = ['simd', 'workgroup']", "");
    for result in project.results(json!({})) {
        assert!(result["metrics"]["p99_ns"].as_f64() >= result["median_ns"].as_f64(), "{result}");
    }
    assert!(page(&project).contains("Latency among callers"));
    let project = run("op = 'index_update'\nsize = 999\ncallers = 2", "--adapter none");
    assert!(first(&project, "paged_mt")["reason"].to_string().contains("takes one caller"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_split_gives_the_whole_answer_and_its_share() {
    let split = "size = '300K'\nvariants = 'split'\n";
    let benches = [
        "op = 'sum'\ntype = ['f32', 'i64']",
        "op = 'filter'\noutput = ['count', 'values']",
        "op = 'query'\nselect = 'min(price), sum(tax)'",
    ];
    let project = run(&benches.map(|bench| format!("{split}{bench}")).join("\n[[bench]]\n"), "");
    let results = project.results(json!({ "side": "hybrid", "status": "ok" }));
    assert_eq!(results.len(), 10);
    assert!(
        results.iter().all(|it| (0.0..1.0).contains(&it["metrics"]["gpu_share"].as_f64().unwrap()))
    );
}

#[test]
fn an_external_sort_leaves_no_file() {
    let project = run("op = 'external_sort'\nsize = 4000\npeers.gnu_sort = {}", "");
    assert!(project.results(json!({ "regime": "resident" })).is_empty());
    assert!(!project.left_temporary_files());
}

#[test]
fn duckdb_agrees_on_the_star_schema_queries_and_words() {
    if !has_packages("numpy, duckdb") {
        return;
    }
    let names = [(1, 3), (2, 3), (3, 4), (4, 3)]
        .map(|(flight, queries)| (1..=queries).map(move |it| format!("q{flight}.{it}")));
    let suite = format!(
        "[defaults]\nvariants = 'duckdb'\npeers.duckdb = {{}}
        [[bench]]\nop = 'star_join'\nsize = '600K'\nquery = {:?}
        [[bench]]\nop = 'word_count'\nsize = '20K'
        [[bench]]\nop = 'query'\nselect = 'sum(a * b), max(a + 0.001), count(a), sum(b * b)'
        where = 'not (a between 1 and 1.5) or a is null'
        inputs.a = {{ file = 't.csv', column = 'a' }}\ninputs.b = {{ file = 't.csv', column = 'b' }}",
        names.into_iter().flatten().collect::<Vec<_>>()
    );
    let project =
        Project::new().with("s.toml", &suite).with("t.csv", "a,b\n1.25,1\n,2\n-7.5,2000000\n3,4\n");
    project.run("run s.toml --adapter none").exits(0);
    assert_eq!(project.results(json!({ "status": "ok" })).len(), 15);
}

#[test]
fn every_call_s_probes_are_drawn_from_the_sample_that_is_stored() {
    if !has_packages("numpy") {
        return;
    }
    let peer = "from breakeven import Peer, serve
peer = Peer('all match')
@peer.op('search')
def search(case):
    return lambda probes: {'rows': case.inputs['keys'].searchsorted(probes).astype('uint32')}
serve(peer)";
    let keys: String = (0..5000).map(|key| format!("{key}\n")).collect();
    let suite =
        "[[bench]]\nop = 'search'\nsize = 500\nprobes = 9\nmatch_rate = 1\nvariants = 'mine'
        inputs.keys.file = 'keys.csv'\npeers.mine.command = ['python3', 'mine.py']";
    let project =
        Project::new().with("s.toml", suite).with("keys.csv", &keys).with("mine.py", peer);
    project.run("run s.toml --adapter none").exits(0);
    assert_eq!(first(&project, "mine")["answer"]["found"], 9);
}
