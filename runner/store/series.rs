//! What stays the same from run to run: a row for each line of a trend.

use anyhow::Result;
use rusqlite::{Connection, Row, params};
use serde_json::json;

use super::columns::{count, digest, json, named, to_json};
use crate::model::{
    CaseResult, Direction, Measured, Reading, Regime, Series, SeriesId, Side, Trend,
};

// The update changes nothing; it makes RETURNING give the row that was already there.
const FIND_OR_ADD: &str = "
    INSERT INTO series (machine_id, bench, op, params, variant, side, regime, threads, settings,
        workload, unit, direction)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET op = op
    RETURNING key";

/// The key that each of a case's series has in every run on this run's machine.
pub fn measured_keys(db: &Connection, run_key: i64, result: &CaseResult) -> Result<Vec<i64>> {
    let sql = "SELECT machine_id, machine ->> '$.environment.optimized' FROM runs WHERE key = ?";
    let (machine_id, optimized): (String, bool) =
        db.prepare_cached(sql)?.query_one([run_key], |row| row.try_into())?;
    let (case, workload) = (&result.case, workload(result, optimized));
    let params = to_json(&case.params)?;
    let key = |series: &Series| {
        let SeriesId { variant, side, regime, threads } = &series.id;
        let values = params![
            machine_id,
            case.bench,
            case.op,
            params,
            variant,
            side.name(),
            regime.name(),
            i64::try_from(*threads)?,
            to_json(&series.settings)?,
            workload,
            "ns",
            Direction::Lower.name(),
        ];
        Ok(db.prepare_cached(FIND_OR_ADD)?.query_one(values, |row| row.get(0))?)
    };
    result.series.iter().map(key).collect()
}

/// Files count by what was found in them, and not by their folders, which differ among checkouts.
fn workload(result: &CaseResult, optimized: bool) -> String {
    let CaseResult { case, cost, facts, .. } = result;
    let columns: Vec<_> = case.files.iter().map(|(name, file)| (name, &file.columns)).collect();
    digest(&json!([
        case.seed,
        case.idle_ns,
        case.cache,
        columns,
        cost.stored_bytes,
        facts,
        optimized
    ]))
}

pub fn imported_key(db: &Connection, machine_id: &str, reading: &Reading) -> Result<i64> {
    let Reading { name, unit, direction, .. } = reading;
    let values =
        params![machine_id, name, "", "{}", "", "", "", 0, "{}", "", unit, direction.name()];
    Ok(db.prepare_cached(FIND_OR_ADD)?.query_one(values, |row| row.get(0))?)
}

pub fn read_trend(row: &Row) -> Result<Trend> {
    let op: String = row.get("op")?;
    Ok(Trend {
        machine_id: row.get("machine_id")?,
        bench: row.get("bench")?,
        measured: (!op.is_empty()).then(|| read_measured(row, op)).transpose()?,
        unit: row.get("unit")?,
        direction: named(row, "direction", Direction::from_name)?,
    })
}

fn read_measured(row: &Row, op: String) -> Result<Measured> {
    Ok(Measured {
        op,
        params: json(row, "params")?,
        series: read_id(row)?,
        settings: json(row, "settings")?,
        workload: row.get("workload")?,
    })
}

pub fn read_id(row: &Row) -> Result<SeriesId> {
    Ok(SeriesId {
        variant: row.get("variant")?,
        side: named(row, "side", Side::from_name)?,
        regime: named(row, "regime", Regime::from_name)?,
        threads: count(row, "threads")?,
    })
}
