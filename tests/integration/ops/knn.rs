use breakeven::data::{Array, Data, FileData, Files};
use breakeven::model::Case;
use breakeven::op::Source;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::harness::{REGISTRY, assert_right, assert_right_on, every_answer, rejection, seeded};
use super::l2::{clusters, file, inputs, sift};

const METRICS: [&str; 3] = ["l2", "dot", "cosine"];

fn case(size: usize, dim: usize, queries: usize, k: usize) -> Case {
    Case::new("knn").with("size", size).with("dim", dim).with("queries", queries).with("k", k)
}

fn files(vectors: &[f32], queries: &[f32], dim: usize) -> Files {
    Files::from([file("vectors", vectors, dim), file("queries", queries, dim)])
}

fn assert_all_find(case: &Case, files: &Files, neighbours: Value) {
    for checked in every_answer(case, files) {
        assert_eq!(checked.answer["neighbours"], neighbours, "{case}");
    }
}

#[test]
fn sizes_around_k_tiles_and_bindings() {
    for size in [0, 1, 9, 10, 11, 129, 257, 5462, 20_000] {
        assert_right(&case(size, 3, 1, 10));
        assert_right(&case(size, 3, 7, 10));
    }
}

#[test]
fn every_capacity_of_the_selection() {
    for k in [1, 128, 129, 640, 1024] {
        assert_right(&case(3000, 3, 2, k));
    }
}

#[test]
fn every_metric_type_and_width() {
    let shapes = [(1, 2), (7, 17), (20, 40), (33, 131), (128, 3), (100, 16)];
    for (index, (dim, queries)) in shapes.into_iter().enumerate() {
        let case = case(300, dim, queries, 5).with("metric", METRICS[index % 3]);
        assert_right(&case.with("type", ["f32", "f16"][index / 3]));
    }
    assert_right(&case(13, 5000, 2, 3));
}

#[test]
fn lists_that_take_several_merges() {
    assert_right(&case(80_000, 1, 2, 1024));
    assert_right(&case(140_000, 1, 2, 1));
}

/// Every row beats all before it, so no bar ever turns one away.
#[test]
fn rows_in_the_worst_order() {
    let vectors: Vec<_> = (0..9000).rev().map(|row| row as f32).collect();
    let nearest: Vec<_> = (8990..9000).rev().collect();
    assert_all_find(
        &case(9000, 1, 2, 100),
        &files(&vectors, &[0.0, -5.0], 1),
        json!([nearest, nearest]),
    );
}

#[test]
fn copies_of_a_vector_go_by_their_rows() {
    let mut vectors = [3.0, 1.0, 2.0].repeat(9000);
    vectors[3 * 8000..][..3].copy_from_slice(&[0.0, 0.0, 9.0]);
    let files = files(&vectors, &[0.0, 0.0, 9.0, 3.0, 1.0, 2.0], 3);
    for metric in METRICS {
        let last = if metric == "dot" { json!([8000, 0, 1]) } else { json!([0, 1, 2]) };
        assert_all_find(
            &case(9000, 3, 2, 3).with("metric", metric),
            &files,
            json!([[8000, 0, 1], last]),
        );
    }
}

#[test]
fn a_vector_without_direction_is_at_right_angles_to_all() {
    let vectors = [-1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 1.0, 0.0];
    let files = files(&vectors, &[1.0, 0.0, 0.0, 0.0, 0.0, 0.0], 3);
    assert_all_find(
        &case(3, 3, 2, 3).with("metric", "cosine"),
        &files,
        json!([[2, 1, 0], [0, 1, 2]]),
    );
}

#[test]
fn near_duplicates_far_from_the_origin() {
    for inputs in clusters(1400, 20, 16) {
        assert_right_on(&case(1400, 20, 16, 5), &inputs);
    }
}

#[test]
fn candidates_are_gathered_or_picked() {
    for (size, queries, candidates) in
        [(9000, 1, 3), (9000, 7, 1000), (300, 7, 300), (20_000, 2, 7000)]
    {
        assert_right(&case(size, 3, queries, 10).with("candidates", candidates));
    }
    let case = case(3000, 33, 3, 10).with("candidates", 500);
    assert_right(&case.with("type", "f16").with("metric", "cosine"));
}

#[test]
fn a_file_of_candidates_may_be_padded_and_cut() {
    let vectors: Vec<_> = (0..10).map(|row| row as f32).collect();
    let mut files = files(&vectors, &[0.0, 9.0], 1);
    files.extend([file("candidates", &[7.0, 3.0, 1.0, -1.0, 2.0, -1.0], 3)]);
    assert_all_find(&case(10, 1, 2, 2), &files, json!([[1, 3], [2]]));
    assert_all_find(&case(10, 1, 2, 2).with("candidates", 1), &files, json!([[7], []]));
}

