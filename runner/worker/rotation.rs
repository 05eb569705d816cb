//! How many inputs calls rotate among.

use anyhow::{Result, ensure};

use crate::machine;
use crate::model::{Cache, Case, Cost, units};

/// A branch predictor can learn an input of fewer elements than this by heart.
const MEMORABLE_ELEMENTS: u64 = 1 << 18;
const MOST_VERSIONS: u64 = 64;

/// Cold calls, and those that pick rows, rotate until they have read this much. It is twice the
/// largest cache of a GPU.
const UNCACHED_BYTES: u64 = 256 << 20;
const MOST_PICKS: u64 = 256;

/// A cache that evicts at random still holds some of a rotation twice its size.
const CACHES_PER_ROTATION: u64 = 4;

/// Each copy is a mapping and a buffer, of which a process has only so many.
const MOST_COPIES: u64 = 1 << 14;

/// How many differently seeded inputs calls rotate among.
pub fn versions(cost: &Cost, varies: bool) -> usize {
    if let Some(picked) = cost.picked_bytes {
        let enough = cost.stored_bytes.min(UNCACHED_BYTES).div_ceil(picked.max(1));
        return enough.clamp(2, MOST_PICKS) as usize;
    }
    let elements = ((cost.input_bytes() + cost.file_bytes) / 4).max(1);
    if varies { MEMORABLE_ELEMENTS.div_ceil(elements).min(MOST_VERSIONS) as usize } else { 1 }
}

/// How many inputs calls rotate among in all: the versions, repeated if the case is to be cold.
pub fn copies(case: &Case, cost: &Cost, versions: usize) -> Result<usize> {
    ensure!(
        case.cache == Cache::Warm || cost.file_bytes == 0,
        "its files stay in the system's cache; remove `cache`"
    );
    if case.cache == Cache::Warm || cost.input_bytes() == 0 {
        return Ok(versions);
    }
    ensure!(cost.picked_bytes.is_none(), "its calls pick rows of one stored input; remove `cache`");
    let bytes = UNCACHED_BYTES.max(CACHES_PER_ROTATION * machine::cache_bytes().unwrap_or(0));
    let copies = bytes.div_ceil(cost.input_bytes());
    ensure!(
        copies <= MOST_COPIES,
        "on this machine, inputs under {} are too small to keep cold",
        units::bytes(bytes / MOST_COPIES)
    );
    Ok(versions.max(copies as usize))
}
