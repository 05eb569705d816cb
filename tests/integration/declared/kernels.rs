//! A suite's kernels for built-in ops.

use serde_json::json;

use crate::project::Project;

/// One thread does it all, which is plainly right.
const MAIN: &str = "@compute @workgroup_size(1) fn main()";

const SUM: &str = "@group(0) @binding(0) var<storage> values: array<f32>;
@group(0) @binding(1) var<storage, read_write> result: array<f32>;
override WG: u32 = 1;
@compute @workgroup_size(WG) fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x == 0 { for (var i = 0u; i < arrayLength(&values); i++) { result[0] += values[i]; } }
}";

/// Its kernel is in `NAME.wgsl`.
fn bench(name: &str, keys: &str, kernel: &str) -> String {
    format!(
        "[[bench]]\nname = '{name}'\n{keys}\nsize = 301\nvariants = 'mine'\n\
         [bench.kernels.mine]\nshader = '{name}.wgsl'\n{kernel}"
    )
}

fn project(kernel: &str, wgsl: &str) -> Project {
    Project::new().with("s.toml", &bench("k", "op = 'sum'", kernel)).with("k.wgsl", wgsl)
}

/// Declares each `name: type`, with `result` and `count` writable.
fn bindings(variables: &[&str]) -> String {
    let declare = |(index, variable): (usize, &&str)| {
        let space = match variable.split(':').next().unwrap() {
            "params" => "uniform",
            "result" | "count" => "storage, read_write",
            _ => "storage",
        };
        format!("@group(0) @binding({index}) var<{space}> {variable};\n")
    };
    variables.iter().enumerate().map(declare).collect()
}

#[test]
fn the_example_gives_right_answers_in_every_setting() {
    let project = Project::new().with_folder("examples/custom-kernel");
    project.run("run").exits(0);
    for variant in ["two_passes[THREADS=64]", "two_passes[THREADS=256]", "by_row"] {
        let results = project.results(json!({ "variant": variant, "status": "ok", "side": "gpu" }));
        assert!(results.len() >= 2, "{variant}");
        assert_eq!(results[0]["settings"]["bounds_checks"], "true");
    }
}

#[test]
fn each_op_s_oracle_accepts_a_kernel_that_follows_its_listing() {
    let filter = "struct Params { size: u32, low: f32, high: f32 }
        fn passes(i: u32) -> bool { return params.low <= values[i] && values[i] <= params.high; }";
    let kernels: [(&str, &[&str], &str, &str); 6] = [
        (
            "op = 'bfs'\ngraph = 'grid'",
            &["offsets: array<u32>", "targets: array<u32>", "source: u32", "result: array<u32>"],
            "var<private> queue: array<u32, 301>;",
            "for (var v = 0u; v < arrayLength(&result); v++) { result[v] = 0xffffffff; }
            result[source] = 0; queue[0] = source;
            var tail = 1u;
            for (var head = 0u; head < tail; head++) {
                for (var e = offsets[queue[head]]; e < offsets[queue[head] + 1]; e++) {
                    if result[targets[e]] != 0xffffffff { continue; }
                    result[targets[e]] = result[queue[head]] + 1; queue[tail] = targets[e]; tail++;
                }
            }",
        ),
        (
            "op = 'sum'\ntype = 'i32'",
            &["values: array<i32>", "result: array<vec2u>"],
            "",
            "for (var i = 0u; i < arrayLength(&values); i++) {
                let low = result[0].x + u32(values[i]);
                result[0] = vec2u(low, result[0].y + u32(values[i] >> 31) + u32(low < result[0].x));
            }",
        ),
        (
            "op = 'filter'\noutput = 'count'",
            &["values: array<f32>", "result: array<u32>", "params: Params"],
            filter,
            "for (var i = 0u; i < params.size; i++) { result[0] += u32(passes(i)); }",
        ),
        (
            "op = 'filter'\noutput = 'values'",
            &["values: array<f32>", "result: array<f32>", "count: u32", "params: Params"],
            filter,
            "for (var i = 0u; i < params.size; i++) {
                if passes(i) { result[count] = values[i]; count++; }
            }",
        ),
        (
            "op = 'hash_join'\nbuild = 40\nduplicates = 2",
            &["build: array<u32>", "probe: array<u32>", "result: array<vec2u>", "count: u32"],
            "",
            "for (var p = 0u; p < arrayLength(&probe); p++) {
                for (var b = 0u; b < arrayLength(&build); b++) {
                    if build[b] == probe[p] { result[count] = vec2u(b, p); count++; }
                }
            }",
        ),
        (
            "op = 'group_by'\ngroups = 7",
            &["keys: array<u32>", "values: array<i32>", "result: array<vec4u>", "count: u32"],
            "",
            "for (var i = 0u; i < arrayLength(&keys); i++) {
                var g = 0u;
                while g < count && result[g].x != keys[i] { g++; }
                if g == count { result[g] = vec4u(keys[i], 0, 0, 0); count++; }
                let carry = u32(result[g].z + u32(values[i]) < result[g].z);
                result[g] += vec4u(0, 1, u32(values[i]), u32(values[i] >> 31) + carry);
            }",
        ),
    ];
    let (mut project, mut suite) = (Project::new(), String::new());
    for (index, (bench, variables, prelude, body)) in kernels.into_iter().enumerate() {
        let wgsl = format!("{prelude}\n{}{MAIN} {{ {body} }}", bindings(variables));
        project = project.with(&format!("{index}.wgsl"), &wgsl);
        suite += &self::bench(&index.to_string(), bench, "workgroups = 1\n");
        let op = bench.split('\'').nth(1).unwrap();
        let listing = project.run(&format!("list {op}")).exits(0).stdout;
        let listing = listing.split("binds").nth(1).unwrap();
        assert!(variables.iter().all(|it| listing.contains(it.split(':').next().unwrap())));
    }
    project = project.with("s.toml", &suite);
    project.run("run s.toml").exits(0);
    assert_eq!(project.results(json!({ "regime": "resident", "status": "ok" })).len(), 6);
}

