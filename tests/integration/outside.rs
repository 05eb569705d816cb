//! The op traits, as another crate uses them.

#[path = "../outside/ops.rs"]
mod ops;

use breakeven::data::{Data, Files};
use breakeven::gpu::{Gpu, GpuOptions};
use breakeven::model::Case;
use breakeven::op::{Devices, Inputs, Source};
use serde_json::json;

use crate::project::Project;

fn measured(bench: &str) -> Project {
    let project =
        Project::outside().with("s.toml", &format!("[[bench]]\n{bench}")).with("a.txt", "1\n2\n");
    project.run("run s.toml").exits(0);
    project
}

#[test]
fn an_op_that_mutates_is_reset_off_the_clock() {
    let project = measured("op = 'double'\nsize = 300");
    let result = &project.results(json!({ "variant": "in_place_1t", "status": "ok" }))[0];
    assert!(result["median_ns"].as_f64().unwrap() < 2e6, "the reset sleeps for 2 ms");
    assert_eq!(project.results(json!({ "variant": "kernel", "answer": { "rows": 300 } })).len(), 3);
}

#[test]
fn an_approximate_op_reports_its_quality() {
    let result = &measured("op = 'mean'\nsize = 9000").results(json!({ "status": "ok" }))[0];
    assert!((1e-9..0.1).contains(&result["metrics"]["error"].as_f64().unwrap()));
}

#[test]
fn an_op_streams_a_generated_file_or_the_users() {
    let project = measured(
        "op = 'lines'\nsize = 70\n[[bench]]\nname = 'mine'\nop = 'lines'\ninputs.text.file = 'a.txt'",
    );
    assert_eq!(project.results(json!({ "bench": "lines" }))[0]["answer"]["lines"], 70);
    let result = &project.results(json!({ "bench": "mine" }))[0];
    assert_eq!(result["answer"]["lines"], 2);
    assert!(result["phases_ns"]["read"].as_f64().unwrap() > 0.0);
    assert!(project.path("a.txt").exists());
}

#[test]
fn preparation_is_timed_only_where_the_regime_covers_it() {
    for result in measured("op = 'lookup'\nsize = 5000").results(json!({ "side": "cpu" })) {
        assert_eq!(
            result["phases_ns"].get("prepare").is_some(),
            result["regime"] == "host-unprepared"
        );
    }
}

#[test]
fn two_callers_share_what_was_prepared() {
    let registry = ops::registry();
    let operator = registry.get("lookup").unwrap();
    let (op, case) = (&operator.op, Case::new("lookup").with("size", 3000));
    let source = Source { files: &Files::new(), scratch: &std::env::temp_dir() };
    let versions = [1, 2].map(|seed| op.generate(&Case { seed, ..case.clone() }, &source).unwrap());
    let inputs = Inputs::new(&operator.info, case.clone(), versions.to_vec());
    let devices = Devices { gpu: Gpu::open(&GpuOptions::default()).unwrap() };
    let cost = op.plan(&case, source.files).unwrap();

    for variant in &operator.variants {
        let Ok(needs) = variant.needs(&case, &cost, &devices) else { continue };
        let prepared = variant.prepare(&devices, &inputs, needs).unwrap();
        let regime =
            *variant.regimes(&cost, &needs).iter().find(|regime| !regime.prepares()).unwrap();
        let call_often = |first_version: usize| {
            let (mut caller, mut out) = (prepared.clone().caller().unwrap(), Data::new());
            for version in (first_version..first_version + 40).map(|call| call % 2) {
                caller.call_for_check(regime, version, &mut out).unwrap();
                let reference = op.reference(&case, &versions[version]).unwrap();
                op.check(&case, &versions[version], &reference, &out).unwrap();
            }
        };
        std::thread::scope(|scope| {
            scope.spawn(|| call_often(0));
            call_often(1);
        });
    }
}
