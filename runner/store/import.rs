//! Taking in what was measured elsewhere. What is there already is not added again.

use anyhow::Result;
use rusqlite::{Connection, params};

use super::columns::to_json;
use super::{cases, comparisons, insert_run, load_run, points, runs, shards};
use crate::model::{Imported, Run};

/// One transaction: either all of it is stored, or none.
pub struct Import<'a>(pub(super) &'a Connection);

impl Import<'_> {
    /// Adds one file's readings, and counts those that were new.
    pub fn readings(&self, file: &[Imported]) -> Result<usize> {
        points::add_imported(self.0, file)
    }

    /// Adds a run, or a shard to the run that it is part of. Says whether any of it was new.
    pub fn run(&self, run: Run) -> Result<bool> {
        let (db, mut is_new) = (self.0, false);
        for shard in shards::split(run) {
            let id = &shard.info.id;
            if points::find_occasion(db, id)?.is_some() || runs::key(db, id).is_ok() {
                continue;
            }
            let key = match self.run_that_lacks(&shard)? {
                Some((key, whole)) => self.extend(key, whole, &shard).map(|()| key)?,
                None => insert_run(db, &shard)?,
            };
            points::add_run(db, key, &shard)?;
            is_new = true;
        }
        Ok(is_new)
    }

    /// Jobs share no id, so shards belong together by their commit, machine, flags and day.
    fn run_that_lacks(&self, shard: &Run) -> Result<Option<(i64, Run)>> {
        let info = &shard.info;
        if info.shards.is_empty() {
            return Ok(None);
        }
        let sql = "SELECT key FROM runs
                   WHERE commit_hash IS ?1 AND +machine_id = ?2 AND flags = ?3 AND dirty = ?4
                     AND json_array_length(shards) BETWEEN 1 AND (shards ->> '$[0].parts') - 1
                     AND abs(julianday(started) - julianday(?5)) < 1
                     AND id IN (SELECT id FROM occasions)
                   ORDER BY abs(julianday(started) - julianday(?5))";
        let (hash, flags) = (info.commit.as_ref().map(|it| &it.hash), to_json(&info.flags)?);
        let values = params![hash, shard.machine.id, flags, info.dirty, info.started];
        let mut select = self.0.prepare_cached(sql)?;
        for key in select.query_map(values, |row| row.get(0))? {
            let key = key?;
            let whole = load_run(self.0, key)?;
            if shards::fits(&whole, shard) {
                return Ok(Some((key, whole)));
            }
        }
        Ok(None)
    }

    fn extend(&self, key: i64, mut whole: Run, shard: &Run) -> Result<()> {
        let db = self.0;
        shards::join(&mut whole, shard);
        let id = &whole.info.id;
        runs::update(db, &whole.info)?;
        db.execute("UPDATE runs SET ops = ? WHERE key = ?", (to_json(&whole.ops)?, key))?;
        shard.benches.iter().try_for_each(|bench| runs::insert_bench(db, key, bench))?;
        shard.cases.iter().try_for_each(|case| cases::put(db, id, case))?;
        whole.comparison.iter().try_for_each(|it| comparisons::put(db, id, it))
    }
}
