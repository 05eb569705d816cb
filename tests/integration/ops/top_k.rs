use breakeven::data::{Array, Data};
use breakeven::model::Case;
use proptest::prelude::*;
use serde_json::json;

use super::harness::{
    EDGE_SIZES, assert_right, assert_right_from, assert_right_on, real_columns, rejection, seeded,
};

fn case(size: usize, k: usize) -> Case {
    Case::new("top_k").with("size", size).with("k", k)
}

#[test]
fn at_edge_sizes() {
    for size in EDGE_SIZES {
        assert_right(&case(size, 100));
    }
}

#[test]
fn any_order_and_any_k() {
    for (distribution, k) in
        [("sorted", 1), ("reversed", 7), ("few", 500), ("skewed", 3000), ("uniform", 1 << 20)]
    {
        assert_right(&case(100_003, k).with("distribution", distribution).with("type", "i32"));
    }
}

#[test]
fn a_column_of_the_least_value() {
    let inputs = Data::new().with("values", Array::from_slice(&[0u32; 40_007]));
    assert_eq!(
        assert_right_on(&case(40_007, 2).with("type", "u32"), &inputs).answer["values"],
        json!([0.0, 0.0])
    );
}

#[test]
fn the_oracle_refuses_wrong_rows() {
    let values = || Data::new().with("values", Array::from_slice(&[5f32, 5.0]));
    for (rows, fault) in [([1u32, 1], "twice"), ([0, 2], "another value")] {
        let got = values().with("rows", Array::from_slice(&rows));
        assert!(rejection(&case(2, 2), &values(), &got).contains(fault));
    }
}

#[test]
fn the_busiest_real_routes() {
    let Some(files) = real_columns("top_k", &[["values", "flights-airport.csv", "count"]]) else {
        return;
    };
    let answer = assert_right_from(&case(files["values"].array.len(), 5), &files).answer;
    let counts: Vec<f64> = super::harness::expected("top_k")["counts"].clone().try_into().unwrap();
    assert_eq!(answer["values"], json!(counts));
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn any_size_and_type(size in 0..70_000usize, k in 1..300usize, seed: u64, dtype in "u32|i32|f32") {
        assert_right(&Case { seed, ..case(size, k).with("type", dtype.as_str()) });
    }
}
