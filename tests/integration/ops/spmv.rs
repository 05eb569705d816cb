use breakeven::data::{Array, Data};
use breakeven::model::Case;
use proptest::prelude::*;

use super::harness::{
    assert_right, assert_right_on, every_answer, expected, real_columns, rejection, seeded, written,
};

fn case(size: usize) -> Case {
    Case::new("spmv").with("size", size)
}

/// Rows of ones, of these lengths.
fn ones(lengths: &[u32]) -> Data {
    let offsets: Vec<u32> = (0..=lengths.len()).map(|row| lengths[..row].iter().sum()).collect();
    let entries = offsets[lengths.len()] as usize;
    Data::new()
        .with("offsets", Array::from_slice(&offsets))
        .with("columns", Array::from_fn(entries, |_| 0u32))
        .with("values", Array::from_fn(entries, |_| 1f32))
        .with("x", Array::from_slice(&[1f32]))
}

#[test]
fn every_shape() {
    for (size, per_row) in
        [(0, 4), (1, 1), (5, 0), (257, 3), (896, 1), (1000, 16), (20_001, 9), (300, 700)]
    {
        assert_right(&case(size).with("per_row", per_row));
        assert_right(&case(size).with("per_row", per_row).with("lengths", "even").with("band", 50));
    }
}

#[test]
fn rows_that_span_tiles_and_tiles_of_empty_rows() {
    let lengths = [&[1791, 1792, 0, 9000][..], &[0; 4000], &[1, 2048, 0]].concat();
    let answer = assert_right_on(&case(lengths.len()).with("per_row", 3), &ones(&lengths)).answer;
    assert_eq!((&answer["sum"], &answer["largest_row"]), (&14_632.0.into(), &3.into()));
}

#[test]
fn the_oracle_refuses_a_wrong_row() {
    for wrong in [2.001, f32::NAN] {
        let got = Data::new().with("y", Array::from_slice(&[wrong]));
        assert!(rejection(&case(1), &ones(&[2]), &got).contains("not 2"));
    }
}

#[test]
fn real_matrices_give_the_known_products() {
    for name in ["karate", "bcsstk13", "cryg2500"] {
        let Some(files) = real_columns("spmv", &[["matrix", &format!("{name}.mtx"), ""]]) else {
            return;
        };
        let known = &expected("spmv")[name];
        assert_eq!(
            Some(files["matrix"].array.rows() as i64),
            known["entries_expanded"].as_integer()
        );
        let scale = known["y_abs_sum"].as_float().unwrap();
        for checked in every_answer(&Case::new("spmv"), &files) {
            for (own, theirs) in [("sum", "y_sum"), ("abs_sum", "y_abs_sum"), ("norm", "y_l2")] {
                let error =
                    checked.answer[own].as_f64().unwrap() - known[theirs].as_float().unwrap();
                assert!(error.abs() <= 1e-6 * scale, "{name}: {own} is off by {error}");
            }
            assert_eq!(checked.answer["largest_row"].as_i64(), known["y_abs_argmax"].as_integer());
        }
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn any_size_and_seed(size in 0..3000usize, per_row in 0..40usize, seed: u64) {
        assert_right(&Case { seed, ..case(size).with("per_row", per_row) });
    }
}

#[test]
fn a_file_may_be_oblong_or_skew_and_bring_its_own_vector() {
    let sum = |matrix: &str, x: &str| {
        let text = format!("%%MatrixMarket matrix coordinate real {matrix}");
        let files = written("spmv", &[("matrix", text.as_bytes()), ("x", x.as_bytes())]).unwrap();
        every_answer(&Case::new("spmv"), &files)[0].answer["first"].clone()
    };
    assert_eq!(
        sum("general\n2 3 3\n2 3 0.5\n1 1 2\n1 1 3\n", "1\n2\n4\n"),
        serde_json::json!([5.0, 2.0])
    );
    assert_eq!(sum("skew-symmetric\n2 2 1\n2 1 3\n", "1\n2\n"), serde_json::json!([-6.0, 3.0]));
}

#[test]
fn a_symmetric_file_with_both_triangles_is_refused() {
    let text = b"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5\n";
    assert!(
        format!("{:#}", written("spmv", &[("matrix", text)]).unwrap_err())
            .contains("line 4: a symmetric")
    );
}
