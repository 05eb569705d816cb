//! Every variant against DuckDB, on files that it wrote: see `tests/data/orders/write.py`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use breakeven::data::{Files, decimal, read};
use breakeven::model::{Case, Columns, FileInput, Params};
use breakeven::op::Source;
use serde_json::{Value, json};

use super::harness::{REGISTRY, assert_right_from};

#[derive(serde::Deserialize)]
struct Query {
    op: String,
    inputs: BTreeMap<String, String>,
    params: Params,
    answer: BTreeMap<String, Value>,
}

/// `inputs` pairs each input with its column. `build` is of the customers.
fn columns(op: &str, inputs: &[(&str, &str)]) -> Result<Files> {
    let inputs = inputs.iter().map(|&(name, column)| {
        let file = if name == "build" { "customers.parquet" } else { "orders.parquet" };
        let paths = vec![Path::new("tests/data/orders").join(file)];
        (
            name.into(),
            FileInput { paths, columns: Some(Columns::Name(column.into())), header: None },
        )
    });
    read::files(&inputs.collect(), &REGISTRY.get(op)?.info)
}

/// The reference's count and sum for each group, which every variant has had to match.
fn each_group(case: &Case, files: &Files) -> Value {
    let operator = REGISTRY.get(&case.op).unwrap();
    let (_, case) = operator.resolve(case, files).unwrap();
    let inputs = operator.op.generate(&case, &Source { files, scratch: Path::new("") }).unwrap();
    let reference = operator.op.reference(&case, &inputs).unwrap();
    let groups = reference.array("groups").unwrap().cast::<[i64; 2]>().iter();
    let spell = |sum: i64| decimal::spell(sum.into(), files["values"].scale);
    let mut groups: Vec<_> = groups.map(|&[head, sum]| (head >> 32, spell(sum))).collect();
    groups.sort();
    json!(groups)
}

#[test]
fn every_variant_gives_duckdb_s_answers() {
    let queries: Vec<Query> =
        serde_json::from_str(include_str!("../../data/orders/answers.json")).unwrap();
    assert_eq!(queries.len(), 30);
    for Query { op, inputs, params, answer } in queries {
        let named: Vec<_> = inputs.iter().map(|(name, column)| (&**name, &**column)).collect();
        let files = columns(&op, &named).unwrap();
        let case = Case { params, ..Case::new(&op) }.with("size", 2500);
        let cases = match &*op {
            "filter" => vec![case.clone(), case.with("output", "values")],
            "hash_join" => vec![case.with("build", 12)],
            _ => vec![case],
        };
        for case in cases {
            let got = assert_right_from(&case, &files).answer;
            for (name, expected) in &answer {
                let found = match &**name {
                    "each" => each_group(&case, &files),
                    "sum" => got.get("exact_sum").cloned().unwrap_or(got["sum"].to_string().into()),
                    _ => got[name].clone(),
                };
                assert_eq!(&found, expected, "{name} of {case} on {inputs:?}");
            }
        }
    }
}

#[test]
fn columns_are_as_narrow_as_is_exact() {
    for (column, held, scale) in [
        ("narrow", "i32", 0),
        ("unsigned", "i64", 0),
        ("price", "i32", 2),
        ("balance", "i64", 3),
        ("weight", "f32", 0),
        ("rate", "i32", 2),
        ("ratio", "f64", 0),
        ("moment", "i64", 0),
    ] {
        let file = &columns("filter", &[("values", column)]).unwrap()["values"];
        assert_eq!((file.array.dtype().name(), file.scale), (held, scale), "{column}");
    }
    let vectors = &columns("l2", &[("vectors", "embedding")]).unwrap()["vectors"].array;
    assert_eq!(vectors.shape(), [2500, 3]);
    assert_eq!(vectors.cast::<f32>()[3..6], [37.0, 0.5, -37.0]);
}

#[test]
fn what_cannot_be_exact_is_refused_by_name() {
    let refusal = |op: &str, inputs: &[(&str, &str)]| {
        let resolve = |files| REGISTRY.get(op)?.resolve(&Case::new(op), &files);
        format!("{:#}", columns(op, inputs).and_then(resolve).unwrap_err())
    };
    for (message, expected) in [
        (refusal("sum", &[("values", "ratio")]), "type = \"f32\""),
        (refusal("sum", &[("values", "hash")]), "does not fit a signed 64 bits"),
        (refusal("sum", &[("values", "city")]), "holds text"),
        (refusal("sum", &[("values", "nested")]), "struct"),
        (refusal("sum", &[("values", "wait")]), "INTERVAL"),
        (refusal("sum", &[("values", "embedding")]), "a list gives vectors"),
        (refusal("sum", &[("values", "nonesuch")]), "`tiny`, `small`"),
        (refusal("group_by", &[("keys", "city"), ("values", "weight")]), "no exact sum"),
        (refusal("hash_join", &[("build", "day"), ("probe", "moment")]), "cannot be compared"),
        (refusal("l2", &[("vectors", "rate")]), "row 0 has a null"),
    ] {
        assert!(message.contains(expected) && message.contains("orders.parquet"), "{message}");
    }
}
