use std::path::Path;

use breakeven::data::generate::scattered_key;
use breakeven::data::{Array, Data, Element, FileData, Files, read};
use breakeven::kernels::hash::hash_key;
use breakeven::model::{Case, Checked, Columns, FileInput};
use proptest::prelude::*;

use super::harness::{
    EDGE_SIZES, REGISTRY, assert_right, assert_right_from, assert_right_on, rejection, seeded,
};

fn case(size: usize) -> Case {
    Case::new("group_by").with("size", size)
}

fn inputs(keys: &[u32], values: &[i32]) -> Data {
    Data::new().with("keys", Array::from_slice(keys)).with("values", Array::from_slice(values))
}

/// With values from all over the range of `i32`, so that sums often carry.
fn assert_right_on_keys(keys: impl IntoIterator<Item = u32>) -> Checked {
    let keys: Vec<u32> = keys.into_iter().collect();
    let values: Vec<i32> = (0..keys.len() as u32).map(|row| hash_key(row) as i32).collect();
    assert_right_on(&case(keys.len()), &inputs(&keys, &values))
}

fn file<T: Element>(name: &str, cells: &[T], nulls: &[usize]) -> (String, FileData) {
    let (array, origin) = (Array::from_slice(cells).into(), "a.csv".into());
    (name.into(), FileData { array, nulls: nulls.into(), origin, ..FileData::default() })
}

#[test]
fn edge_sizes() {
    for size in EDGE_SIZES {
        assert_right(&case(size));
    }
}

#[test]
fn sizes_that_are_sketched_and_shared_among_threads() {
    assert_right(&case(180_001).with("groups", 100));
    assert_right(&case(180_001).with("groups", 30_000).with("skew", 1.1));
}

#[test]
fn distinct_keys_outgrow_every_table() {
    let keys = (0..70_000).map(|row| scattered_key(row, 1));
    assert_eq!(assert_right_on_keys(keys).answer["groups"], 70_000);
}

#[test]
fn sorted_keys() {
    for run in [5, 700] {
        assert_eq!(
            assert_right_on_keys((0..70_000).map(|row| row / run)).answer["groups"],
            70_000 / run
        );
    }
}

#[test]
fn a_frequent_key_among_distinct_ones() {
    for one_in in [2, 20] {
        assert_right_on_keys((0..70_000).map(|row| if row % one_in == 0 { row } else { 7 }));
    }
}

#[test]
fn keys_that_collide_make_the_table_grow() {
    let colliding = (0..).filter(|&key| hash_key(key) >> 20 == 0xfff).take(200).collect::<Vec<_>>();
    for rows in [600, 9000] {
        let keys = colliding.iter().copied().cycle().take(rows);
        assert_eq!(assert_right_on_keys(keys).answer["groups"], 200);
    }
}

#[test]
fn extreme_keys_and_values_are_exact() {
    const ROWS: usize = 40_000;
    for (pool, value) in [(&[0][..], i32::MIN), (&[u32::MAX], i32::MAX), (&[0, u32::MAX, 1], -1)] {
        let keys: Vec<u32> = pool.iter().copied().cycle().take(ROWS).collect();
        let checked = assert_right_on(&case(ROWS), &inputs(&keys, &vec![value; ROWS]));
        assert_eq!(checked.answer["groups"], pool.len());
        assert_eq!(checked.answer["sum"], i64::from(value) * ROWS as i64);
    }
}

#[test]
fn wide_values_in_few_many_and_sorted_groups() {
    for (size, groups) in [(0, 1), (1, 1), (6, 2), (8195, 1), (12_001, 1500), (70_001, 60_000)] {
        assert_right(&case(size).with("type", "i64").with("groups", groups));
    }
    // Sums pass both ends of 64 bits on their way.
    let values = [i64::MAX, i64::MAX, i64::MIN, i64::MIN, 1 << 31, -1].repeat(500);
    for run in [6, 600] {
        let keys = Array::from_fn(values.len(), |row| (row / run) as u32);
        let inputs = Data::new().with("keys", keys).with("values", Array::from_slice(&values));
        let checked = assert_right_on(&case(values.len()).with("type", "i64"), &inputs);
        assert_eq!(checked.answer["sum"], 500 * ((1i64 << 31) - 3));
    }
}

