//! The Star Schema Benchmark's tables, with its row counts and uniform distributions.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::queries::Dimension;
use crate::data::Array;
use crate::data::generate::{mix, stream};

/// The fact table's rows at scale factor 1.
const UNIT_ROWS: f64 = 6e6;

/// Each day of 1992 to 1998, as `yyyymmdd`, with its place in its year.
static DAYS: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| {
    let days_of = |year: u32| {
        let lengths =
            [31, 28 + u32::from(year.is_multiple_of(4)), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
        let months = (1..).zip(lengths);
        months
            .flat_map(move |(month, days)| {
                (1..=days).map(move |day| 10_000 * year + 100 * month + day)
            })
            .zip(0..)
    };
    (1992..=1998).flat_map(days_of).collect()
});

/// Orders end five months before the calendar does.
const ORDER_DAYS: usize = 2406;

pub struct Tables {
    pub facts: usize,
    pub seed: u64,
}

impl Tables {
    /// Small tables keep enough rows for every city and brand.
    pub fn rows(&self, table: Option<Dimension>) -> usize {
        let factor = self.facts as f64 / UNIT_ROWS;
        let scaled = |rows: f64| (rows as usize).max(2000);
        match table {
            None => self.facts,
            Some(Dimension::Customer) => scaled(30_000.0 * factor),
            Some(Dimension::Supplier) => scaled(2000.0 * factor),
            Some(Dimension::Part) if factor < 1.0 => scaled(200_000.0 * factor),
            Some(Dimension::Part) => scaled(200_000.0 * (1.0 + factor.log2().floor())),
            Some(Dimension::Date) => DAYS.len(),
        }
    }

    /// From a dimension's least key to its greatest.
    pub fn keys(&self, dimension: Dimension) -> RangeInclusive<u32> {
        match dimension {
            Dimension::Date => DAYS[0].0..=DAYS[DAYS.len() - 1].0,
            _ => 1..=self.rows(Some(dimension)) as u32,
        }
    }

    /// Columns that follow from one another draw from one stream.
    fn draws(&self, name: &str, count: usize) -> impl Fn(usize) -> u32 + Sync + use<> {
        let seed = stream(self.seed, name);
        move |row| ((u128::from(mix(seed ^ row as u64)) * count as u128) >> 64) as u32
    }

    pub fn column(&self, name: &str, table: Option<Dimension>) -> Array {
        let (rows, days) = (self.rows(table), &*DAYS);
        let Some(dimension) = table else { return self.fact_column(name) };
        let (attribute, own) = (
            &name[2..],
            self.draws(dimension.key(), if dimension == Dimension::Part { 1000 } else { 250 }),
        );
        Array::from_fn(rows, |row| match attribute {
            "datekey" => days[row].0,
            "year" => days[row].0 / 10_000,
            "yearmonthnum" => days[row].0 / 100,
            "weeknuminyear" => days[row].1 / 7 + 1,
            "city" | "brand1" => own(row),
            "nation" => own(row) / 10,
            "region" => own(row) / 50,
            "category" => own(row) / 40,
            "mfgr" => own(row) / 200,
            _ => row as u32 + 1,
        })
    }

    fn fact_column(&self, name: &str) -> Array {
        let key_of = |it: Dimension| self.draws(it.foreign_key(), self.rows(Some(it)));
        let (part, day, days) = (key_of(Dimension::Part), self.draws("days", ORDER_DAYS), &*DAYS);
        let (quantity, discount) = (self.draws("quantities", 50), self.draws("discounts", 11));
        // In cents, as in TPC-H.
        let price = |row| 90_000 + (part(row) + 1) / 10 % 20_001 + 100 * ((part(row) + 1) % 1000);
        let extended = |row| (quantity(row) + 1) * price(row);
        let (customer, supplier) = (key_of(Dimension::Customer), key_of(Dimension::Supplier));
        let value: &(dyn Fn(usize) -> u32 + Sync) = match name {
            "lo_custkey" => &|row| customer(row) + 1,
            "lo_suppkey" => &|row| supplier(row) + 1,
            "lo_partkey" => &|row| part(row) + 1,
            "lo_orderdate" => &|row| days[day(row) as usize].0,
            "lo_quantity" => &|row| quantity(row) + 1,
            "lo_discount" => &discount,
            "lo_extendedprice" => &extended,
            "lo_revenue" => &|row| extended(row) * (100 - discount(row)) / 100,
            _ => &|row| 6 * price(row) / 10,
        };
        Array::from_fn(self.facts, value)
    }
}
