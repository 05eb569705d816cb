//! A case's rows: the case, a measurement for each series, and their blocks.

use anyhow::Result;
use rusqlite::{Connection, Row, params};

use super::columns::{count, json, named, pack, select, to_json, unpack};
use super::{runs, series};
use crate::analysis::summarize;
use crate::model::{Block, CaseResult, Checked, Series, Status};

pub fn put(db: &Connection, run_id: &str, result: &CaseResult) -> Result<()> {
    let CaseResult { case, sweep_params, cost, facts, versions, refined, series } = result;
    let run_key = runs::key(db, run_id)?;
    let sql = "INSERT INTO cases (run_key, bench, params, refined, versions, sweep_params,
                   definition, cost, facts)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
               ON CONFLICT (run_key, bench, params) DO UPDATE SET refined = ?4, versions = ?5,
                   sweep_params = ?6, definition = ?7, cost = ?8, facts = ?9
               RETURNING key";
    let values = params![
        run_key,
        case.bench,
        to_json(&case.params)?,
        refined,
        i64::try_from(*versions)?,
        to_json(sweep_params)?,
        to_json(case)?,
        to_json(cost)?,
        to_json(facts)?,
    ];
    let case_key: i64 = db.prepare_cached(sql)?.query_one(values, |row| row.get(0))?;
    db.prepare_cached("DELETE FROM measurements WHERE case_key = ?")?.execute([case_key])?;
    for (series, series_key) in series.iter().zip(series::measured_keys(db, run_key, result)?) {
        let key = insert_measurement(db, [case_key, series_key], series)?;
        insert_blocks(db, key, &series.blocks)?;
    }
    Ok(())
}

fn insert_measurement(
    db: &Connection,
    [case_key, series_key]: [i64; 2],
    series: &Series,
) -> Result<i64> {
    let summary = summarize(series);
    let summary = summary.as_ref();
    let sql = "INSERT INTO measurements (case_key, series_key, status, reason, median_ns,
                   low_ns, high_ns, processes, samples, phases_ns, kernel_ns, compile_ns, answer,
                   metrics)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    Ok(db.prepare_cached(sql)?.insert(params![
        case_key,
        series_key,
        series.status.name(),
        series.reason,
        summary.map(|summary| summary.median_ns),
        summary.map(|summary| summary.interval_ns[0]),
        summary.map(|summary| summary.interval_ns[1]),
        summary.map(|summary| summary.processes as i64),
        summary.map(|summary| summary.samples as i64),
        summary.map(|summary| serde_json::to_string(&summary.phases_ns)).transpose()?,
        series.kernel_ns,
        series.compile_ns,
        to_json(&series.checked.answer)?,
        to_json(&series.checked.metrics)?,
    ])?)
}

fn insert_blocks(db: &Connection, measurement_key: i64, blocks: &[Block]) -> Result<()> {
    let mut insert = db.prepare_cached(
        "INSERT INTO blocks (measurement_key, position, process, phases_ns, samples_ns, cpu_ns)
         VALUES (?, ?, ?, ?, ?, ?)",
    )?;
    for (position, Block { process, samples_ns, phases_ns, cpu_ns }) in (0_i64..).zip(blocks) {
        insert.execute((
            measurement_key,
            position,
            process,
            to_json(phases_ns)?,
            pack(samples_ns),
            cpu_ns,
        ))?;
    }
    Ok(())
}

pub fn load(db: &Connection, run_key: i64) -> Result<Vec<CaseResult>> {
    let series_sql = "SELECT m.*, variant, side, regime, threads, settings
                      FROM measurements AS m JOIN series AS s ON s.key = m.series_key
                      WHERE case_key = ? ORDER BY m.key";
    select(db, "SELECT * FROM cases WHERE run_key = ? ORDER BY key", run_key, |row| {
        Ok(CaseResult {
            case: json(row, "definition")?,
            sweep_params: json(row, "sweep_params")?,
            cost: json(row, "cost")?,
            facts: json(row, "facts")?,
            versions: count(row, "versions")?,
            refined: row.get("refined")?,
            series: select(db, series_sql, row.get::<_, i64>("key")?, |row| read_series(db, row))?,
        })
    })
}

fn read_series(db: &Connection, row: &Row) -> Result<Series> {
    let blocks_sql = "SELECT * FROM blocks WHERE measurement_key = ? ORDER BY position";
    Ok(Series {
        id: series::read_id(row)?,
        status: named(row, "status", Status::from_name)?,
        reason: row.get("reason")?,
        blocks: select(db, blocks_sql, row.get::<_, i64>("key")?, read_block)?,
        kernel_ns: row.get("kernel_ns")?,
        compile_ns: row.get("compile_ns")?,
        settings: json(row, "settings")?,
        checked: Checked { answer: json(row, "answer")?, metrics: json(row, "metrics")? },
    })
}

fn read_block(row: &Row) -> Result<Block> {
    Ok(Block {
        process: row.get("process")?,
        cpu_ns: row.get("cpu_ns")?,
        samples_ns: unpack(row, "samples_ns")?,
        phases_ns: json(row, "phases_ns")?,
    })
}
