use breakeven::data::Files;
use breakeven::model::Case;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::harness::{assert_right, assert_right_from, refusal, seeded, written};

fn case(size: usize, select: &str, condition: &str) -> Case {
    Case::new("query").with("size", size).with("select", select).with("where", condition)
}

/// Decimals with nulls, and integers of 64 bits.
fn table() -> Files {
    let (price, count) = (b"price\n1.50\n\"\"\n-2.25\n10\n", b"count\n3\n4\n5000000000\n-1\n");
    written("query", &[("Price", price), ("count", count)]).unwrap()
}

fn results(select: &str, condition: &str) -> Value {
    assert_right_from(&case(4, select, condition), &table()).answer["results"].clone()
}

#[test]
fn generated_columns_at_edge_sizes() {
    for size in [0, 1, 3, 257, 1025, 16_385, 50_001] {
        assert_right(&case(
            size,
            "sum(price * discount), count(*), min(-price)",
            "discount >= 1 and quantity < 25",
        ));
    }
}

#[test]
fn conditions_that_few_rows_pass() {
    for condition in ["shipdate < 290", "shipdate = 7", "shipdate < 0", "1 = 0"] {
        assert_right(&case(40_001, "sum(price * tax), count(*), max(supplier)", condition));
    }
}

#[test]
fn decimals_are_exact_and_nulls_are_sql_s() {
    assert_eq!(
        results("sum(price * count), count(price), count(*) as n, max(PRICE - 0.001)", "true"),
        json!(["-11250000005.5", "3", "4", "9.999"])
    );
    assert_eq!(results("count(*), sum(count)", "not (price > 1.5)"), json!(["2", "5000000003"]));
    assert_eq!(
        results("sum(count)", "price is null or count not in (3, 5000000000)"),
        json!(["3"])
    );
    assert_eq!(
        results("count(*), min(count), sum(count)", "count not in (3, null)"),
        json!(["0", null, null])
    );
    assert_eq!(
        results(
            "sum(case when price between 1 and 2 then 0.5 when count < 0 then count end)",
            "1 = 1"
        ),
        json!(["-0.5"])
    );
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    for (select, condition, cause) in [
        ("avg(price)", "true", "`avg` is not supported"),
        ("sum(price / 2)", "true", "`/` is not supported"),
        ("count(distinct price)", "true", "`count(DISTINCT price)` is not"),
        ("sum(price) over ()", "true", "OVER"),
        ("price", "true", "`price` is not supported"),
        ("sum(price) from other", "true", "what follows it"),
        ("sum(price)", "price like 'a%'", "LIKE"),
        ("sum(price)", "price > 1; drop table t", "`;`"),
        ("sum(price)", "price > 1e3", "`1e3`"),
        ("sum(cost)", "true", "the columns are count, price"),
        ("sum(count * count)", "true", "beyond 64 bits in row 3"),
        ("count(*)", "true", "reads no column"),
    ] {
        let message = refusal(&case(4, select, condition), &table());
        assert!(message.contains(cause), "{message}");
    }
    assert!(refusal(&case(4, &"(".repeat(1500), "true"), &table()).contains("recursion"));
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn any_expression(
        value in "(price|-tax|2147483647|quantity)( [-+] (supplier|1[.]5)| [*] \\(tax - 4\\)){0,3}",
        test in "(not )?tax (<|<=|=|<>|>|>=) (4|discount|discount [*] 1000000000 - 3000000000)( (and|or) quantity between 9 and 30)?",
    ) {
        assert_right(&case(3001, &format!("sum({value}), min({value}), max({value})"), &test));
    }
}
