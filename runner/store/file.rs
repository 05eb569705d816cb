//! Opening the file, and telling whether it is one that this release may touch.
//!
//! The journal is SQLite's default and not a write-ahead log, so that a database at rest is one
//! file, which a CI cache can copy and a reader can open in a read-only folder.

use std::fs;
use std::path::{self, Path};
use std::time::Duration;

use anyhow::{Error, Result, anyhow, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"BrEv");
const VERSION: i32 = 1;
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
const FOREIGN: &str = "it is not a breakeven database; name another file with --db";
const DAMAGED: &str = "it is damaged; restore it from a copy, or name another file with --db";

pub fn open_for_writing(path: &Path) -> Result<Connection> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut connection = connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
    if !has_schema(&*connection.transaction()?, path)? {
        create_schema(&mut connection, path)?;
    }
    let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    ensure!(verdict == "ok", DAMAGED);
    // Found out now, and not after the first case has been measured.
    let trial = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    trial.pragma_update(None, "user_version", VERSION)?;
    trial.rollback()?;
    connection.pragma_update(None, "foreign_keys", true)?;
    Ok(connection)
}

pub fn open_for_reading(path: &Path) -> Result<Connection> {
    const FIX: &str = "make it with `breakeven run`, or name another file with --db";
    ensure!(path.try_exists()?, "it does not exist; {FIX}");
    // Not opened read-only, because SQLite may have to undo the write that a kill cut short.
    let mut connection = connect(path, OpenFlags::empty())?;
    connection.pragma_update(None, "query_only", true)?;
    ensure!(has_schema(&*connection.transaction()?, path)?, "it is empty; {FIX}");
    Ok(connection)
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    ensure!(!path.is_dir(), "it is a folder; name a file with --db");
    // Absolute, so that SQLite takes `:memory:` and `file:x` as names of files.
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE;
    let connection = Connection::open_with_flags(path::absolute(path)?, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // Closing another program's database would otherwise fold its log into it.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    Ok(connection)
}

/// False for an empty file, and an error for any that is not ours. `db` is in a transaction.
fn has_schema(db: &Connection, path: &Path) -> Result<bool> {
    let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    if pragma("application_id")? != APPLICATION_ID {
        ensure!(fs::metadata(path)?.len() == 0, FOREIGN);
        return Ok(false);
    }
    let version = pragma("user_version")?;
    ensure!(
        version <= VERSION,
        "a newer breakeven wrote it (format {version}, where this one reads {VERSION}); upgrade, \
         or name another file with --db"
    );
    ensure!(version == VERSION, DAMAGED);
    Ok(true)
}

fn create_schema(connection: &mut Connection, path: &Path) -> Result<()> {
    let db = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another writer may have made it while this one waited for the lock.
    if !has_schema(&db, path)? {
        db.execute_batch(include_str!("schema.sql"))?;
        db.pragma_update(None, "application_id", APPLICATION_ID)?;
        db.pragma_update(None, "user_version", VERSION)?;
    }
    Ok(db.commit()?)
}

/// Puts the cause and the fix in place of SQLite's own words.
pub fn explain(error: Error) -> Error {
    match error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::NotADatabase) => anyhow!(FOREIGN),
        Some(ErrorCode::DatabaseCorrupt) => anyhow!(DAMAGED),
        Some(ErrorCode::DatabaseBusy) => anyhow!(
            "another program has kept it locked for {} s; close that, or name another file with --db",
            BUSY_TIMEOUT.as_secs()
        ),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => {
            anyhow!("it or its folder is read-only or out of reach; name another file with --db")
        }
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            anyhow!("its disk is full or failing; make room, or name another file with --db")
        }
        _ => error,
    }
}
