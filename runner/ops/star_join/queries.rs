//! The 13 queries of the Star Schema Benchmark (O'Neil, O'Neil and Chen), on coded attributes.
//!
//! A region is 0 to 4, with five nations each and ten cities to a nation. `MFGR#2221` is
//! manufacturer 1, category 6 and brand 260: there are five categories to a manufacturer, and
//! forty brands to a category.

use std::ops::RangeInclusive;

const AMERICA: u32 = 1;
const ASIA: u32 = 2;
const EUROPE: u32 = 3;
const UNITED_STATES: u32 = 9;
/// `UNITED KI1` and `UNITED KI5`.
const BRITISH_CITIES: [u32; 2] = [191, 195];

pub const NAMES: [&str; 13] = [
    "q1.1", "q1.2", "q1.3", "q2.1", "q2.2", "q2.3", "q3.1", "q3.2", "q3.3", "q3.4", "q4.1", "q4.2",
    "q4.3",
];

/// In the order in which their attributes make a group's key.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Dimension {
    Customer,
    Supplier,
    Part,
    Date,
}

impl Dimension {
    /// The fact table's column that refers to it.
    pub fn foreign_key(self) -> &'static str {
        ["lo_custkey", "lo_suppkey", "lo_partkey", "lo_orderdate"][self as usize]
    }

    pub fn key(self) -> &'static str {
        ["c_custkey", "s_suppkey", "p_partkey", "d_datekey"][self as usize]
    }
}

/// A column's value is in either range.
#[derive(Clone)]
pub struct Test {
    pub column: &'static str,
    pub ranges: [RangeInclusive<u32>; 2],
}

impl Test {
    #[inline(always)]
    pub fn passes(&self, value: u32) -> bool {
        self.ranges.iter().any(|range| range.contains(&value))
    }
}

fn between(column: &'static str, range: RangeInclusive<u32>) -> Test {
    Test { column, ranges: [range.clone(), range] }
}

fn is(column: &'static str, value: u32) -> Test {
    between(column, value..=value)
}

pub struct Join {
    pub dimension: Dimension,
    /// Two at most.
    pub tests: Vec<Test>,
    pub grouped_by: Option<&'static str>,
}

impl Join {
    pub fn foreign_key(&self) -> &'static str {
        self.dimension.foreign_key()
    }
}

/// Its number is as in `probe.wgsl`.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Revenue,
    /// Revenue less supply cost.
    Profit,
    /// Price times discount.
    Discounted,
}

pub struct Query {
    /// The one that keeps the fewest rows comes first.
    pub joins: Vec<Join>,
    /// Of the discount and the quantity, where the measure is `Discounted`.
    pub tests: Vec<Test>,
    pub measure: Measure,
}

/// Each grouped attribute takes so many bits of a key, which tells all its values apart.
pub const ATTRIBUTE_BITS: u32 = 10;