#[test]
fn only_a_group_s_own_sum_must_fit_64_bits() {
    let files = |keys: [u32; 2]| {
        Files::from([file("keys", &keys, &[]), file("values", &[i64::MAX; 2], &[])])
    };
    let answer = assert_right_from(&case(2), &files([1, 2])).answer;
    assert_eq!(answer["exact_sum"], "18446744073709551614");
    let error = REGISTRY.get("group_by").unwrap().resolve(&case(2), &files([1, 1])).unwrap_err();
    assert!(format!("{error:#}").contains("beyond 64 bits"), "{error:#}");
}

#[test]
fn null_keys_are_one_group_and_values_are_optional() {
    let keys = file("keys", &[0u32, 0, 1, 0], &[1, 3]);
    let values = file("values", &[5, 0, 6, 7], &[1]);
    let summed = assert_right_from(&case(4), &Files::from([keys.clone(), values]));
    assert_eq!((&summed.answer["groups"], &summed.answer["sum"]), (&3.into(), &18.into()));
    let counted = assert_right_from(&case(4), &Files::from([keys]));
    assert_eq!((&counted.answer["groups"], &counted.answer["sum"]), (&3.into(), &0.into()));
}

#[test]
fn unsupported_cases_are_refused_by_name() {
    let operator = REGISTRY.get("group_by").unwrap();
    let refusal = |case: Case, file| operator.resolve(&case, &Files::from([file])).unwrap_err();
    let refusals = [
        (refusal(case(1), file("values", &[0.5], &[])), "no exact sum"),
        (refusal(case(1).with("groups", 5), file("keys", &[1u32], &[])), "remove `groups`"),
        (operator.op.plan(&case(1 << 32), &Files::new()).unwrap_err(), "lower `size`"),
    ];
    for (error, expected) in refusals {
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn the_oracle_refuses_wrong_groups() {
    let wrong: [(&[u32], &str); 7] = [
        (&[4, 2, 3, 0], "key 9 has no group"),
        (&[9, 1, 5, 0, 4, 1, 1, 0, 4, 1, 2, 0], "key 4 has more than one group"),
        (&[4, 2, 3, 0, 9, 1, 5, 0, 10, 0, 0, 0], "no row has key 10"),
        (&[4, 2, 5, 0, 9, 1, 3, 0], "count 2 and sum 5, not 2 and 3"),
        (&[4, 1, 3, 0, 9, 2, 5, 0], "count 1 and sum 3, not 2 and 3"),
        (&[4, 2, 3, 0, 9, 1, 5, 1], "sum 4294967301"),
        (&[4, 2, 3], "four words a group"),
    ];
    for (groups, expected) in wrong {
        let got = Data::new().with("groups", Array::from_slice(groups));
        let message = rejection(&case(3), &inputs(&[4, 9, 4], &[1, 5, 2]), &got);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn real_flights_give_their_known_groups() {
    let Some(data) = std::env::var_os("BREAKEVEN_TEST_DATA") else { return };
    let folder = Path::new(&data).join("inputs");
    let expected: toml::Table =
        std::fs::read_to_string(folder.join("expected.toml")).unwrap().parse().unwrap();
    let known = |section: &str, name: &str| expected[section][name].as_integer().unwrap();
    let column = |input: &str, name: &str| {
        let paths = vec![folder.join(expected["group_by"]["file"].as_str().unwrap())];
        (input.into(), FileInput { paths, columns: Some(Columns::Name(name.into())), header: None })
    };
    let operator = REGISTRY.get("group_by").unwrap();
    let columns = [column("keys", "origin"), column("values", "count")].into();
    let files = read::files(&columns, &operator.info).unwrap();
    let case = case(files["keys"].array.len());
    let answer = assert_right_from(&case, &files).answer;
    assert_eq!(answer["groups"], known("group_by", "groups"));
    assert_eq!(answer["sum"], known("sum", "sum"));

    // Every variant matched the reference, so this holds for each one's groups.
    let inputs = inputs(files["keys"].array.cast(), files["values"].array.cast());
    let reference = operator.op.reference(&case, &inputs).unwrap();
    let sums = reference.array("groups").unwrap().cast::<[i64; 2]>().iter().map(|group| group[1]);
    let squares: i64 = sums.map(|sum| sum * sum).sum();
    assert_eq!(squares, known("group_by", "sum_of_squared_group_sums"));
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn any_size_groups_and_skew(size in 0..30_000usize, bits in 0..20, skew in 0..4, sorted: bool, seed: u64) {
        let case = case(size).with("groups", 1 << bits).with("skew", f64::from(skew) / 2.0);
        assert_right(&Case { seed, ..case.with("sorted", sorted) });
    }
}
