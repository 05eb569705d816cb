use breakeven::data::{Array, Data};
use breakeven::model::Case;
use proptest::prelude::*;

use super::harness::{
    EDGE_SIZES, assert_right, assert_right_from, assert_right_on, real_columns, rejection, seeded,
};

fn case(size: usize) -> Case {
    Case::new("scan").with("size", size)
}

#[test]
fn plain_and_segmented_at_edge_sizes() {
    for size in EDGE_SIZES {
        assert_right(&case(size));
        assert_right(&case(size).with("type", "i32").with("segment", 7));
    }
}

#[test]
fn segments_that_span_tiles_and_parts() {
    for segment in [1, 3_000, 400_000] {
        assert_right(&case(1_100_003).with("segment", segment));
    }
}

#[test]
fn sums_wrap_and_start_again_at_heads() {
    let inputs = Data::new().with("values", Array::from_slice(&vec![u32::MAX; 70_000]));
    let answer = assert_right_on(&case(70_000), &inputs).answer;
    assert_eq!(answer["last"], f64::from(u32::MAX - 69_999));
    let inputs = Data::new()
        .with("values", Array::from_slice(&[1u32, 2, 3, 4]))
        .with("heads", Array::from_slice(&[0b100u32]));
    assert_eq!(assert_right_on(&case(4).with("segment", 2), &inputs).answer["last"], 7.0);
}

#[test]
fn the_oracle_names_a_wrong_sum() {
    let inputs = Data::new().with("values", Array::from_slice(&[1u32, 2]));
    let got = Data::new().with("sums", Array::from_slice(&[1u32, 2]));
    assert_eq!(rejection(&case(2), &inputs, &got), "sums[1] is 2, not 3");
}

#[test]
fn running_totals_of_real_flights() {
    let columns =
        [["values", "flights-airport.csv", "count"], ["segments", "flights-airport.csv", "origin"]];
    let Some(mut files) = real_columns("scan", &columns) else { return };
    let counts = files["values"].array.cast::<i32>().to_vec();
    let by_origin = assert_right_from(&case(counts.len()), &files).answer["last"].as_f64().unwrap();
    files.remove("segments");
    let total = f64::from(counts.iter().sum::<i32>());
    assert_eq!(assert_right_from(&case(counts.len()), &files).answer["last"], total);
    assert!(0.0 < by_origin && by_origin < total / 100.0);
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn any_size_and_segments(size in 0..90_000usize, seed: u64, bits in 0..16u32) {
        assert_right(&Case { seed, ..case(size).with("segment", 1usize << bits) });
    }
}
