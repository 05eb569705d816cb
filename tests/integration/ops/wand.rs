use breakeven::data::{Array, Data, Files};
use breakeven::model::Case;
use proptest::prelude::*;
use serde_json::json;

use super::harness::{
    assert_right, every_answer, expected, real_columns, rejection, seeded, written,
};

fn case(size: usize, matching: &str) -> Case {
    Case::new("wand").with("size", size).with("match", matching).with("queries", 5)
}

#[test]
fn generated_collections() {
    for (size, k) in [(0, 1), (1, 10), (300, 300), (7001, 10)] {
        assert_right(&case(size, "or").with("k", k));
        assert_right(&case(size, "and").with("k", k).with("terms", 2));
    }
}

#[test]
fn one_query_is_shared_out_and_equal_lengths_miss_little() {
    let answers = every_answer(&case(70_000, "or").with("queries", 1).with("k", 50), &Files::new());
    let recalls: Vec<_> = answers.iter().filter_map(|it| it.metrics.get("recall")).collect();
    assert!(!recalls.is_empty() && recalls.len() < answers.len());
    assert!(recalls.iter().all(|&&recall| recall > 0.2), "{recalls:?}");
}

#[test]
fn an_unknown_word_fails_an_and_query() {
    let files = written("wand", &[("collection", b"a b\nb\nb c c"), ("queries", b"b a\nb z\n...")])
        .unwrap();
    let found = |matching| {
        every_answer(&Case::new("wand").with("match", matching), &files)[0].answer["documents"]
            .clone()
    };
    assert_eq!(found("and"), json!([[0], [], []]));
    assert_eq!(found("or"), json!([[0, 1, 2], [1, 0, 2], []]));
}

#[test]
fn the_oracle_refuses_an_exact_variant_that_misses() {
    let inputs = Data::new()
        .with("offsets", Array::from_slice(&[0u32, 2]))
        .with("documents", Array::from_slice(&[0u32, 1]))
        .with("scores", Array::from_slice(&[1f32, 2.0]))
        .with("bounds", Array::from_slice(&[2f32]))
        .with("queries", Array::from_slice(&[0u32]).into_rows(1));
    for (row, distance, fault) in [
        (0u32, -1f32, "in place of a better"),
        (1, -1.9, "not 2"),
        (u32::MAX, 0.0, "has 0 documents"),
    ] {
        let got = Data::new()
            .with("rows", Array::from_slice(&[row]))
            .with("distances", Array::from_slice(&[distance]));
        assert!(rejection(&case(2, "or").with("k", 1), &inputs, &got).contains(fault));
    }
}

#[test]
fn the_cranfield_queries_give_the_known_rankings() {
    let inputs =
        [["collection", "cranfield/cran.all.1400", ""], ["queries", "cranfield/cran.qry", ""]];
    let Some(files) = real_columns("wand", &inputs) else { return };
    let known = json!(expected("bm25"));
    for checked in every_answer(&Case::new("wand"), &files) {
        for (query, known) in known["results"].as_array().unwrap().iter().take(6).enumerate() {
            for place in 0..10 {
                let own = |name: &str| checked.answer[name][query][place].as_f64().unwrap();
                assert_eq!(own("documents") + 1.0, known["top_docs"][place].as_f64().unwrap());
                assert!(
                    (own("scores") - known["top_scores"][place].as_f64().unwrap()).abs() < 1e-4
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn any_shape(size in 0..6000usize, k in 1..40usize, terms in 1..12usize, seed: u64, matching in "or|and") {
        assert_right(&Case { seed, ..case(size, &matching).with("k", k).with("terms", terms) });
    }
}
