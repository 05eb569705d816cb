//! A run's comparison. The baseline's timings stay out of `measurements`, and so out of trends.

use anyhow::Result;
use rusqlite::{Connection, Row, params};

use super::columns::{count, json, named, select, to_json};
use super::{runs, series};
use crate::model::{Change, Comparison, SeriesChange};

pub fn put(db: &Connection, run_id: &str, comparison: &Comparison) -> Result<()> {
    let Comparison { label, commit, flags, self_test, baseline_cases, changes, notices } =
        comparison;
    let run_key = runs::key(db, run_id)?;
    db.execute("DELETE FROM comparisons WHERE run_key = ?", [run_key])?;
    db.execute(
        "INSERT INTO comparisons (run_key, label, baseline_commit, flags, self_test, notices,
             baseline_cases)
         VALUES (?, ?, ?, ?, ?, ?, ?)",
        params![
            run_key,
            label,
            commit.as_ref().map(to_json).transpose()?,
            to_json(flags)?,
            self_test,
            to_json(notices)?,
            to_json(baseline_cases)?,
        ],
    )?;
    changes.iter().try_for_each(|change| insert_change(db, run_key, change))
}

fn insert_change(db: &Connection, run_key: i64, change: &SeriesChange) -> Result<()> {
    let sql = "INSERT INTO outcomes (run_key, bench, params, variant, side, regime, threads,
                   outcome, ratio, low, high, baseline_ns, candidate_ns, rounds, noise, detectable,
                   phase, reason, gated, accepted)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    db.prepare_cached(sql)?.execute(params![
        run_key,
        change.bench,
        to_json(&change.params)?,
        change.series.variant,
        change.series.side.name(),
        change.series.regime.name(),
        i64::try_from(change.series.threads)?,
        change.outcome.name(),
        change.ratio,
        change.interval.map(|[low, _]| low),
        change.interval.map(|[_, high]| high),
        change.baseline_ns,
        change.candidate_ns,
        i64::try_from(change.rounds)?,
        change.noise,
        change.detectable,
        change.phase,
        change.reason,
        change.gated,
        change.accepted,
    ])?;
    Ok(())
}

pub fn load(db: &Connection, run_key: i64) -> Result<Option<Comparison>> {
    let changes_sql = "SELECT * FROM outcomes WHERE run_key = ? ORDER BY key";
    let mut found = select(db, "SELECT * FROM comparisons WHERE run_key = ?", run_key, |row| {
        Ok(Comparison {
            label: row.get("label")?,
            commit: json(row, "baseline_commit")?,
            flags: json(row, "flags")?,
            self_test: row.get("self_test")?,
            baseline_cases: json(row, "baseline_cases")?,
            changes: select(db, changes_sql, run_key, read_change)?,
            notices: json(row, "notices")?,
        })
    })?;
    Ok(found.pop())
}

fn read_change(row: &Row) -> Result<SeriesChange> {
    let (low, high): (Option<f64>, Option<f64>) = (row.get("low")?, row.get("high")?);
    Ok(SeriesChange {
        bench: row.get("bench")?,
        params: json(row, "params")?,
        series: series::read_id(row)?,
        outcome: named(row, "outcome", Change::from_name)?,
        ratio: row.get("ratio")?,
        interval: low.zip(high).map(Into::into),
        baseline_ns: row.get("baseline_ns")?,
        candidate_ns: row.get("candidate_ns")?,
        rounds: count(row, "rounds")?,
        noise: row.get("noise")?,
        detectable: row.get("detectable")?,
        phase: row.get("phase")?,
        reason: row.get("reason")?,
        gated: row.get("gated")?,
        accepted: row.get("accepted")?,
    })
}
