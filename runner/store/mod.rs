//! Runs in SQLite.
//!
//! Every write is one transaction, so a kill leaves each case either whole or absent.

mod cases;
mod columns;
mod comparisons;
mod file;
mod runs;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Connection, TransactionBehavior};

use crate::model::{CaseResult, Comparison, Machine, Run, RunInfo};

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
        self.write(|db| {
            runs::insert(db, run)?;
            run.cases.iter().try_for_each(|case| cases::put(db, &run.info.id, case))?;
            run.comparison.iter().try_for_each(|it| comparisons::put(db, &run.info.id, it))
        })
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

    /// Stores how the run ended.
    pub fn finish_run(&mut self, info: &RunInfo) -> Result<()> {
        self.write(|db| runs::update(db, info))
    }

    /// The run with this id or unique start of one, or else the run that started last.
    pub fn load_run(&self, which: Option<&str>) -> Result<Run> {
        let load = || {
            // One transaction, so that a case stored meanwhile is not seen by halves.
            let db = self.connection.unchecked_transaction()?;
            let key = runs::find(&db, which)?;
            let (cases, comparison) = (cases::load(&db, key)?, comparisons::load(&db, key)?);
            Ok(Run { cases, comparison, ..runs::load(&db, key)? })
        };
        let context = || format!("cannot read a run from {}", self.path.display());
        load().map_err(file::explain).with_context(context)
    }

    fn write(&mut self, change: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        let commit = || {
            // Locking up front waits for other writers, where upgrading a read lock would fail.
            let db = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            change(&db)?;
            Ok(db.commit()?)
        };
        let committed = commit().map_err(file::explain);
        committed.with_context(|| format!("cannot write to {}", self.path.display()))
    }
}
