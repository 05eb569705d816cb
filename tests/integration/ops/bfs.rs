use std::collections::BTreeMap;
use std::path::Path;

use breakeven::data::{Array, Data, FileData, Files, read};
use breakeven::model::{Case, Checked, Facts, FileInput};
use breakeven::op::Source;
use proptest::prelude::*;

use super::harness::{
    REGISTRY, assert_right, assert_right_from, assert_right_on, rejection, seeded,
};

fn case(size: usize) -> Case {
    Case::new("bfs").with("size", size)
}

fn levels(checked: Checked) -> Vec<usize> {
    serde_json::from_value(checked.answer["levels"].clone()).unwrap()
}

/// Exactly these edges, repeats and self-loops included, searched from vertex 0.
fn inputs(size: usize, directed: bool, edges: &[[u32; 2]]) -> Data {
    let mut rows = vec![Vec::new(); size];
    for &[from, to] in edges {
        rows[from as usize].push(to);
        rows[to as usize].extend((!directed).then_some(from));
    }
    let mut offsets = vec![0];
    rows.iter().for_each(|row| offsets.push(offsets[offsets.len() - 1] + row.len() as u32));
    Data::new()
        .with("offsets", Array::from_slice(&offsets))
        .with("targets", Array::from_slice(&rows.concat()))
        .with("source", Array::from_slice(&[0u32]))
}

fn search(size: usize, directed: bool, edges: &[[u32; 2]]) -> Vec<usize> {
    let case = case(size).with("directed", directed).with("degree", edges.len().div_ceil(size));
    levels(assert_right_on(&case, &inputs(size, directed, edges)))
}

fn file(edges: &[[u32; 2]]) -> Files {
    let ends = edges.as_flattened();
    let file = FileData {
        array: Array::from_slice(ends).into_rows(2).into(),
        vertices: *ends.iter().max().unwrap() as usize + 1,
        origin: "edges.txt".into(),
        ..FileData::default()
    };
    Files::from([("edges".into(), file)])
}

fn facts(case: &Case, files: &Files) -> anyhow::Result<Facts> {
    let operator = REGISTRY.get("bfs")?;
    let (_, case) = operator.resolve(case, files)?;
    let cost = operator.op.plan(&case, files)?;
    let inputs = operator.op.generate(&case, &Source { files, scratch: Path::new("") })?;
    let held = inputs.array("offsets")?.len() + inputs.array("targets")?.len();
    assert!(4 * held as u64 <= cost.stored_bytes, "{case} exceeds its plan");
    operator.op.facts(&case, &inputs, &operator.op.reference(&case, &inputs)?)
}

#[test]
fn every_kind_of_graph_at_edge_sizes() {
    for graph in ["kronecker", "uniform", "grid"] {
        for size in [1, 2, 33, 64, 257, 1025] {
            assert_right(&case(size).with("graph", graph).with("directed", size % 3 == 2));
        }
    }
}

#[test]
fn graphs_that_fill_many_workgroups_and_threads() {
    assert_right(&case(9000));
    assert_right(&case(20_001).with("graph", "uniform").with("degree", 3).with("directed", true));
}

#[test]
fn a_hub_is_pushed_from_and_pulled_to() {
    // The hub's only way in is the last of its row.
    let mut edges: Vec<_> = (3..70_000).map(|leaf| [2, leaf]).collect();
    edges.extend([[0, 1], [1, 2]]);
    assert_eq!(search(70_000, false, &edges), [1, 1, 1, 69_997]);
    // Edges elsewhere make the hub's a small share, which keeps its level top-down.
    let mut edges: Vec<_> = (1..70_000).map(|leaf| [0, leaf]).collect();
    edges.resize(220_000, [70_000, 70_001]);
    assert_eq!(search(70_002, true, &edges), [1, 69_999]);
}

#[test]
fn a_long_path_outlasts_many_batches() {
    let edges: Vec<_> = (0..599).map(|vertex| [vertex, vertex + 1]).collect();
    assert_eq!(search(600, false, &edges), [1; 600]);
}

#[test]
fn the_direction_switches_back_and_forth() {
    // Two fans, each closing on a path. Repeats make the first outweigh all that follows it.
    let mut edges = Vec::new();
    for start in [0, 0, 0, 0, 1110] {
        edges.extend((1..=1100).flat_map(|i| [[start, start + i], [start + i, start + 1101]]));
        edges.extend((1101..1110).map(|i| [start + i, start + i + 1]));
    }
    for directed in [false, true] {
        assert_eq!(search(2300, directed, &edges).iter().sum::<usize>(), 2221);
    }
}

