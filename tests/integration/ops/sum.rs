use breakeven::data::{Array, Data};
use breakeven::model::Case;
use proptest::prelude::*;

use super::harness::{EDGE_SIZES, assert_right, assert_right_on, rejection, seeded};

fn case(dtype: &str, size: usize) -> Case {
    Case::new("sum").with("type", dtype).with("size", size)
}

#[test]
fn every_type_at_edge_sizes() {
    for dtype in ["f32", "i32", "i64"] {
        for size in EDGE_SIZES {
            assert_right(&case(dtype, size));
        }
    }
}

#[test]
fn a_column_longer_than_the_grid_and_the_staging_buffer() {
    assert_right(&case("i64", 4_300_003));
}

#[test]
fn extreme_integers_are_exact() {
    for value in [i32::MIN, i32::MAX, -1] {
        let inputs = Data::new().with("values", Array::from_slice(&vec![value; 70_000]));
        assert_eq!(
            assert_right_on(&case("i32", 70_000), &inputs).answer["sum"],
            i64::from(value) * 70_000
        );
    }
    let values = Array::from_slice(&[i64::MAX, i64::MAX, i64::MIN, i64::MIN, 7]);
    assert_eq!(
        assert_right_on(&case("i64", 5), &Data::new().with("values", values)).answer["sum"],
        5
    );
}

#[test]
fn the_oracle_refuses_a_wrong_sum() {
    let inputs = Data::new().with("values", Array::from_slice(&[1.0f32, 2.0]));
    for wrong in [3.001, f64::NAN] {
        let got = Data::new().with("sum", Array::from_slice(&[wrong]));
        assert!(rejection(&case("f32", 2), &inputs, &got).contains("not 3"));
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn any_size_and_seed(size in 0..40_000usize, seed: u64, dtype in "f32|i32|i64") {
        assert_right(&Case { seed, ..case(&dtype, size) });
    }
}
