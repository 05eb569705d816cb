use std::sync::Arc;

use breakeven::data::{Array, Data, FileData, Files};
use breakeven::kernels::hash::hash_key;
use breakeven::model::Case;
use proptest::prelude::*;

use super::harness::{
    EDGE_SIZES, REGISTRY, assert_right, assert_right_from, assert_right_on, gpu_failures,
    real_columns, rejection, seeded,
};

fn case(build: usize, size: usize) -> Case {
    Case::new("hash_join").with("build", build).with("size", size)
}

fn inputs(build: &[u32], probe: &[u32]) -> Data {
    Data::new().with("build", Array::from_slice(build)).with("probe", Array::from_slice(probe))
}

fn matches(build: &[u32], probe: &[u32]) -> usize {
    let checked = assert_right_on(&case(build.len(), probe.len()), &inputs(build, probe));
    checked.answer["matches"].as_u64().unwrap() as usize
}

fn file(keys: &[u32], nulls: &[usize]) -> FileData {
    FileData { array: Arc::new(Array::from_slice(keys)), nulls: nulls.into(), ..Default::default() }
}

#[test]
fn edge_sizes_on_either_side() {
    for size in EDGE_SIZES {
        assert_right(&Case::new("hash_join").with("size", size));
        assert_right(&case(size.min(16_385), 300));
    }
}

#[test]
fn no_row_and_every_row_matches() {
    assert_eq!(assert_right(&case(500, 9000).with("match_rate", 0.0)).answer["matches"], 0);
    assert_eq!(assert_right(&case(500, 9000).with("match_rate", 1.0)).answer["matches"], 9000);
}

#[test]
fn no_key_is_a_sentinel() {
    let extremes = [0, 1, 1 << 30, 1 << 31, u32::MAX];
    assert_eq!(matches(&extremes, &extremes), 5);
    assert_eq!(matches(&extremes.repeat(3), &extremes.repeat(2)), 30);
    assert_eq!(matches(&[7], &extremes), 0);
    assert_eq!(matches(&[], &extremes), 0);
}

#[test]
fn duplicates_outgrow_the_room_and_a_binding() {
    for duplicates in [2, 128, 129] {
        let case = case(4 * duplicates, 40_000 / duplicates + 1100).with("duplicates", duplicates);
        assert_right(&case.with("match_rate", 0.8));
    }
}

#[test]
fn all_keys_are_equal() {
    assert_eq!(matches(&[9; 70_000], &[9, 8, 9]), 140_000);
    assert_eq!(matches(&[0; 4096], &[0; 7]), 7 * 4096);
    assert_eq!(matches(&[9], &[9; 20_000]), 20_000);
}

#[test]
fn single_rows_and_short_and_long_runs_mix() {
    let repeats = |key: u32| [1, 0, 3, 1, 200, 1, 2][key as usize % 7];
    let build: Vec<u32> = (0..70).flat_map(|key| vec![key; repeats(key)]).collect();
    let probe: Vec<u32> = (0..2100).map(|row| row % 70).collect();
    assert_eq!(matches(&build, &probe), 30 * build.len());
}

#[test]
fn colliding_keys_wrap_around_the_table() {
    let last_bucket = (0..).filter(|&key| hash_key(key) >> 24 == 0xff);
    let keys: Vec<u32> = last_bucket.take(120).collect();
    assert_eq!(matches(&keys[..100], &keys), 100);
    assert_eq!(matches(&keys[..50].repeat(2), &keys), 100);
}

#[test]
fn more_tiles_than_workgroups() {
    assert_right(&case(64, 1_050_000).with("match_rate", 0.01));
}

#[test]
fn nulls_match_nothing() {
    let (build, probe) = (file(&[0, 0, 1], &[1]), file(&[0, 0, 0, 2], &[0, 2]));
    let files = Files::from([("build".into(), build), ("probe".into(), probe)]);
    assert_eq!(assert_right_from(&case(3, 4), &files).answer["matches"], 1);
}

#[test]
fn impossible_cases_are_refused() {
    let join = REGISTRY.get("hash_join").unwrap();
    let refusal = |case: Case, sides: &[&str]| {
        let files = sides.iter().map(|&side| (side.into(), file(&[5; 70_000], &[]))).collect();
        let plan = join.resolve(&case, &files).and_then(|(_, case)| join.op.plan(&case, &files));
        plan.unwrap_err().to_string()
    };
    assert!(refusal(case(1, 1 << 32), &[]).contains("32 bits"));
    assert!(refusal(case(1 << 31, 1), &[]).contains("lower `build`"));
    assert!(refusal(case(1 << 20, 1 << 20).with("duplicates", 1 << 20), &[]).contains("pairs"));
    assert!(refusal(case(70_000, 70_000), &["build", "probe"]).contains("4900000000 pairs"));
    assert!(refusal(case(1, 1), &["build"]).contains("inputs.probe"));
    assert!(refusal(case(1, 1).with("skew", 1), &["build", "probe"]).contains("remove it"));
}

#[test]
fn the_oracle_refuses_wrong_pairs() {
    let refusal = |pairs: &[u32]| {
        let got = Data::new().with("pairs", Array::from_slice(pairs));
        rejection(&case(2, 3), &inputs(&[4, 5], &[5, 6, 4]), &got)
    };
    assert!(refusal(&[1, 0]).contains("not 2"));
    assert!(refusal(&[1, 2, 0, 0]).contains("pair 0 has build row 1 and probe row 2"));
    assert!(refusal(&[1, 0, 9, 2]).contains("do not match"));
    assert!(refusal(&[1, 0, 1, 0]).contains("twice"));
}

#[test]
fn one_key_crowds_a_partition_among_others() {
    let build: Vec<u32> = (0..20_000).map(|row| if row % 2 == 0 { 0 } else { row }).collect();
    assert_eq!(matches(&build, &Vec::from_iter(0..20_000)), 20_000);
}

#[test]
fn the_gpu_fails_rather_than_wrap_or_drop_keys() {
    let colliding: Vec<u32> = (0..).filter(|&key| hash_key(key) >> 22 == 0).take(1100).collect();
    for (build, probe, cause) in [
        (&colliding[..], &[1][..], "hash to one place"),
        // The cursor wraps; then one tile's count does, to exactly 0.
        (&[5; 70_000], &[5; 70_000], "pairs"),
        (&vec![5; 1 << 22], &[5; 1024], "pairs"),
    ] {
        for failure in gpu_failures(&case(build.len(), probe.len()), &inputs(build, probe)) {
            assert!(failure.contains(cause), "{failure}");
        }
    }
}

#[test]
fn real_routes_all_find_their_airport() {
    let columns = [["build", "airports.csv", "iata"], ["probe", "flights-airport.csv", "origin"]];
    let Some(files) = real_columns("hash_join", &columns) else { return };
    assert_eq!(assert_right_from(&case(3376, 5366), &files).answer["matches"], 5366);
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn any_shape(
        build in 0..9000usize, size in 0..9000usize, duplicates in 1..6usize,
        match_rate in 0.0..1.0f64, skew in 0.0..2.0f64, sorted: bool, seed: u64,
    ) {
        let case = case(build, size).with("duplicates", duplicates).with("skew", skew);
        assert_right(&Case { seed, ..case.with("match_rate", match_rate).with("sorted", sorted) });
    }
}
