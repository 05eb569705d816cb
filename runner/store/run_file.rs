//! A run as one small file: gzipped JSON, with each block's median in place of its samples.

use std::io::{Read, Write};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use crate::analysis::{summarize, thin};
use crate::model::{Run, Series};

pub const EXTENSION: &str = ".json.gz";
pub const MAGIC: [u8; 2] = [0x1f, 0x8b];

const FORMAT: u32 = 1;
const MOST_BYTES: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
struct Document<T> {
    breakeven_run_format: u32,
    run: T,
}

/// The same bytes for the same run.
pub fn write(mut run: Run) -> Result<Vec<u8>> {
    let baseline = run.comparison.iter_mut().flat_map(|it| &mut it.baseline_cases);
    run.cases.iter_mut().chain(baseline).flat_map(|case| &mut case.series).for_each(condense);
    // JSON has no infinity, so an interval that is open at the top goes as none.
    for change in run.comparison.iter_mut().flat_map(|it| &mut it.changes) {
        change.interval = change.interval.filter(|ends| ends.iter().all(|end| end.is_finite()));
    }
    let mut file = GzEncoder::new(Vec::new(), Compression::best());
    file.write_all(&serde_json::to_vec(&Document { breakeven_run_format: FORMAT, run })?)?;
    Ok(file.finish()?)
}

/// The series' phases go once, in its first block, and to five digits.
fn condense(series: &mut Series) {
    let mut phases = summarize(series).map(|summary| summary.phases_ns).unwrap_or_default();
    for ns in phases.values_mut() {
        *ns = format!("{ns:.4e}").parse().unwrap_or(*ns);
    }
    for block in &mut series.blocks {
        block.phases_ns = std::mem::take(&mut phases);
        thin(block);
    }
}

pub fn read(file: &[u8]) -> Result<Run> {
    const FOREIGN: &str = "it is not a run file; make one with `breakeven export --format run`";
    let mut text = Vec::new();
    let unpacked = GzDecoder::new(file).take(MOST_BYTES).read_to_end(&mut text);
    unpacked.context("it is cut short or damaged; export the run again")?;
    let read = serde_json::from_slice::<Document<Run>>(&text);
    let format = match &read {
        Ok(document) => document.breakeven_run_format,
        Err(_) => {
            let outline = serde_json::from_slice::<Document<serde::de::IgnoredAny>>(&text);
            outline.ok().context(FOREIGN)?.breakeven_run_format
        }
    };
    ensure!(
        format <= FORMAT,
        "a newer breakeven wrote it (format {format}, where this one reads {FORMAT}); upgrade"
    );
    let run = read.context("it is damaged")?.run;
    // An id names a file on the data branch.
    let is_id = |id: &String| {
        !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let has_ids = is_id(&run.info.id) && run.info.shards.iter().all(|shard| is_id(&shard.id));
    ensure!(has_ids, "it is damaged: a run's id has only letters, digits and dashes");
    Ok(run)
}
