//! Adding to the history. No value in it is ever changed.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::json;

use super::columns::{digest, to_json};
use super::{order, series};
use crate::analysis;
use crate::model::{Imported, Occasion, Rules, Run, Verdict};

/// Adds the points and verdicts of `run`, whose cases are among those stored under `run_key`.
pub fn add_run(db: &Connection, run_key: i64, run: &Run) -> Result<()> {
    if find_occasion(db, &run.info.id)?.is_some() {
        return Ok(());
    }
    let occasion = insert_occasion(db, &run.info.id, Some(run_key), &occasion_of(run))?;
    // Nothing ties a ready program to the commit that is checked out.
    if run.comparison.as_ref().is_some_and(|it| it.flags.contains(&"--candidate-bin".into())) {
        return Ok(());
    }
    let benches: Vec<_> = run.cases.iter().map(|result| result.case.bench.clone()).collect();
    // A refined case is at another size in every run, so it makes no trend.
    db.execute(
        "INSERT INTO points (series_key, occasion_key, value, low, high)
         SELECT series_key, ?, median_ns, low_ns, high_ns
         FROM cases AS c JOIN measurements AS m ON m.case_key = c.key
         WHERE c.run_key = ? AND NOT refined AND median_ns IS NOT NULL
           AND +bench IN (SELECT value FROM json_each(?))
         ORDER BY m.key",
        params![occasion, run_key, to_json(&benches)?],
    )?;
    analysis::verdicts(run).iter().try_for_each(|verdict| insert_verdict(db, occasion, verdict))
}

fn occasion_of(Run { info, machine, benches, .. }: &Run) -> Occasion {
    let (adapter, cpu) = (machine.adapter.as_ref(), &machine.cpu.model);
    let rules = benches.iter().map(|bench| (bench.name().into(), Rules::of(bench)));
    Occasion {
        machine_id: machine.id.clone(),
        machine: adapter.map_or(cpu.clone(), |adapter| format!("{}, {cpu}", adapter.name)),
        started: info.started.clone(),
        commit: info.commit.clone(),
        dirty: info.dirty,
        rules: rules.filter(|(_, rules)| *rules != Rules::default()).collect(),
        driver: adapter.map(|adapter| adapter.driver.clone()).unwrap_or_default(),
        os: machine.environment.os.clone(),
        compiler: machine.environment.compiler.clone(),
        ..Occasion::default()
    }
}

/// Adds the readings of one file that are not there yet, and counts them.
pub fn add_imported(db: &Connection, file: &[Imported]) -> Result<usize> {
    let mut insert = db.prepare_cached(
        "INSERT INTO points (series_key, occasion_key, value, low, high, repeat)
         VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET repeat = repeat RETURNING key",
    )?;
    let sql = "SELECT coalesce(max(key), 0) FROM points";
    let last_known: i64 = db.query_one(sql, [], |row| row.get(0))?;
    let mut rows = HashMap::<_, Vec<_>>::new();
    let (mut series_keys, mut repeats, mut added) = (HashMap::new(), HashMap::new(), 0);
    for Imported { occasion, readings } in file {
        let Occasion { machine_id, started, commit, dirty, .. } = occasion;
        let subject = match commit {
            Some(commit) => json!([commit.hash, commit.time]),
            None => readings.iter().map(|it| json!([it.name, it.value])).collect(),
        };
        let id = digest(&json!([machine_id, started, subject, dirty]));
        let known = find_occasion(db, &id)?;
        let occasion = known.map_or_else(|| insert_occasion(db, &id, None, occasion), Ok)?;
        for reading in readings {
            let identity = (machine_id, &reading.name, &reading.unit, reading.direction);
            let series = match series_keys.entry(identity) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(series::imported_key(db, machine_id, reading)?),
            };
            // Adding 0 turns -0 into 0, which SQLite takes for the same value.
            let value = reading.value + 0.0;
            let repeat = repeats.entry((series, occasion, value.to_bits())).or_insert(0_i64);
            *repeat += 1;
            let [low, high] = reading.interval.map_or([None; 2], |ends| ends.map(Some));
            let values = (series, occasion, value, low, high, *repeat);
            let key: i64 = insert.query_one(values, |row| row.get(0))?;
            added += usize::from(key > last_known);
            // Other files say when they were measured, or hold one commit.
            if started.is_empty() && file.len() > 1 {
                rows.entry(series).or_default().push(key);
            }
        }
    }
    rows.iter().try_for_each(|(&series, rows)| order::merge(db, series, rows, last_known))?;
    Ok(added)
}

pub fn find_occasion(db: &Connection, id: &str) -> Result<Option<i64>> {
    let mut find = db.prepare_cached("SELECT key FROM occasions WHERE id = ?")?;
    Ok(find.query_one([id], |row| row.get(0)).optional()?)
}

fn insert_occasion(db: &Connection, id: &str, run_key: Option<i64>, it: &Occasion) -> Result<i64> {
    let sql = "INSERT INTO occasions (id, run_key, machine_id, machine, started, commit_details,
                   dirty, rules, driver, os, compiler)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    Ok(db.prepare_cached(sql)?.insert(params![
        id,
        run_key,
        it.machine_id,
        it.machine,
        it.started,
        it.commit.as_ref().map(to_json).transpose()?,
        it.dirty,
        to_json(&it.rules)?,
        it.driver,
        it.os,
        it.compiler,
    ])?)
}

fn insert_verdict(db: &Connection, occasion_key: i64, verdict: &Verdict) -> Result<()> {
    let sql = "INSERT INTO verdict_points (occasion_key, bench, params, sweep, verdict, regime,
                   wins_from, wins_to, best_speedup, crossovers)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    db.prepare_cached(sql)?.execute(params![
        occasion_key,
        verdict.bench,
        to_json(&verdict.params)?,
        verdict.sweep,
        verdict.verdict.name(),
        verdict.regime.map(|regime| regime.name()),
        verdict.wins.map(|wins| wins.from),
        verdict.wins.and_then(|wins| wins.to),
        verdict.best_speedup,
        to_json(&verdict.crossovers)?,
    ])?;
    Ok(())
}