#[test]
fn candidates_change_with_the_seed() {
    let operator = REGISTRY.get("knn").unwrap();
    let source = Source { files: &Files::new(), scratch: &std::env::temp_dir() };
    let (_, case) =
        operator.resolve(&case(99, 1, 2, 1).with("candidates", 9), source.files).unwrap();
    let lists = |seed| {
        let call = operator.op.generate_call(&Case { seed, ..case.clone() }, &source).unwrap();
        call.slice::<u32>("candidates").unwrap().to_vec()
    };
    assert_ne!(lists(1), lists(2));
    assert_ne!(lists(1)[..9], lists(1)[9..]);
}

#[test]
fn the_oracle_refuses_wrong_neighbours() {
    let data = inputs(&[1.0, 2.0, 3.0, -1.0], &[0.0], 1);
    let objection = |case: Case, data: &Data, rows: &[u32], distances: &[f32]| {
        let got = Data::new().with("rows", Array::from_slice(rows));
        rejection(&case, data, &got.with("distances", Array::from_slice(distances)))
    };
    for (rows, distances, expected) in [
        (&[0, 3, 2][..], &[1.0, 1.0, 9.0][..], "rank 2 is row 2, at 9.0, but row 1 is at 4.0"),
        (&[0, 0, 1], &[1.0, 1.0, 4.0], "listed twice"),
        (&[0, 3, 1], &[1.0, 1.0, 4.01], "row 1 is 4.01, not 4.0"),
        (&[0, 3, 1], &[1.0, 1.0, f32::NAN], "row 1 is NaN"),
        (&[0, 3, 1], &[1.0001, 1.0, 4.0], "not first"),
        (&[0, 3, u32::MAX], &[1.0, 1.0, f32::MAX], "rank 2 has no row"),
        (&[0, 3], &[1.0, 1.0], "2 rows, not 3"),
    ] {
        let found = objection(case(4, 1, 1, 3), &data, rows, distances);
        assert!(found.contains(expected), "{found}");
    }
    let data = data.with("candidates", Array::from_slice(&[3u32]));
    let rescoring = |k| case(4, 1, 1, k).with("candidates", 1);
    assert!(objection(rescoring(1), &data, &[0], &[1.0]).contains("not among the candidates"));
    assert!(objection(rescoring(2), &data, &[3, 0], &[1.0, 1.0]).contains("only 1 rows"));
}

#[test]
fn impossible_cases_are_refused() {
    let operator = REGISTRY.get("knn").unwrap();
    let refusal = |case: Case, files: &[(String, FileData)]| {
        let files = files.iter().cloned().collect();
        let resolved = operator.resolve(&case, &files);
        format!("{:#}", resolved.and_then(|(_, case)| operator.op.plan(&case, &files)).unwrap_err())
    };
    assert!(refusal(case(9, 1, 1, 1025), &[]).contains("from 1 to 1024"));
    assert!(refusal(case(9, 1, 1, 1).with("candidates", 10), &[]).contains("raise `size`"));
    let large = [file("vectors", &[1.0, 7e4], 1)];
    assert!(refusal(case(2, 1, 1, 1).with("type", "f16"), &large).contains("row 1 holds 7e4"));
    for (ids, expected) in
        [([1.0, 9.0], "row 0: 9 is beyond"), ([1.0, 1.0], "twice"), ([0.5, 1.0], "0.5 is no row")]
    {
        assert!(refusal(case(9, 1, 1, 1), &[file("candidates", &ids, 2)]).contains(expected));
    }
    let narrow = [file("candidates", &[0.0], 1)];
    assert!(refusal(case(9, 1, 1, 1).with("candidates", 2), &narrow).contains("lower it"));
}

#[test]
fn sift_vectors_have_their_known_neighbours() {
    let Some((files, results)) = sift() else { return };
    let known = |key| json!(results.iter().map(|result| &result[key]).collect::<Vec<_>>());
    let distances: Vec<Vec<f32>> = serde_json::from_value(known("squared_distances")).unwrap();
    for dtype in ["f32", "f16"] {
        for checked in every_answer(&case(5000, 128, 3, 10).with("type", dtype), &files) {
            assert_eq!(checked.answer["neighbours"], known("nearest_rows"));
            assert_eq!(checked.answer["distances"], json!(distances));
        }
    }
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn any_shape_and_seed(
        (size, dim, queries, k) in (1..900usize, 1..70usize, 1..70usize, 1..200usize),
        metric in 0..3usize,
        (half, rescores, seed) in any::<(bool, bool, u64)>(),
    ) {
        let case = Case { seed, ..case(size, dim, queries, k) }.with("metric", METRICS[metric]);
        let case = case.with("type", if half { "f16" } else { "f32" });
        assert_right(&if rescores { case.with("candidates", size.div_ceil(3)) } else { case });
    }
}