#[test]
fn a_shader_s_fault_is_shown_at_its_line() {
    for (right, wrong, line) in [
        ("values[i]", "valeus[i]", "k.wgsl:5"),
        ("result[0] += values[i]", "result[0] += i", "k.wgsl:5"),
        ("result[0] += values[i]", "values[0] = result[0]", "k.wgsl:5"),
        ("WG: u32 = 1;", "WG u32 = 1;", "k.wgsl:3"),
        ("values", "numbers", "k.wgsl:1"),
    ] {
        let wgsl = format!("\u{feff}{}", SUM.replace(right, wrong).replace('\n', "\r\n"));
        project("workgroups = 1", &wgsl).run("check s.toml").exits(2).complains(line);
    }
}

#[test]
fn a_bad_declaration_is_refused_before_anything_runs() {
    for (kernel, cause) in [
        ("", "has no `workgroups`"),
        ("workgroup = 1", "did you mean `workgroups`?"),
        ("workgroups = 'ceil(size / 4'", "expected `)`"),
        ("workgroups = 'size / 4'", "round it with ceil()"),
        ("workgroups = 'sise'", "`sise` has no value"),
        ("workgroups = 'size * 1000'", "301000 workgroups"),
        ("workgroups = 1\nconstants.WG = 4096", "4096 threads"),
        ("workgroups = 1\nconstants.Wg = 4", "did you mean `WG`?"),
        ("workgroups = 1\nentry = 'mian'", "did you mean `main`?"),
        ("workgroups = 1\nbind.value = 'values'", "did you mean `values`?"),
        ("workgroups = 1\nbind = { result = 'values', values = 'result' }", "writes the input"),
        ("workgroups = 1\nscratch.result.length = 1", "rename the scratch buffer"),
        ("passes = [{ shader = 'gone.wgsl', workgroups = 1 }]", "cannot read gone.wgsl"),
        ("workgroups = 1\n[bench.kernels.simd_1t]", "has a variant `simd_1t`"),
    ] {
        let project = project(kernel, SUM);
        project.run("check s.toml").exits(2).complains(cause).complains("s.toml:");
    }
}

#[test]
fn one_setting_beyond_the_limits_is_skipped_and_bounds_checks_can_be_off() {
    let project = project("workgroups = 1\nconstants.WG = [8, 4096]\nbounds_checks = false", SUM);
    project.run("run s.toml").exits(0);
    let ran = &project.results(json!({ "variant": "mine[WG=8]", "status": "ok" }))[0];
    assert_eq!(ran["settings"]["bounds_checks"], "false");
    let skipped = &project.results(json!({ "variant": "mine[WG=4096]", "status": "skipped" }))[0];
    assert!(skipped["reason"].as_str().unwrap().contains("4096 threads"));
}
