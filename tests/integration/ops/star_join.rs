use breakeven::model::Case;

use super::harness::assert_right;

fn case(query: &str, size: usize) -> Case {
    Case::new("star_join").with("query", query).with("size", size)
}

#[test]
fn all_thirteen_queries() {
    for (flight, queries) in [(1, 3), (2, 3), (3, 4), (4, 3)] {
        for number in 1..=queries {
            let answer = assert_right(&case(&format!("q{flight}.{number}"), 100_003)).answer;
            assert!(number > 2 || answer["groups"] != 0, "q{flight}.{number} finds nothing");
        }
    }
}

#[test]
fn the_smallest_tables() {
    for size in [0, 1, 1025] {
        assert_right(&case("q1.1", size));
        assert_right(&case("q4.1", size));
    }
}
