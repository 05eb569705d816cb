use breakeven::data::{Array, Data};
use breakeven::model::Case;
use proptest::prelude::*;
use serde_json::json;

use super::harness::{
    assert_right, assert_right_from, assert_right_on, expected, real_columns, rejection, seeded,
    written,
};

fn case(size: usize) -> Case {
    Case::new("word_count").with("size", size)
}

fn text(text: &str) -> Data {
    Data::new().with("text", Array::from_slice(text.as_bytes()))
}

#[test]
fn generated_text_around_tiles_and_morsels() {
    for size in [0, 1, 17, 4095, 4097, 30_001, 300_001] {
        assert_right(&case(size).with("words", 900));
    }
}

#[test]
fn more_words_than_the_first_table_holds() {
    let answer = assert_right(&case(9_000_000).with("words", 1_000_000).with("skew", 0)).answer;
    assert!(answer["distinct"].as_u64().unwrap() > 1 << 19);
}

#[test]
fn words_that_differ_only_at_their_ends_stay_apart() {
    let words: Vec<_> =
        (0..40).flat_map(|len| ["a", "b", "b"].map(|end| "a".repeat(len) + end)).collect();
    let words = words.join(" ");
    let answer = assert_right_on(&case(words.len()), &text(&words)).answer;
    assert_eq!([&answer["tokens"], &answer["distinct"]], [120, 80]);
}

#[test]
fn the_oracle_refuses_merged_words() {
    let got = Data::new().with("groups", Array::from_slice(&[0u32, 2, 0, 0]));
    assert!(rejection(&case(3), &text("a b"), &got).contains("2 of `a` where 1 of `a`"));
}

#[test]
fn files_lose_their_case_and_punctuation_and_keep_their_letters() {
    let files =
        written("word_count", &[("text", "\u{feff}Été, ÉTÉ—“été”\r\n\r\nit's 2".as_bytes())])
            .unwrap();
    let answer = assert_right_from(&Case::new("word_count"), &files).answer;
    assert_eq!(
        (&answer["top_words"], &answer["top_counts"][0]),
        (&json!(["été", "2", "it", "s"]), &json!(3))
    );
    let error = written("word_count", &[("text", b"fine\n\xe9t\xe9")]).unwrap_err();
    assert!(format!("{error:#}").contains("line 2 is not UTF-8"));
}

#[test]
fn only_a_record_s_body_counts_and_any_symbol_ends_a_word() {
    let records = ".I 1\n.T\ntitle\n.W\nhi？hi😀hi_e\u{301}\n.X\n1 5 1\n.I 2\n.W\nhi";
    let files = written("word_count", &[("text", records.as_bytes())]).unwrap();
    assert_eq!(
        assert_right_from(&Case::new("word_count"), &files).answer["top_counts"],
        json!([4, 1])
    );
}

#[test]
fn the_cranfield_collection() {
    let Some(files) = real_columns("word_count", &[["text", "cranfield/cran.all.1400", ""]]) else {
        return;
    };
    let (answer, known) =
        (assert_right_from(&Case::new("word_count"), &files).answer, json!(expected("word_count")));
    for (own, theirs) in [
        ("tokens", "tokens"),
        ("distinct", "distinct_tokens"),
        ("top_words", "top_words"),
        ("top_counts", "top_counts"),
    ] {
        assert_eq!(answer[own], known[theirs]);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn any_text(words in "[abé! \n]{0,3000}") {
        assert_right_on(&case(words.len()), &text(&words));
    }
}
