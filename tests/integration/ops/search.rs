use breakeven::data::{Array, Data};
use breakeven::model::Case;
use proptest::prelude::*;

use super::harness::{
    EDGE_SIZES, REGISTRY, assert_right, assert_right_from, assert_right_on, real_columns,
    rejection, seeded,
};

fn case(size: usize, lookup: &str) -> Case {
    Case::new("search").with("size", size).with("lookup", lookup)
}

fn inputs(keys: &[u32], probes: &[u32]) -> Data {
    Data::new().with("keys", Array::from_slice(keys)).with("probes", Array::from_slice(probes))
}

#[test]
fn every_look_up_at_edge_sizes() {
    for (size, lookup) in EDGE_SIZES.into_iter().zip(["point", "range", "rank"].iter().cycle()) {
        assert_right(&case(size, lookup).with("probes", 1001));
    }
}

#[test]
fn more_probes_than_a_binding_holds() {
    assert_right(&case(3000, "range").with("probes", 20_001).with("page_size", 32));
    assert_right(&case(70_000, "point").with("skew", 1).with("page_size", 4096));
}

#[test]
fn repeated_keys_and_the_ends_of_32_bits() {
    let probes = [0, 0, 0, u32::MAX, u32::MAX, u32::MAX, 6, 7, 7, 7];
    let keys: Vec<_> = [0, 7, u32::MAX].iter().flat_map(|&key| [key; 256]).collect();
    let found = |keys: &[u32], lookup| {
        assert_right_on(&case(keys.len(), lookup), &inputs(keys, &probes)).answer["found"].clone()
    };
    assert_eq!(found(&keys, "point"), 9);
    assert_eq!(found(&keys[256..500], "point"), 3);
    assert_eq!(found(&keys, "range"), 256 + 768 + 256 + 256 + 256);
    assert_eq!(found(&[], "point"), 0);
}

#[test]
fn the_oracle_refuses_a_row_of_another_key() {
    let got = Data::new().with("rows", Array::from_slice(&[2u32]));
    assert_eq!(
        rejection(&case(3, "point"), &inputs(&[4, 4, 5], &[4]), &got),
        "rows[0] is 2, not 1"
    );
}

#[test]
fn real_text_keys_have_points_and_no_ranges() {
    let columns =
        [["keys", "flights-airport.csv", "origin"], ["probes", "flights-airport.csv", "origin"]];
    let Some(files) = real_columns("search", &columns) else { return };
    let rows = files["keys"].array.len();
    assert_eq!(assert_right_from(&case(rows, "point"), &files).answer["found"], rows);
    let refusal =
        REGISTRY.get("search").unwrap().resolve(&case(rows, "range"), &files).unwrap_err();
    assert!(refusal.to_string().contains("need whole numbers"));
}

#[test]
fn negative_keys_have_no_ranks() {
    let files = super::harness::written("search", &[("keys", b"-5\n-1\n3\n")]).unwrap();
    assert!(super::harness::refusal(&case(3, "rank"), &files).contains("need whole numbers"));
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn any_keys(mut keys in prop::collection::vec(0..600u32, 0..5000), lookup in "point|rank") {
        keys.sort();
        let probes: Vec<_> = (0..=600).collect();
        assert_right_on(&case(keys.len(), &lookup).with("page_size", 32), &inputs(&keys, &probes));
    }
}
