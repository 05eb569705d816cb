//! The JSON Schema agrees with the parser.

use std::collections::BTreeSet;

use breakeven::suite;
use serde_json::Value;

const PUBLISHED: &str = include_str!("../../../suites/schema.json");

/// The keys that the parser says it accepts, where `text` has the key `nonesuch`.
fn accepted(text: &str) -> BTreeSet<String> {
    let project = super::custom::project(text);
    let names = [project.path("s.toml").display().to_string()];
    let catalog = breakeven::ops::builtin().catalog();
    let error = suite::load(&names, &catalog, &Default::default()).unwrap_err().to_string();
    let lists = error.lines().filter_map(|line| line.split("accepted keys: ").nth(1));
    lists.flat_map(|list| list.split(", ")).map(String::from).collect()
}

fn described(definitions: &[&str]) -> BTreeSet<String> {
    let schema: Value = serde_json::from_str(PUBLISHED).unwrap();
    let table = |name: &&str| if name.is_empty() { &schema } else { &schema["definitions"][name] };
    let tables = definitions.iter().map(|name| table(name)["properties"].as_object().unwrap());
    tables.flat_map(|table| table.keys().cloned()).collect()
}

#[test]
fn the_published_schema_has_today_s_ops() {
    let current = suite::schema(&breakeven::ops::builtin().catalog());
    assert!(current == PUBLISHED, "replace suites/schema.json with what `breakeven schema` prints");
}

#[test]
fn the_schema_has_exactly_the_keys_of_each_table() {
    assert_eq!(described(&[""]), accepted("nonesuch = 1"));
    assert_eq!(described(&["bench", "ops"]), accepted("[[bench]]\nnonesuch = 1"));
    for (definition, op, keys) in [
        ("range", "sum", "size.nonesuch = 1"),
        ("input", "sum", "inputs.values.nonesuch = 1"),
        ("kernel", "sum", "kernels.k.nonesuch = 1"),
        ("peer", "sum", "peers.p.nonesuch = 1"),
        ("pass", "sum", "kernels.k.passes = [{ nonesuch = 1 }]"),
        (
            "scratch",
            "sum",
            "kernels.k = { shader = 'k.wgsl', workgroups = 1, scratch.s.nonesuch = 1 }",
        ),
        ("buffer", "custom", "buffers = { x.nonesuch = 1, result.nonesuch = 1 }"),
        ("tolerance", "custom", "tolerance.nonesuch = 1"),
    ] {
        let suite = format!("[[bench]]\nop = '{op}'\n{keys}");
        assert_eq!(described(&[definition]), accepted(&suite), "{definition}");
    }
}
