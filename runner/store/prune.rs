//! Thinning samples. Every statistic starts from a block's median, so that alone is kept.

use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, Row};

use super::columns::{json, pack, select, to_json, unpack};
use crate::analysis::thin;
use crate::model::{Block, CaseResult};

#[derive(Debug, Default, PartialEq)]
pub struct Pruned {
    pub runs: usize,
    pub samples: usize,
}

pub fn thin_runs(db: &Connection, age: Duration) -> Result<Pruned> {
    let sql = "SELECT key FROM runs WHERE unixepoch(started) <= unixepoch() - ?";
    let mut pruned = Pruned::default();
    for run in select(db, sql, age.as_secs_f64(), |row| Ok(row.get(0)?))? {
        let samples = thin_blocks(db, run)? + thin_baseline(db, run)?;
        pruned.runs += usize::from(samples > 0);
        pruned.samples += samples;
    }
    Ok(pruned)
}

fn thin_blocks(db: &Connection, run_key: i64) -> Result<usize> {
    let sql = "SELECT b.* FROM cases AS c JOIN measurements AS m ON case_key = c.key
               JOIN blocks AS b ON measurement_key = m.key
               WHERE run_key = ? AND length(samples_ns) > 4";
    let read = |row: &Row| {
        let (samples_ns, cpu_ns) = (unpack(row, "samples_ns")?, row.get("cpu_ns")?);
        let place: [i64; 2] = [row.get("measurement_key")?, row.get("position")?];
        Ok((place, Block { samples_ns, cpu_ns, ..Block::default() }))
    };
    let mut update = db.prepare_cached(
        "UPDATE blocks SET samples_ns = ? WHERE measurement_key = ? AND position = ?",
    )?;
    let mut dropped = 0;
    for ([measurement, position], mut block) in select(db, sql, run_key, read)? {
        dropped += thin(&mut block);
        update.execute((pack(&block.samples_ns), measurement, position))?;
    }
    Ok(dropped)
}

fn thin_baseline(db: &Connection, run_key: i64) -> Result<usize> {
    let sql = "SELECT baseline_cases FROM comparisons WHERE run_key = ?";
    let mut found = select(db, sql, run_key, |row| json(row, "baseline_cases"))?;
    let Some(mut cases): Option<Vec<CaseResult>> = found.pop() else { return Ok(0) };
    let series = cases.iter_mut().flat_map(|case| &mut case.series);
    let dropped = series.flat_map(|series| &mut series.blocks).map(thin).sum();
    let sql = "UPDATE comparisons SET baseline_cases = ? WHERE run_key = ?";
    db.execute(sql, (to_json(&cases)?, run_key))?;
    Ok(dropped)
}
