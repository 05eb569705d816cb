//! A run's own row, and its benches.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::columns::{count, json, select, to_json};
use crate::model::{Bench, Commit, Machine, Run, RunInfo};

pub fn insert(db: &Connection, run: &Run) -> Result<()> {
    let id = &run.info.id;
    let added = db.execute(
        "INSERT INTO runs (id, machine_id, machine, ops, started, seconds, complete, dirty, flags,
             shards)
         VALUES (?, ?, ?, ?, '', 0, 0, 0, '[]', '[]') ON CONFLICT (id) DO NOTHING",
        params![id, run.machine.id, to_json(&run.machine)?, to_json(&run.ops)?],
    )?;
    ensure!(added == 1, "it already has a run `{id}`");
    let key = db.last_insert_rowid();
    update(db, &run.info)?;
    run.benches.iter().try_for_each(|bench| insert_bench(db, key, bench))
}

pub fn update(db: &Connection, info: &RunInfo) -> Result<()> {
    let RunInfo { id, started, seconds, commit, dirty, complete, flags, shards } = info;
    let commit = commit.as_ref();
    db.execute(
        "UPDATE runs SET started = ?, seconds = ?, complete = ?, dirty = ?, flags = ?,
             commit_hash = ?, commit_parents = ?, commit_branch = ?, commit_time = ?,
             commit_subject = ?, shards = ?
         WHERE key = ?",
        params![
            started,
            seconds,
            complete,
            dirty,
            to_json(flags)?,
            commit.map(|commit| &commit.hash),
            commit.map(|commit| to_json(&commit.parents)).transpose()?,
            commit.map(|commit| &commit.branch),
            commit.map(|commit| &commit.time),
            commit.map(|commit| &commit.subject),
            to_json(shards)?,
            key(db, id)?,
        ],
    )?;
    Ok(())
}

pub fn update_machine(db: &Connection, id: &str, machine: &Machine) -> Result<()> {
    let values = params![to_json(machine)?, key(db, id)?];
    db.execute("UPDATE runs SET machine = ? WHERE key = ?", values)?;
    Ok(())
}

pub fn insert_bench(db: &Connection, run_key: i64, bench: &Bench) -> Result<()> {
    let sql = "INSERT INTO benches (run_key, suite, line, template, axes, sweep, decide, margin,
                   threshold, gate, timeout_ns, formerly)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    db.prepare_cached(sql)?.execute(params![
        run_key,
        bench.suite,
        i64::try_from(bench.line)?,
        to_json(&bench.template)?,
        to_json(&bench.axes)?,
        bench.sweep,
        bench.decide.as_ref().map(to_json).transpose()?,
        bench.margin,
        bench.threshold,
        bench.gate,
        i64::try_from(bench.timeout.as_nanos())?,
        bench.formerly,
    ])?;
    Ok(())
}

/// The key of the run with exactly this id.
pub fn key(db: &Connection, id: &str) -> Result<i64> {
    let key =
        db.prepare_cached("SELECT key FROM runs WHERE id = ?")?.query_one([id], |row| row.get(0));
    key.optional()?.with_context(|| format!("it has no run `{id}`"))
}

pub fn find(db: &Connection, which: Option<&str>) -> Result<i64> {
    // Times are compared as times: as text, 00.5Z would come before 00Z.
    let sql = "SELECT key, id, started FROM runs WHERE substr(id, 1, length(?1)) = ?1
               ORDER BY id = ?1 DESC, julianday(started) DESC, key DESC LIMIT 5";
    let starting_with =
        |prefix: &str| select(db, sql, prefix, |row| Ok(<(i64, String, String)>::try_from(row)?));
    let latest = starting_with("")?;
    ensure!(!latest.is_empty(), "it has no runs yet; make one with `breakeven run`");
    let Some(prefix) = which else { return Ok(latest[0].0) };
    ensure!(!prefix.is_empty(), "the run's id is empty; leave it out for the latest run");
    match &starting_with(prefix)?[..] {
        [] => bail!("no run's id starts with `{prefix}`; the latest are:{}", list(&latest)),
        [(key, id, _), rest @ ..] if id == prefix || rest.is_empty() => Ok(*key),
        several => bail!("several runs start with `{prefix}`; give more of one:{}", list(several)),
    }
}

pub fn benches_measured(
    db: &Connection,
    hash: &str,
    machine_id: &str,
    flags: &[String],
) -> Result<Vec<String>> {
    let sql = "SELECT template ->> '$.bench' FROM runs JOIN benches ON run_key = runs.key
               WHERE commit_hash = ? AND machine_id = ? AND flags = ? AND complete AND NOT dirty";
    let values = (hash, machine_id, serde_json::to_string(flags)?);
    db.prepare(sql)?.query_and_then(values, |row| Ok(row.get(0)?))?.collect()
}

fn list(runs: &[(i64, String, String)]) -> String {
    runs.iter().map(|(_, id, started)| format!("\n  {id}  {started}")).collect()
}

/// All of a run but its cases and its comparison.
pub fn load(db: &Connection, key: i64) -> Result<Run> {
    let sql = "SELECT * FROM benches WHERE run_key = ? ORDER BY key";
    let benches = select(db, sql, key, read_bench)?;
    db.query_row_and_then("SELECT * FROM runs WHERE key = ?", [key], |row| {
        let (machine, ops) = (json(row, "machine")?, json(row, "ops")?);
        Ok(Run {
            comparison: None,
            info: read_info(row)?,
            machine,
            ops,
            benches,
            cases: Vec::new(),
        })
    })
}

fn read_info(row: &Row) -> Result<RunInfo> {
    let hash: Option<String> = row.get("commit_hash")?;
    Ok(RunInfo {
        id: row.get("id")?,
        started: row.get("started")?,
        seconds: row.get("seconds")?,
        commit: hash.map(|hash| read_commit(row, hash)).transpose()?,
        dirty: row.get("dirty")?,
        complete: row.get("complete")?,
        flags: json(row, "flags")?,
        shards: json(row, "shards")?,
    })
}

fn read_commit(row: &Row, hash: String) -> Result<Commit> {
    Ok(Commit {
        hash,
        parents: json(row, "commit_parents")?,
        branch: row.get("commit_branch")?,
        time: row.get("commit_time")?,
        subject: row.get("commit_subject")?,
    })
}

fn read_bench(row: &Row) -> Result<Bench> {
    Ok(Bench {
        suite: row.get("suite")?,
        line: count(row, "line")?,
        template: json(row, "template")?,
        axes: json(row, "axes")?,
        sweep: row.get("sweep")?,
        decide: json(row, "decide")?,
        margin: row.get("margin")?,
        threshold: row.get("threshold")?,
        gate: row.get("gate")?,
        formerly: row.get("formerly")?,
        timeout: Duration::from_nanos(row.get::<_, i64>("timeout_ns")?.try_into()?),
    })
}
