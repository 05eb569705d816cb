//! Reading the history, which touches no samples.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, Row};

use super::columns::{json, named, select, to_json};
use super::series::read_trend;
use crate::model::{History, KeptSteps, Occasion, Point, Regime, Span, VerdictKind, VerdictPoint};

/// Each occasion's place in the list, by its key.
type Places = HashMap<i64, usize>;

pub fn load(db: &Connection, with_verdicts: bool) -> Result<History> {
    let (places, occasions) = occasions(db)?;
    let place = |key: i64| places.get(&key).copied().context("a point has no occasion");
    let read = |row: &Row| Ok((row.get::<_, i64>("key")?, (read_trend(row)?, Vec::new())));
    let trends = select(db, "SELECT * FROM series WHERE key > ?", 0, read)?;
    let mut trends = BTreeMap::from_iter(trends);

    let sql =
        "SELECT series_key, occasion_key, value, low, high FROM points WHERE key > ? ORDER BY key";
    select(db, sql, 0, |row| {
        // By position, since finding a column by its name would take most of the time.
        let (series, occasion, value, low, high): (i64, _, _, Option<f64>, Option<f64>) =
            row.try_into()?;
        let point =
            Point { occasion: place(occasion)?, value, interval: low.zip(high).map(Into::into) };
        trends.get_mut(&series).context("a point has no series")?.1.push(point);
        Ok(())
    })?;
    let sql = "SELECT * FROM verdict_points WHERE key > ? ORDER BY key";
    let read = |row: &Row| read_verdict(row, place(row.get("occasion_key")?)?);
    let verdicts = if with_verdicts { select(db, sql, 0, read)? } else { Vec::new() };
    Ok(History { trends: trends.into_values().collect(), occasions, verdicts })
}

pub fn occasions(db: &Connection) -> Result<(Places, Vec<Occasion>)> {
    let sql = "SELECT *, iif(run_key IS NULL, NULL, id) AS run,
                   unixepoch(started, 'subsec') AS started_at,
                   unixepoch(commit_details ->> '$.time', 'subsec') AS committed_at
               FROM occasions WHERE key > ? ORDER BY key";
    let rows = select(db, sql, 0, |row| Ok((row.get("key")?, read_occasion(row)?)))?;
    Ok(rows.into_iter().enumerate().map(|(place, (key, it))| ((key, place), it)).unzip())
}

/// The key of the run that holds the finished run or shard with this id.
pub fn run_key(db: &Connection, id: &str) -> Result<i64> {
    let key = db.query_row("SELECT run_key FROM occasions WHERE id = ?", [id], |row| row.get(0));
    key.optional()?.with_context(|| format!("it has no finished run `{id}`"))
}

fn read_occasion(row: &Row) -> Result<Occasion> {
    Ok(Occasion {
        run: row.get("run")?,
        machine_id: row.get("machine_id")?,
        machine: row.get("machine")?,
        started: row.get("started")?,
        commit: json(row, "commit_details")?,
        dirty: row.get("dirty")?,
        started_at: row.get("started_at")?,
        committed_at: row.get("committed_at")?,
        rules: json(row, "rules")?,
        driver: row.get("driver")?,
        os: row.get("os")?,
        compiler: row.get("compiler")?,
    })
}

fn read_verdict(row: &Row, occasion: usize) -> Result<VerdictPoint> {
    let (from, to): (Option<f64>, _) = (row.get("wins_from")?, row.get("wins_to")?);
    let has_regime = row.get_ref("regime")?.as_str_or_null()?.is_some();
    Ok(VerdictPoint {
        occasion,
        bench: row.get("bench")?,
        params: json(row, "params")?,
        sweep: row.get("sweep")?,
        verdict: named(row, "verdict", VerdictKind::from_name)?,
        regime: has_regime.then(|| named(row, "regime", Regime::from_name)).transpose()?,
        wins: from.map(|from| Span { from, to }),
        best_speedup: row.get("best_speedup")?,
        crossovers: json(row, "crossovers")?,
    })
}

pub fn kept_steps(db: &Connection) -> Result<KeptSteps> {
    let read = |row: &Row| Ok((row.get("digest")?, json(row, "steps")?));
    db.prepare("SELECT * FROM kept_steps")?.query_and_then([], read)?.collect()
}

pub fn keep_steps(db: &Connection, earlier: &KeptSteps, kept: &KeptSteps) -> Result<()> {
    let mut delete = db.prepare("DELETE FROM kept_steps WHERE digest = ?")?;
    for digest in earlier.keys().filter(|digest| !kept.contains_key(digest)) {
        delete.execute([digest])?;
    }
    let mut insert = db.prepare("INSERT OR REPLACE INTO kept_steps VALUES (?, ?)")?;
    for (digest, steps) in kept.iter().filter(|(digest, _)| !earlier.contains_key(digest)) {
        insert.execute((digest, to_json(steps)?))?;
    }
    Ok(())
}
