//! Runs in SQLite.
//!
//! Every write is one transaction, so a kill leaves each case either whole or absent.

mod cases;
mod columns;
mod comparisons;
mod file;
mod history;
mod import;
mod order;
mod points;
mod prune;
pub mod run_file;
mod runs;
mod series;
mod shards;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::{Connection, TransactionBehavior};

pub use self::import::Import;
pub use self::prune::Pruned;
use crate::model::{CaseResult, Comparison, History, KeptSteps, Machine, Occasion, Run, RunInfo};

#[derive(Debug)]
pub struct Store {
    connection: Connection,
    path: PathBuf,
}

impl Store {
    /// Opens a database for writing, and creates it and its folder if they are missing.
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(path, file::open_for_writing(path))
    }

    /// Opens a database for reading, and creates nothing.
    pub fn open_existing(path: &Path) -> Result<Self> {
        Self::new(path, file::open_for_reading(path))
    }

    fn new(path: &Path, opened: Result<Connection>) -> Result<Self> {
        let context = || format!("cannot use {} as a database", path.display());
        Ok(Self {
            connection: opened.map_err(file::explain).with_context(context)?,
            path: path.into(),
        })
    }

    /// Stores a run as it starts.
    pub fn begin_run(&mut self, run: &Run) -> Result<()> {
        self.write(|db| insert_run(db, run).map(drop))
    }

    /// Stores a case. One with the same bench and parameters is replaced, in its place.
    pub fn add_case(&mut self, run_id: &str, case: &CaseResult) -> Result<()> {
        self.write(|db| cases::put(db, run_id, case))
    }

    /// Stores a run's comparison, in place of any earlier one.
    pub fn set_comparison(&mut self, run_id: &str, comparison: &Comparison) -> Result<()> {
        self.write(|db| comparisons::put(db, run_id, comparison))
    }

    /// Stores what was learnt of the machine since the run began.
    pub fn update_machine(&mut self, run_id: &str, machine: &Machine) -> Result<()> {
        self.write(|db| runs::update_machine(db, run_id, machine))
    }

    /// Stores how the run ended, and adds its points and verdicts to the history.
    pub fn finish_run(&mut self, info: &RunInfo) -> Result<()> {
        self.write(|db| {
            runs::update(db, info)?;
            let key = runs::key(db, &info.id)?;
            points::add_run(db, key, &load_run(db, key)?)
        })
    }

    /// Stores all that `add` imports, or nothing if it fails.
    pub fn import<T>(&mut self, add: impl FnOnce(&Import) -> Result<T>) -> Result<T> {
        // `add` also reads files, whose faults are not the database's.
        let db = self.connection.transaction_with_behavior(TransactionBehavior::Immediate);
        let context = || format!("cannot write to {}", self.path.display());
        let db = db.map_err(|error| file::explain(error.into())).with_context(context)?;
        let added = add(&Import(&db)).map_err(file::explain)?;
        db.commit().with_context(context)?;
        Ok(added)
    }

    /// The run with this id or unique start of one, or else the run that started last.
    pub fn load_run(&self, which: Option<&str>) -> Result<Run> {
        self.read("a run", |db| load_run(db, runs::find(db, which)?))
    }

    /// The finished run or shard with exactly this id, as its own job measured it.
    pub fn load_shard(&self, id: &str) -> Result<Run> {
        self.read("a run", |db| {
            let whole = load_run(db, history::run_key(db, id)?)?;
            let shard = shards::split(whole).into_iter().find(|shard| shard.info.id == id);
            shard.with_context(|| format!("it has no run `{id}`"))
        })
    }

    /// Only the page shows verdicts, and they are slow to read.
    pub fn history(&self, with_verdicts: bool) -> Result<History> {
        self.read("the history", |db| history::load(db, with_verdicts))
    }

    /// The start of [`history`](Self::history), without the points.
    pub fn occasions(&self) -> Result<Vec<Occasion>> {
        self.read("the history", |db| Ok(history::occasions(db)?.1))
    }

    /// The benches that complete runs with these flags have measured at a commit.
    pub fn benches_measured(
        &self,
        hash: &str,
        machine_id: &str,
        flags: &[String],
    ) -> Result<Vec<String>> {
        self.read("the runs", |db| runs::benches_measured(db, hash, machine_id, flags))
    }

    pub fn kept_steps(&self) -> Result<KeptSteps> {
        self.read("the history", history::kept_steps)
    }

    /// Writes what differs. They only save time, so a database that is read-only goes without.
    pub fn keep_steps(mut self, earlier: &KeptSteps, kept: &KeptSteps) {
        if self.connection.pragma_update(None, "query_only", false).is_ok() {
            _ = self.write(|db| history::keep_steps(db, earlier, kept));
        }
    }

    /// Thins the samples of the runs that started longer ago than `age`.
    pub fn prune(&mut self, age: Duration) -> Result<Pruned> {
        let pruned = self.write(|db| prune::thin_runs(db, age))?;
        let context = || format!("cannot shrink {}", self.path.display());
        self.connection.execute_batch("VACUUM").with_context(context)?;
        Ok(pruned)
    }

    fn read<T>(&self, what: &str, load: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        // One transaction, so that a case stored meanwhile is not seen by halves.
        let load = || load(&*self.connection.unchecked_transaction()?);
        let context = || format!("cannot read {what} from {}", self.path.display());
        load().map_err(file::explain).with_context(context)
    }

    fn write<T>(&mut self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let commit = || {
            // Locking up front waits for other writers, where upgrading a read lock would fail.
            let db = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let changed = change(&db)?;
            db.commit()?;
            Ok(changed)
        };
        let committed = commit().map_err(file::explain);
        committed.with_context(|| format!("cannot write to {}", self.path.display()))
    }
}

fn insert_run(db: &Connection, run: &Run) -> Result<i64> {
    runs::insert(db, run)?;
    run.cases.iter().try_for_each(|case| cases::put(db, &run.info.id, case))?;
    run.comparison.iter().try_for_each(|it| comparisons::put(db, &run.info.id, it))?;
    runs::key(db, &run.info.id)
}

fn load_run(db: &Connection, key: i64) -> Result<Run> {
    let (cases, comparison) = (cases::load(db, key)?, comparisons::load(db, key)?);
    Ok(Run { cases, comparison, ..runs::load(db, key)? })
}
