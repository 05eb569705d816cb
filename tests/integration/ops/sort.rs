use breakeven::data::{Array, Data};
use breakeven::model::Case;
use proptest::prelude::*;

use super::harness::{
    assert_right, assert_right_from, assert_right_on, real_columns, rejection, seeded,
};

fn case(size: usize, payload: bool) -> Case {
    Case::new("sort").with("size", size).with("payload", payload)
}

#[test]
fn around_tiles_with_and_without_payloads() {
    for size in [0, 1, 2, 33, 1791, 1792, 1793, 3584, 3585, 16_384] {
        assert_right(&case(size, false));
        assert_right(&case(size, true).with("distribution", "few"));
    }
}

#[test]
fn every_distribution_beyond_the_cache() {
    let types = ["u32", "i32", "f32"].into_iter().cycle();
    for (distribution, dtype) in
        ["uniform", "sorted", "skewed", "reversed", "few"].iter().zip(types)
    {
        assert_right(
            &case(150_001, dtype != "u32").with("distribution", *distribution).with("type", dtype),
        );
    }
}

#[test]
fn the_ends_of_each_type() {
    let floats = [0.0, f32::MAX, -1e-45, f32::MIN, 1e-45, -2.0];
    let inputs = Data::new().with("keys", Array::from_slice(&floats));
    let first = &assert_right_on(&case(6, false).with("type", "f32"), &inputs).answer["first"];
    assert_eq!((first[0].as_f64(), first[1].as_f64()), (Some(f32::MIN.into()), Some(-2.0)));
    let keys = Array::from_fn(5000, |row| [u32::MAX, 0][row % 2]);
    let inputs =
        Data::new().with("keys", keys).with("payload", Array::from_fn(5000, |row| row as u32));
    assert_right_on(&case(5000, true), &inputs);
}

#[test]
fn the_oracle_refuses_an_unstable_sort() {
    let pairs = |rows: &[u32]| {
        Data::new()
            .with("keys", Array::from_slice(&[7u32; 2]))
            .with("payload", Array::from_slice(rows))
    };
    assert_eq!(
        rejection(&case(2, true), &pairs(&[0, 1]), &pairs(&[1, 0])),
        "payload[0] is 1, not 0"
    );
}

#[test]
fn real_flight_counts() {
    let Some(files) = real_columns("sort", &[["keys", "flights-airport.csv", "count"]]) else {
        return;
    };
    let counts = files["keys"].array.cast::<i32>();
    let answer = assert_right_from(&case(counts.len(), true), &files).answer;
    assert_eq!(answer["first"][0], f64::from(*counts.iter().min().unwrap()));
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn any_size_and_type(size in 0..16_000usize, seed: u64, payload: bool, dtype in "u32|i32|f32") {
        assert_right(&Case { seed, ..case(size, payload).with("type", dtype.as_str()) });
    }
}
