//! Where a table's rows go among the points that its series already had, whose keys are their order.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::columns::select;

/// So many commits measured again could pass for a step.
const FEWEST_REPEATS: usize = 3;

struct Stored {
    key: i64,
    commit: Option<String>,
    time: Option<i64>,
}

/// `rows` are the keys of a file's points in one series, in the file's order. Those that it has
/// just added are greater than `last_known`.
pub fn merge(db: &Connection, series: i64, rows: &[i64], last_known: i64) -> Result<()> {
    let sql = "SELECT p.key, commit_details ->> '$.hash', unixepoch(commit_details ->> '$.time')
               FROM points AS p JOIN occasions AS o ON o.key = occasion_key
               WHERE series_key = ? AND repeat IS NOT NULL ORDER BY p.key";
    let stored = select(db, sql, series, |row| {
        let (key, commit, time) = row.try_into()?;
        Ok(Stored { key, commit, time })
    })?;
    let (known, new) = stored.split_at(stored.partition_point(|it| it.key <= last_known));
    if known.is_empty() || new.is_empty() {
        return Ok(());
    }
    let shared = rows.len() - new.len();
    let [earlier, added] =
        [known, new].map(|all| HashSet::<_>::from_iter(all.iter().flat_map(|it| &it.commit)));
    let again = earlier.intersection(&added).count();
    ensure!(
        again < FEWEST_REPEATS || again <= shared,
        "its series already has other values for {again} of its commits; if it is from another \
         machine, give --machine NAME; if it repeats them, put all the rows in one file"
    );

    // New rows go before the known row that follows them, or first if they are older than all.
    let (mut before, mut waiting) = (HashMap::new(), Vec::new());
    for &key in rows {
        if key > last_known {
            waiting.push(key);
        } else if !waiting.is_empty() {
            before.insert(key, std::mem::take(&mut waiting));
        }
    }
    let oldest = known.iter().map(|it| it.time).min().flatten();
    if shared == 0 && new.iter().all(|it| it.time.is_some() && it.time < oldest) {
        before.insert(known[0].key, std::mem::take(&mut waiting));
    }
    if before.is_empty() {
        return Ok(());
    }
    let with_earlier = |it: &Stored| before.remove(&it.key).into_iter().flatten().chain([it.key]);
    let sql = "UPDATE points SET key = (SELECT max(key) + 1 FROM points) WHERE key = ?";
    let mut move_to_end = db.prepare_cached(sql)?;
    for key in known.iter().flat_map(with_earlier).chain(waiting) {
        move_to_end.execute([key])?;
    }
    Ok(())
}
