use std::sync::Arc;

use breakeven::data::{Array, Data, Element, FileData, Files};
use breakeven::model::{Case, Param};
use proptest::prelude::*;

use super::harness::{
    EDGE_SIZES, REGISTRY, assert_right, assert_right_from, assert_right_on, real_columns,
    rejection, seeded,
};

fn case(output: &str, size: usize) -> Case {
    Case::new("filter").with("output", output).with("size", size)
}

/// How many of `values` pass one bound. They repeat, so that vector loops and tails both meet them.
fn passing<T: Element>(values: &[T], bound: &str, at: impl Into<Param>) -> u64 {
    let (at, inputs) =
        (at.into(), Data::new().with("values", Array::from_slice(&values.repeat(5))));
    let counts = ["count", "values"].map(|output| {
        let case = case(output, 5 * values.len()).with("type", T::DTYPE.name());
        assert_right_on(&case.with(bound, at.clone()), &inputs).answer["count"].as_u64().unwrap()
    });
    assert_eq!(counts[0], counts[1]);
    counts[0] / 5
}

fn file<T: Element>(values: &[T], nulls: &[usize]) -> Files {
    let array = Arc::new(Array::from_slice(values));
    Files::from([("values".into(), FileData { array, nulls: nulls.into(), ..Default::default() })])
}

#[test]
fn both_outputs_at_edge_sizes() {
    for size in EDGE_SIZES.into_iter().chain([3072, 6143, 6144, 6145]) {
        assert_right(&case("count", size));
        assert_right(&case("values", size));
    }
}

#[test]
fn none_some_and_all_pass() {
    for dtype in ["f32", "i32", "i64", "f64"] {
        for selectivity in [0.0, 0.01, 1.0] {
            let case = case("values", 70_001).with("type", dtype).with("selectivity", selectivity);
            let share = assert_right(&case).answer["count"].as_f64().unwrap() / 70_001.0;
            assert!((share - selectivity).abs() < 0.002, "{share} of {case}");
        }
    }
}

#[test]
fn more_tiles_than_workgroups() {
    assert_right(&case("values", 1_100_003));
}

#[test]
fn bounds_are_exact_on_integers() {
    let values = [i32::MIN, -1, 0, 1000, 1001, i32::MAX];
    for (bound, above, below) in
        [(1000.5, 2, 4), (1000.0, 2, 3), (-0.5, 4, 2), (1e30, 0, 6), (-1e30, 6, 0)]
    {
        assert_eq!(passing(&values, "above", bound), above, "above {bound}");
        assert_eq!(passing(&values, "below", bound), below, "below {bound}");
    }
    assert_eq!(passing(&values, "above", i32::MAX), 0);
    assert_eq!(passing(&values, "below", i32::MIN), 0);
}

#[test]
fn wide_values_at_edge_sizes() {
    for size in [0, 1, 2, 3, 1535, 3072, 3073, 8193] {
        assert_right(&case("count", size).with("type", "f64"));
        assert_right(&case("values", size).with("type", "i64"));
    }
}

#[test]
fn bounds_are_exact_on_both_words_of_wide_values() {
    let big = 1i64 << 60;
    let values = [i64::MIN, -big, -1, 0, 1 << 31, big, big + 1, i64::MAX];
    for (bound, above, below) in
        [(i64::MIN, 7, 0), (-1, 5, 2), (5, 4, 4), (big, 2, 5), (big + 1, 1, 6), (i64::MAX, 0, 7)]
    {
        assert_eq!(passing(&values, "above", bound), above, "above {bound}");
        assert_eq!(passing(&values, "below", bound), below, "below {bound}");
    }
    let values = [(-0.1f64).next_down(), -0.1, -0.0, 0.0, 0.1, 0.1f64.next_up(), f64::NAN];
    for (bound, above, below) in [(-0.1, 4, 1), (0.0, 2, 2), (0.1, 1, 4)] {
        assert_eq!(passing(&values, "above", bound), above, "above {bound}");
        assert_eq!(passing(&values, "below", bound), below, "below {bound}");
    }
    let close = file(&[big, big + 1, big + 2, big + 3], &[]);
    assert_eq!(assert_right_from(&case("count", 4), &close).answer["count"], 2);
}

