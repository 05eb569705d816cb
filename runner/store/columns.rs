//! Values that SQLite has no type for: JSON, names, counts and packed samples.

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::hex_digest;

/// Refuses what could not be read back, such as NaN, which would spoil its whole run.
pub fn to_json<T: Serialize + DeserializeOwned>(value: &T) -> Result<String> {
    let text = serde_json::to_string(value)?;
    serde_json::from_str::<T>(&text)
        .with_context(|| format!("a figure is not finite in {text}"))?;
    Ok(text)
}

/// 128 bits, in hexadecimal.
pub fn digest(value: &serde_json::Value) -> String {
    hex_digest(value.to_string(), 32)
}

/// SQL's NULL reads as JSON's.
pub fn json<T: DeserializeOwned>(row: &Row, column: &str) -> Result<T> {
    let text = row.get_ref(column)?.as_str_or_null()?.unwrap_or("null");
    serde_json::from_str(text).with_context(|| format!("column `{column}` is damaged"))
}

pub fn named<T>(row: &Row, column: &str, from_name: fn(&str) -> Option<T>) -> Result<T> {
    let name = row.get_ref(column)?.as_str()?;
    from_name(name).with_context(|| format!("this release knows no {column} `{name}`"))
}

pub fn count(row: &Row, column: &str) -> Result<usize> {
    Ok(row.get::<_, i64>(column)?.try_into()?)
}

pub fn pack(samples: &[f32]) -> Vec<u8> {
    samples.iter().flat_map(|sample| sample.to_le_bytes()).collect()
}

pub fn unpack(row: &Row, column: &str) -> Result<Vec<f32>> {
    let (samples, rest) = row.get_ref(column)?.as_blob()?.as_chunks();
    ensure!(rest.is_empty(), "column `{column}` is damaged");
    Ok(samples.iter().copied().map(f32::from_le_bytes).collect())
}

/// Every row that `sql` selects for `key`.
pub fn select<T>(
    db: &Connection,
    sql: &str,
    key: impl rusqlite::ToSql,
    read: impl FnMut(&Row) -> Result<T>,
) -> Result<Vec<T>> {
    db.prepare_cached(sql)?.query_and_then([key], read)?.collect()
}
