use std::path::Path;
use std::sync::Arc;

use breakeven::data::{Array, Data, FileData, Files, generate, read};
use breakeven::model::{Case, Columns, FileInput};
use breakeven::op::Source;
use proptest::prelude::*;
use rand::RngExt;
use serde_json::json;

use super::harness::{
    REGISTRY, assert_right, assert_right_from, assert_right_on, rejection, seeded,
};

fn case(size: usize, dim: usize, queries: usize) -> Case {
    Case::new("l2").with("size", size).with("dim", dim).with("queries", queries)
}

pub fn matrix(components: &[f32], dim: usize) -> Array {
    Array::from_slice(components).into_rows(dim)
}

pub fn inputs(vectors: &[f32], queries: &[f32], dim: usize) -> Data {
    Data::new().with("vectors", matrix(vectors, dim)).with("queries", matrix(queries, dim))
}

pub fn file(name: &str, components: &[f32], dim: usize) -> (String, FileData) {
    let (array, origin) = (Arc::new(matrix(components, dim)), format!("{name}.npy"));
    (name.into(), FileData { array, origin, ..FileData::default() })
}

/// The real vectors and queries, with each query's known result; if the real data is there.
pub fn sift() -> Option<(Files, Vec<toml::Value>)> {
    let data = std::env::var_os("BREAKEVEN_TEST_DATA")?;
    let folder = Path::new(&data).join("inputs");
    let expected = std::fs::read_to_string(folder.join("expected.toml")).unwrap();
    let expected = &expected.parse::<toml::Table>().unwrap()["l2"];
    let input = |key: &str| FileInput {
        paths: vec![folder.join(expected[key].as_str().unwrap())],
        columns: Some(Columns::Range([0, 128])),
        header: None,
    };
    let inputs = [("vectors".into(), input("base")), ("queries".into(), input("queries"))];
    let files = read::files(&inputs.into(), &REGISTRY.get("l2").unwrap().info).unwrap();
    Some((files, expected["results"].as_array().unwrap().clone()))
}

fn generated(case: &Case, files: &Files) -> Data {
    let source = Source { files, scratch: &std::env::temp_dir() };
    let case = case.clone().with("near_duplicates", true);
    REGISTRY.get("l2").unwrap().op.generate(&case, &source).unwrap()
}

fn distances(values: &[f32]) -> Data {
    Data::new().with("distances", Array::from_slice(values))
}

#[test]
fn sizes_around_tiles_and_bindings() {
    for size in [0, 1, 2, 5, 127, 129, 257, 5462] {
        assert_right(&case(size, 3, 1));
        assert_right(&case(size, 3, 7));
    }
}

#[test]
fn every_width_of_row_and_tile() {
    for (dim, queries) in [(1, 2), (2, 3), (7, 17), (96, 40), (100, 64), (128, 1), (33, 131)] {
        assert_right(&case(131, dim, queries));
    }
    assert_right(&case(13, 1536, 4));
}

#[test]
fn more_tiles_than_workgroups() {
    assert_right(&case(525_000, 1, 2));
}

/// Each cluster is far from the center that the tiled variants choose, so all of its pairs cancel.
pub fn clusters(size: usize, dim: usize, queries: usize) -> [Data; 4] {
    let kinds = [(1e4, 0.0, 1.0), (0.0, 1e3, 1.0), (0.0, 30.0, 1.0), (-1e16, 2e16, 1e12)];
    kinds.map(|(offset, gap, spread)| {
        let noise = generate::random((size + queries) * dim, 1, |rng| rng.random::<f32>());
        let place = |(at, noise)| offset + gap * (at / dim % 2) as f32 + spread * noise;
        let all: Vec<f32> = noise.cast::<f32>().iter().enumerate().map(place).collect();
        let (vectors, rest) = all.split_at(size * dim);
        inputs(vectors, rest, dim)
    })
}

#[test]
fn data_far_from_the_origin_and_in_tight_clusters() {
    for inputs in clusters(140, 100, 64) {
        assert_right_on(&case(140, 100, 64), &inputs);
    }
}