#[test]
fn bounds_are_exact_on_floats() {
    let (tiny, infinity) = (f32::from_bits(1), f32::INFINITY);
    let values = [-f32::NAN, -infinity, -1.0, -tiny, -0.0, 0.0, tiny, 0.1, infinity, f32::NAN];
    for (bound, above, below) in [
        (0.0, 3, 3),
        (-0.0, 3, 3),
        (1e-60, 3, 5),
        (-1e-60, 5, 3),
        (0.1, 2, 6),
        (f64::from(0.1f32), 1, 6),
        (1e300, 1, 7),
        (-1e300, 7, 1),
    ] {
        assert_eq!(passing(&values, "above", bound), above, "above {bound}");
        assert_eq!(passing(&values, "below", bound), below, "below {bound}");
    }
    let large = [2f32.powi(60)];
    assert_eq!(passing(&large, "above", (1i64 << 60) - 1), 1);
    assert_eq!(passing(&large, "above", 1i64 << 60), 0);
    assert_eq!(passing(&large, "below", (1i64 << 60) + 1), 1);
}

#[test]
fn nulls_pass_nothing() {
    for files in [file(&[5, 0, 0, -3], &[1]), file(&[5f32, 0.0, 0.0, -3.0], &[1])] {
        for (above, count) in [(-1.0, 2), (-1e30, 3)] {
            let case = case("values", 4).with("above", above);
            assert_eq!(assert_right_from(&case, &files).answer["count"], count);
        }
    }
}

#[test]
fn selectivity_takes_a_file_s_nearest_quantile() {
    let files = file(&[9, 1, 2, 2, 2, 2, 2, 7, 8, i32::MAX], &[]);
    for (selectivity, count) in [(0.0, 0), (0.2, 1), (0.5, 6), (0.8, 8), (1.0, 10)] {
        let case = case("count", 10).with("selectivity", selectivity);
        assert_eq!(assert_right_from(&case, &files).answer["count"], count, "{case}");
    }
}

#[test]
fn contradictory_parameters_are_refused() {
    let filter = REGISTRY.get("filter").unwrap();
    for files in [Files::new(), file(&[1, 2], &[])] {
        let refusal = |case: Case| filter.resolve(&case, &files).unwrap_err().to_string();
        let bounded = case("count", 2).with("below", 7);
        assert!(refusal(bounded.clone().with("selectivity", 0.5)).contains("remove either"));
        assert!(refusal(bounded.with("above", 8)).contains("swap"));
    }
}

#[test]
fn the_oracle_refuses_wrong_results() {
    let inputs = Data::new().with("values", Array::from_slice(&[1f32, 5.0, 3.0]));
    let refusal = |output, got: Array| {
        rejection(&case(output, 3).with("above", 2), &inputs, &Data::new().with(output, got))
    };
    assert!(refusal("count", Array::from_slice(&[3u64])).contains("not 2"));
    assert!(refusal("values", Array::from_slice(&[5f32])).contains("not 2"));
    assert!(refusal("values", Array::from_slice(&[3f32, 5.0])).contains("is 3, not 5"));
}

#[test]
fn real_routes_give_their_known_count() {
    let column = ["values", "flights-airport.csv", "count"];
    let Some(files) = real_columns("filter", &[column]) else { return };
    for output in ["count", "values"] {
        let case = case(output, 5366).with("above", 1000);
        assert_eq!(assert_right_from(&case, &files).answer["count"], 2307);
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn any_size_seed_and_bounds(
        size in 0..40_000usize, seed: u64, above in -0.1..0.9f64, width in 0.001..1.0f64,
        output in "count|values",
    ) {
        let case = case(&output, size).with("above", above).with("below", above + width);
        assert_right(&Case { seed, ..case });
    }
}

#[test]
fn a_bound_that_would_be_rounded_among_decimals_is_refused() {
    let resolve = |above: Param| {
        let case = case("count", 2).with("type", "i64").with("scale", 2_i64).with("above", above);
        REGISTRY.get("filter").unwrap().resolve(&case, &Files::default())
    };
    let long: f64 = "1234567890123456.78".parse().unwrap();
    assert!(format!("{:#}", resolve(long.into()).unwrap_err()).contains("15 digits"));
    for held in [1_234_567_890_123_456_i64.into(), 1_234_567_890_123.78.into(), (0.1 + 0.2).into()]
    {
        resolve(held).unwrap();
    }
}
