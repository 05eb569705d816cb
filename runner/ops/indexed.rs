//! What the ops on indexes share: their pages, and the sorted keys that they start from.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::keys::with_distinct_nulls;
use crate::data::generate::mix;
use crate::data::{Array, Files};
use crate::kernels::index;
use crate::model::{Case, OpInfo, ParamKind};

/// Rows have 32 bits, and so have places in a tree.
const MOST_KEYS: usize = 1 << 30;

pub fn with_page_size(op: OpInfo) -> OpInfo {
    op.param("page_size", ParamKind::Count { min: 32 }, 256, "The bytes of a B+tree's page")
}

pub fn shape(case: &Case) -> Result<index::btree::Shape> {
    let bytes = case.count("page_size")?;
    let is_valid = bytes.is_power_of_two() && (32..=1 << 14).contains(&bytes);
    ensure!(is_valid, "`page_size` is a power of two from 32 to 16Ki, not {bytes}");
    Ok(index::btree::Shape { slots: bytes / 8 })
}

pub fn ensure_countable(rows: usize) -> Result<usize> {
    ensure!(rows <= MOST_KEYS, "an index takes 2^30 keys, and a call as many; these are {rows}");
    Ok(rows)
}

/// The generated key at `position` of `size`: distinct, ascending, and spread over 32 bits. No seed
/// comes into it, so that every call's probes are for the same keys.
pub fn key_at(position: usize, size: usize) -> u32 {
    let start = |position: usize| ((position as u64) << 32) / size.max(1) as u64;
    (start(position) + mix(position as u64) % (start(position + 1) - start(position))) as u32
}

/// Those of the inputs `names` that are files. A null matches nothing.
pub fn file_keys<const N: usize>(files: &Files, names: [&str; N]) -> [Option<Arc<Array>>; N] {
    let absent = Default::default();
    let mut columns =
        with_distinct_nulls(names.map(|name| files.get(name).unwrap_or(&absent))).into_iter();
    names.map(|name| columns.next().filter(|_| files.contains_key(name)))
}

/// Looks up the input `probes`, as the output `rows`.
#[cfg(feature = "gpu")]
pub fn answer(
    cx: &mut crate::op::GpuCx,
    index: index::gpu::DeviceIndex,
    lookup: index::Lookup,
) -> Result<()> {
    let mut rows = Vec::new();
    for part in cx.input("probes")?.parts() {
        let answers = cx.scratch(("answers", rows.len()), part.rows)?;
        index.look_up(cx.stream(), lookup, &part.slice, &answers)?;
        rows.push(answers);
    }
    cx.output("rows", crate::data::Dtype::U32, rows);
    Ok(())
}
