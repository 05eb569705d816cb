//! Ops that a suite defines.

use breakeven::data::Array;
use breakeven::data::read::npy;
use serde_json::json;

use crate::project::Project;

const SCALE: &str = "struct Params { factor: f32 }
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> result: array<f32>;
@group(0) @binding(2) var<uniform> params: Params;
@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
    result[id.x] = x[id.x] * params.factor;
}";

const FROM_FILES: &str = "[[bench]]
op = 'custom'
params = { factor = 2 }
buffers.x = { file = 'x.npy' }
buffers.result = { length = 'size' }
reference = { file = 'y.npy' }
tolerance = 1e-3
kernels.scale = { shader = 'k.wgsl', workgroups = 'size' }
";

pub fn project(suite: &str) -> Project {
    let project = Project::new().with("s.toml", suite).with("k.wgsl", SCALE);
    npy::save(&project.path("x.npy"), &Array::from_slice(&[0f32, 1.5, -3.0])).unwrap();
    npy::save(&project.path("y.npy"), &Array::from_slice(&[0f64, 3.001, -6.0])).unwrap();
    project
}

#[test]
fn a_kernel_is_held_to_the_reference_within_the_tolerance() {
    let lazy_reference = "{ shader = 'k.wgsl', workgroups = 2 }";
    let faults = [
        ("factor = 2", "factor = 2.5", "result[1] is 3.75, not 3.001"),
        ("1e-3", "1e-4", "result[1] is 3.0, not 3.001"),
        ("workgroups = 'size'", "workgroups = 2", "result[2] was not written"),
        ("{ file = 'y.npy' }", lazy_reference, "the reference does not write result[2]"),
    ];
    let faulty = faults.iter().map(|(right, wrong, cause)| {
        format!("{}name = '{cause}'\n", FROM_FILES.replace(right, wrong))
    });
    let project = project(&(faulty.collect::<String>() + FROM_FILES));
    project.run("run s.toml").exits(3);
    for (_, _, cause) in faults {
        let failed = &project.results(json!({ "bench": cause, "status": "failed" }))[0];
        assert!(failed["reason"].as_str().unwrap().contains(cause), "{failed}");
    }
    let right = &project.results(json!({ "regime": "chained", "status": "ok" }))[0];
    assert_eq!(right["answer"], json!({ "result": [0.0, 3.0, -6.0] }));
    assert_eq!(right["params"], json!({ "size": 3, "factor": 2 }));
    assert!(project.run("check s.toml --set factor=7").exits(0).stdout.contains("factor=7"));
}

#[test]
fn a_bad_definition_is_refused() {
    for (right, wrong, cause) in [
        ("reference = { file = 'y.npy' }", "", "has no `reference`"),
        ("buffers.result", "buffers.y", "has no output"),
        ("{ file = 'x.npy' }", "{ length = 3 }", "for a random `x`"),
        ("{ file = 'x.npy' }", "{ file = 'y.npy' }", "save the file in 32 bits"),
        ("length = 'size'", "length = 'size + 1'", "has 3 elements"),
        ("length = 'size'", "length = 3, type = 'f64'", "unknown type"),
        ("1e-3", "{ rel = 1e-3 }", "unknown key `rel`"),
        ("factor = 2", "seed = 2", "a key of a bench"),
        ("factor = 2", "other = 2", "write params.factor"),
        ("kernels.scale", "# ", "nothing to measure"),
    ] {
        project(&FROM_FILES.replace(right, wrong)).run("check s.toml").exits(2).complains(cause);
    }
}
