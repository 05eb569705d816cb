use breakeven::data::{Array, Data, Files};
use breakeven::model::Case;
use proptest::prelude::*;

use super::harness::{
    assert_right, assert_right_from, assert_right_on, every_answer, real_columns, seeded,
};

fn case(size: usize, batch: usize, insert_share: f64) -> Case {
    Case::new("index_update")
        .with("size", size)
        .with("batch", batch)
        .with("insert_share", insert_share)
}

/// Inserts into the smallest pages, and looks up every key.
fn assert_all_found(keys: &[u32], inserts: &[u32]) {
    let probes = [keys, inserts].concat();
    let inputs = Data::new()
        .with("keys", Array::from_slice(keys))
        .with("rows", Array::from_fn(keys.len(), |row| row as u32))
        .with("inserts", Array::from_slice(inserts))
        .with("probes", Array::from_slice(&probes));
    let case = case(keys.len(), inserts.len(), 1.0).with("page_size", 32);
    assert_eq!(assert_right_on(&case, &inputs).answer["found"], probes.len());
}

#[test]
fn every_mix_from_an_empty_index_up() {
    for (size, batch) in [(0, 0), (0, 500), (1, 1), (33, 2000), (5000, 100), (50_001, 40_000)] {
        for share in [0.0, 0.5, 1.0] {
            assert_right(&case(size, batch, share));
        }
    }
}

#[test]
fn inserts_that_all_fall_in_one_page() {
    let keys: Vec<_> = (5000..5300).collect();
    for inserts in
        [(0..1500).collect(), (9000..10_500).collect(), vec![5100; 1500], vec![u32::MAX; 9]]
    {
        assert_all_found(&keys, &inserts);
    }
}

#[test]
fn a_tree_needs_no_second_copy() {
    let answers = every_answer(&case(50_000, 1000, 0.5), &Files::new());
    let mut peaks: Vec<_> = answers.iter().map(|it| it.metrics["peak_bytes"] as usize).collect();
    peaks.sort();
    peaks.dedup();
    let [tree, merged] = peaks[..] else { panic!("the sides differ: {peaks:?}") };
    assert!(merged == 8 * 100_500 && tree < merged * 3 / 4, "{peaks:?}");
}

#[test]
fn real_airports() {
    let flights = |input, column| [input, "flights-airport.csv", column];
    let columns = [
        flights("keys", "origin"),
        flights("inserts", "destination"),
        flights("probes", "destination"),
    ];
    let Some(files) = real_columns("index_update", &columns) else { return };
    let rows = files["keys"].array.len();
    assert_eq!(
        assert_right_from(&Case::new("index_update").with("size", rows), &files).answer["found"],
        rows
    );
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn any_repeated_keys(mut keys in prop::collection::vec(0..200u32, 0..900), inserts in prop::collection::vec(0..200u32, 0..900)) {
        keys.sort();
        assert_all_found(&keys, &inserts);
    }
}