#[test]
fn generated_data_defeats_plain_dot_products() {
    let case = case(50, 128, 1);
    let data = generated(&case, &Files::new());
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let query = data.slice("queries").unwrap();
    let rows = data.slice("vectors").unwrap().chunks(128);
    let got: Vec<_> = rows.map(|x| dot(x, x) + dot(query, query) - 2.0 * dot(x, query)).collect();
    assert!(rejection(&case, &data, &distances(&got)).contains("to query 0"));

    let op = &REGISTRY.get("l2").unwrap().op;
    let facts = op.facts(&case, &data, &op.reference(&case, &data).unwrap()).unwrap();
    assert_eq!(json!(facts), json!({ "exact_duplicates": 1, "near_duplicates": 1 }));
}

#[test]
fn ties_go_to_the_lower_row() {
    let mut vectors = vec![9.0; 20_000];
    (vectors[3], vectors[4], vectors[19_000], vectors[19_001]) = (1.0, 1.0, 1.0, 5.0);
    let checked = assert_right_on(&case(20_000, 1, 2), &inputs(&vectors, &[0.0, 5.0], 1));
    assert_eq!(checked.answer["nearest"], json!([3, 19_001]));
}

#[test]
fn the_oracle_refuses_wrong_distances() {
    let (case, data) = (case(2, 1, 2), inputs(&[1.0, 3.0], &[1.0, 0.0], 1));
    for (got, objection) in [
        (&[0.0, 1.0, 4.005, 9.0][..], "row 1 to query 0 is 4.005, not 4.0"),
        (&[1e-9, 1.0, 4.0, 9.0], "row 0 to query 0"),
        (&[0.0, 1.0, 4.0, f32::NAN], "row 1 to query 1 is NaN"),
        (&[0.0, 4.0, 1.0, 9.0], "row 0 to query 1"),
        (&[0.0, 1.0, 4.0], "3 distances, not 4"),
    ] {
        assert!(rejection(&case, &data, &distances(got)).contains(objection), "{got:?}");
    }
}

#[test]
fn queries_come_from_the_rows_of_a_lone_file() {
    let files = Files::from([file("vectors", &[10.0, 11.0, 20.0, 21.0, 30.0, 31.0], 2)]);
    let data = generated(&case(3, 2, 5), &files);
    let queries = data.slice::<f32>("queries").unwrap();
    assert_eq!(queries.len(), 10);
    assert!(queries.chunks(2).all(|query| query[0] >= 10.0 && query[1] == query[0] + 1.0));
}

#[test]
fn impossible_cases_are_refused() {
    let operator = REGISTRY.get("l2").unwrap();
    let refusal = |case: Case, files: &[(String, FileData)]| {
        operator.resolve(&case, &files.iter().cloned().collect()).unwrap_err().to_string()
    };
    let mismatched = [file("vectors", &[0.0; 3], 3), file("queries", &[0.0; 2], 2)];
    assert!(refusal(Case::new("l2"), &mismatched).contains("`columns = [0, 2]`"));
    assert!(refusal(case(1, 2, 1), &mismatched).contains("vectors.npy has 3 dimensions"));
    for unfit in [-1e20, f32::NAN] {
        assert!(refusal(Case::new("l2"), &[file("vectors", &[0.0, unfit], 1)]).contains("row 1"));
    }
    for case in [case(1, 20_000, 1), case(1 << 40, 1, 1 << 40)] {
        assert!(operator.op.plan(&case, &Files::new()).is_err(), "{case}");
    }
}

#[test]
fn sift_vectors_have_their_known_neighbours() {
    let Some((files, results)) = sift() else { return };
    let checked = assert_right_from(&Case::new("l2").with("size", 5000).with("queries", 3), &files);
    let nearest: Vec<_> = results.iter().map(|result| &result["nearest_rows"][0]).collect();
    assert_eq!(checked.answer["nearest"], json!(nearest));
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn any_shape_and_seed(size in 0..300usize, dim in 1..70usize, queries in 1..70usize, seed: u64) {
        assert_right(&Case { seed, ..case(size, dim, queries) });
    }
}