#[test]
fn loops_repeats_and_unreachable_vertices() {
    let edges = [[0, 0], [0, 1], [0, 1], [1, 1], [1, 2], [3, 2], [3, 4], [5, 6]];
    assert_eq!(search(8, true, &edges), [1, 1, 1]);
    assert_eq!(search(8, false, &edges), [1; 5]);
    assert_eq!(search(3, false, &[[1, 2]]), [1]);
    assert_eq!(facts(&Case::new("bfs"), &file(&edges)).unwrap()["stored_edges"], 10);
}

#[test]
fn a_seeded_source_reaches_the_big_component() {
    for (seed, directed) in (0..12).zip([false, true].into_iter().cycle()) {
        let case = Case { seed, ..case(700).with("degree", 4).with("directed", directed) };
        assert!(facts(&case, &Files::new()).unwrap()["reached"].as_u64().unwrap() > 250, "{seed}");
    }
}

#[test]
fn a_file_keeps_its_ids_however_sparse() {
    let files = file(&[[u32::MAX, 7], [7, 3_000_000_000], [9, 7]]);
    let case = Case::new("bfs").with("source", u32::MAX as usize);
    assert_eq!(levels(assert_right_from(&case, &files)), [1, 1, 2]);
    assert_eq!(facts(&case, &files).unwrap()["vertices"], 4);
    assert_eq!(levels(assert_right_from(&case.with("directed", true), &files)), [1, 1, 1]);
}

#[test]
fn a_sample_includes_the_source() {
    let star = file(&(0..99).map(|leaf| [99, leaf]).collect::<Vec<_>>());
    assert_eq!(levels(assert_right_from(&case(10).with("source", 99), &star)), [1, 9]);
    assert_eq!(levels(assert_right_from(&case(1).with("source", 99), &star)), [1]);
}

#[test]
fn impossible_cases_are_refused() {
    let (none, edges) = (Files::new(), file(&[[1, 2]]));
    for (case, files, cause) in [
        (case(0), &none, "needs a vertex"),
        (case(5).with("source", 5), &none, "no vertex 5"),
        (case(1 << 28), &none, "32 bits"),
        (case(9).with("graph", "grid").with("degree", 8), &none, "remove `degree`"),
        (case(3), &edges, "such as 1"),
        (case(3).with("source", 3), &edges, "edges.txt has no vertex 3"),
        (case(4).with("source", 1), &edges, "has only 3"),
        (case(3).with("graph", "grid"), &edges, "`graph` is for generated graphs"),
    ] {
        let error = facts(&case, files).unwrap_err().to_string();
        assert!(error.contains(cause), "{case}: {error}");
    }
}

#[test]
fn the_oracle_refuses_wrong_depths() {
    let inputs = inputs(3, false, &[[0, 1]]);
    for (depths, cause) in [
        (&[0, 2, u32::MAX][..], "vertex 1 is at depth 2, not at depth 1"),
        (&[0, 1, 2], "vertex 2 is at depth 2, not unreached"),
        (&[0, 1], "2 elements, not 3"),
    ] {
        let got = Data::new().with("depths", Array::from_slice(depths));
        assert!(rejection(&case(3), &inputs, &got).contains(cause));
    }
}

#[test]
fn real_graphs_give_their_known_levels() {
    let Some(data) = std::env::var_os("BREAKEVEN_TEST_DATA") else { return };
    let folder = Path::new(&data).join("inputs");
    let expected = std::fs::read_to_string(folder.join("expected.toml")).unwrap();
    for graph in expected.parse::<toml::Table>().unwrap()["bfs"].as_table().unwrap().values() {
        let paths = vec![folder.join(graph["file"].as_str().unwrap())];
        let inputs = BTreeMap::from([("edges".into(), FileInput { paths, ..Default::default() })]);
        let files = read::files(&inputs, &REGISTRY.get("bfs").unwrap().info).unwrap();
        let case = Case::new("bfs")
            .with("source", graph["source"].as_integer().unwrap())
            .with("directed", graph["directed"].as_bool().unwrap());
        let known: Vec<usize> = graph["level_sizes"].clone().try_into().unwrap();
        assert_eq!(levels(assert_right_from(&case, &files)), known);
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn any_size_and_seed(
        size in 1..2000usize,
        degree in 1..8usize,
        directed: bool,
        seed: u64,
        graph in "kronecker|uniform",
    ) {
        let case = case(size).with("graph", &*graph).with("degree", degree);
        assert_right(&Case { seed, ..case.with("directed", directed) });
    }
}
