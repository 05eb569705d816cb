use breakeven::data::{Array, Data, Files};
use breakeven::model::Case;

use super::harness::{assert_right, every_answer, rejection};

fn case(size: usize, dim: usize) -> Case {
    Case::new("ann").with("size", size).with("dim", dim).with("queries", 3)
}

#[test]
fn small_graphs_are_searched_whole() {
    for size in [0, 1, 9, 33, 200] {
        assert_eq!(assert_right(&case(size, 5)).metrics["recall"], 1.0);
    }
}

#[test]
fn wider_searches_find_more() {
    let answers = every_answer(&case(1500, 36).with("queries", 8), &Files::new());
    let recalls: Vec<_> = answers.iter().map(|it| it.metrics["recall"]).collect();
    assert!(recalls.iter().all(|&recall| recall > 0.7) && recalls[0] < 1.0, "{recalls:?}");
    assert_eq!(recalls.last(), Some(&1.0));
}

#[test]
fn the_oracle_refuses_invented_neighbours() {
    let rows = |values: &[f32]| Array::from_slice(values).into_rows(1);
    let inputs = Data::new().with("vectors", rows(&[1.0, 2.0, 3.0])).with("queries", rows(&[0.0]));
    for (found, distances, fault) in [
        ([0u32, 0], [1f32, 1.0], "twice"),
        ([0, 2], [1.0, 4.0], "is 9 from"),
        ([0, 3], [1.0, 4.0], "does not exist"),
    ] {
        let got = Data::new()
            .with("rows", Array::from_slice(&found))
            .with("distances", Array::from_slice(&distances));
        assert!(
            rejection(&case(3, 1).with("queries", 1).with("k", 2), &inputs, &got).contains(fault)
        );
    }
}