impl Query {
    pub fn named(name: &str) -> Self {
        use Dimension::{Customer, Date, Part, Supplier};
        let join = |dimension, tests: &[Test], by: &'static str| Join {
            dimension,
            tests: tests.into(),
            grouped_by: Some(by).filter(|by| !by.is_empty()),
        };
        let grouped = |measure, joins| Self { joins, tests: Vec::new(), measure };
        let discounted = |dates: &[Test], discounts, quantities| Self {
            joins: vec![join(Date, dates, "")],
            tests: vec![between("lo_discount", discounts), between("lo_quantity", quantities)],
            measure: Measure::Discounted,
        };
        let by_brand = |parts, region| {
            let suppliers = join(Supplier, &[is("s_region", region)], "");
            grouped(
                Measure::Revenue,
                vec![join(Part, &[parts], "p_brand1"), suppliers, join(Date, &[], "d_year")],
            )
        };
        let by_place =
            |[suppliers, customers]: [Test; 2], [s_by, c_by]: [&'static str; 2], dates| {
                let joins = vec![
                    join(Supplier, &[suppliers], s_by),
                    join(Customer, &[customers], c_by),
                    join(Date, &[dates], "d_year"),
                ];
                grouped(Measure::Revenue, joins)
            };
        let british = |column| Test { column, ranges: BRITISH_CITIES.map(|city| city..=city) };
        let (cities, six_years) = (["s_city", "c_city"], between("d_year", 1992..=1997));
        let (americans, two_years) = ([is("c_region", AMERICA)], [between("d_year", 1997..=1998)]);
        let (in_america, two_makers) = ([is("s_region", AMERICA)], [between("p_mfgr", 0..=1)]);
        match name {
            "q1.1" => discounted(&[is("d_year", 1993)], 1..=3, 0..=24),
            "q1.2" => discounted(&[is("d_yearmonthnum", 199401)], 4..=6, 26..=35),
            "q1.3" => discounted(&[is("d_weeknuminyear", 6), is("d_year", 1994)], 5..=7, 26..=35),
            "q2.1" => by_brand(is("p_category", 1), AMERICA),
            "q2.2" => by_brand(between("p_brand1", 260..=267), ASIA),
            "q2.3" => by_brand(is("p_brand1", 260), EUROPE),
            "q3.1" => by_place(
                [is("s_region", ASIA), is("c_region", ASIA)],
                ["s_nation", "c_nation"],
                six_years,
            ),
            "q3.2" => by_place(
                ["s_nation", "c_nation"].map(|it| is(it, UNITED_STATES)),
                cities,
                six_years,
            ),
            "q3.3" => by_place(cities.map(british), cities, six_years),
            "q3.4" => by_place(cities.map(british), cities, is("d_yearmonthnum", 199712)),
            "q4.1" => grouped(
                Measure::Profit,
                vec![
                    join(Supplier, &in_america, ""),
                    join(Customer, &americans, "c_nation"),
                    join(Part, &two_makers, ""),
                    join(Date, &[], "d_year"),
                ],
            ),
            "q4.2" => grouped(
                Measure::Profit,
                vec![
                    join(Supplier, &in_america, "s_nation"),
                    join(Customer, &americans, ""),
                    join(Date, &two_years, "d_year"),
                    join(Part, &two_makers, "p_category"),
                ],
            ),
            _ => grouped(
                Measure::Profit,
                vec![
                    join(Supplier, &[is("s_nation", UNITED_STATES)], "s_city"),
                    join(Part, &[is("p_category", 3)], "p_brand1"),
                    join(Customer, &americans, ""),
                    join(Date, &two_years, "d_year"),
                ],
            ),
        }
    }

    /// The two columns that the measure is made of.
    pub fn measured(&self) -> [&'static str; 2] {
        match self.measure {
            Measure::Revenue => ["lo_revenue"; 2],
            Measure::Profit => ["lo_revenue", "lo_supplycost"],
            Measure::Discounted => ["lo_extendedprice", "lo_discount"],
        }
    }

    #[inline(always)]
    pub fn measure_of(&self, [a, b]: [u32; 2]) -> i32 {
        (match self.measure {
            Measure::Revenue => a,
            Measure::Profit => a.wrapping_sub(b),
            Measure::Discounted => a.wrapping_mul(b),
        }) as i32
    }

    /// Where a join's attribute goes in a group's key.
    pub fn shift(&self, join: &Join) -> u32 {
        let later =
            self.joins.iter().filter(|it| it.grouped_by.is_some() && it.dimension > join.dimension);
        ATTRIBUTE_BITS * later.count() as u32
    }

    /// Every column that it reads, each with its table; the fact table is none.
    pub fn columns(&self) -> Vec<(&'static str, Option<Dimension>)> {
        let facts = self.joins.iter().map(|join| join.dimension.foreign_key());
        let facts = facts.chain(self.measured()).chain(self.tests.iter().map(|test| test.column));
        let mut columns: Vec<_> = facts.map(|name| (name, None)).collect();
        for Join { dimension, tests, grouped_by } in &self.joins {
            let own =
                tests.iter().map(|test| test.column).chain(*grouped_by).chain([dimension.key()]);
            columns.extend(own.map(|name| (name, Some(*dimension))));
        }
        columns.sort_by_key(|column| column.0);
        columns.dedup();
        columns
    }
}
