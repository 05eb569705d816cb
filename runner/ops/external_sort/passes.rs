//! Two passes over the file, in each of which one thread reads and one writes beside the sorting.
//!
//! The first makes sorted runs, and notes the first key of each block of them. The second reads the
//! blocks of all runs in the order of those keys. Whatever is no higher than the next block's first
//! key is then complete; the rest, under a block for each run, waits for the next batch.

use std::fs::{self, File};
use std::io::Write;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;

use super::keys::{Key, KeySorter, TASK_RECORDS, key_of};
use super::{RECORD_BYTES, Record};
use crate::data::{Array, Data, Dtype};
use crate::model::{Case, units};

/// For each record of a batch: two buffers to read into and two to write from, a quarter for what
/// waits, and the keys.
const BYTES_PER_RECORD: usize = 4 * RECORD_BYTES + RECORD_BYTES / 4 + 45;

const LEAST_MEMORY: usize = 1 << 18;

pub struct Plan {
    pub records: usize,
    pub memory: usize,
    /// The most records that are sorted at once.
    pub batch: usize,
    /// The records of a block.
    block: usize,
}

impl Plan {
    pub fn of(case: &Case) -> Result<Self> {
        let records = case.count("size")?;
        ensure!(records < 1 << 40, "keep `size` below 2^40");
        let tenth = (records * RECORD_BYTES / 10).max(LEAST_MEMORY);
        let memory = if case.has("memory") { case.count("memory")? } else { tenth };
        let batch = (memory / BYTES_PER_RECORD).min(records).clamp(1, 1 << 27);
        let runs = records.div_ceil(batch).max(1);
        let enough =
            units::bytes((BYTES_PER_RECORD * (4 * records).isqrt().saturating_add(8)) as u64);
        ensure!(runs == 1 || 4 * runs <= batch, "two passes take about {enough}; raise `memory`");
        Ok(Self { records, memory, batch, block: (batch / (4 * runs)).max(1) })
    }
}

/// What is read for one sort.
struct Batch {
    stretches: Vec<Range<usize>>,
    /// Records with higher keys wait for the next batch.
    highest: Option<Key>,
}

/// Returns the sorted file. That of the runs has no name, so not even a kill leaves it behind.
pub fn sort(
    plan: &Plan,
    records: &Path,
    scratch: &Path,
    sorter: &mut impl KeySorter,
) -> Result<PathBuf> {
    sorter.phase("write");
    let (source, path) =
        (File::open(records)?, scratch.join(format!("sorted-{}", std::process::id())));
    let create = || {
        _ = fs::remove_file(&path);
        File::create_new(&path).with_context(|| format!("cannot create {}", path.display()))
    };
    let whole = (0..plan.records)
        .step_by(plan.batch)
        .map(|first| first..plan.records.min(first + plan.batch));
    let runs: Vec<_> = whole.map(|run| Batch { stretches: vec![run], highest: None }).collect();
    let mut buffers = Buffers::new(plan.batch);
    if runs.len() <= 1 {
        return buffers.pass(&source, &runs, &create()?, sorter, |_| ()).map(|()| path);
    }
    let (of_runs, mut blocks, mut written) = (create()?, Vec::new(), 0);
    fs::remove_file(&path)?;
    buffers.pass(&source, &runs, &of_runs, sorter, |run| {
        for block in run.chunks(plan.block) {
            blocks.push((key_of(&block[0]), written, block.len()));
            written += block.len();
        }
    })?;
    blocks.sort_unstable();
    let per_batch = plan.batch / plan.block - runs.len();
    let batch = |(index, own): (usize, &[(Key, usize, usize)])| Batch {
        stretches: own.iter().map(|&(_, first, len)| first..first + len).collect(),
        highest: blocks.get((index + 1) * per_batch).map(|next| next.0),
    };
    let batches: Vec<_> = blocks.chunks(per_batch).enumerate().map(batch).collect();
    buffers.pass(&of_runs, &batches, &create()?, sorter, |_| ()).map(|()| path)
}

pub fn output(path: &Path, out: &mut Data) {
    let bytes = path.as_os_str().as_bytes();
    out.room("path", bytes.len()).copy_from_slice(bytes);
}

/// Two to read into, and two to write from.
struct Buffers([Array; 4]);

/// A buffer, and how many of its first records are in use.
type Filled<'a> = (&'a mut [Record], usize);

impl Buffers {
    fn new(batch: usize) -> Self {
        Self(std::array::from_fn(|_| Array::zeroed(Dtype::U8, &[batch * RECORD_BYTES])))
    }

    /// `visit` sees each sorted batch on its way out.
    fn pass(
        &mut self,
        source: &File,
        batches: &[Batch],
        target: &File,
        sorter: &mut impl KeySorter,
        mut visit: impl FnMut(&[Record]),
    ) -> Result<()> {
        let [a, b, c, d] = self.0.each_mut().map(|buffer| buffer.bytes_mut().as_chunks_mut().0);
        let (mut order, mut waiting) = (vec![0; a.len()], Vec::<Record>::new());
        std::thread::scope(|scope| {
            let ((to_reader, for_reader), (from_reader, read)) = (channel(), channel());
            let ((to_writer, for_writer), (from_writer, written)) = (channel(), channel());
            _ = (to_reader.send(a), to_reader.send(b), from_writer.send(c), from_writer.send(d));
            let reader =
                scope.spawn(move || read_batches(source, batches, &for_reader, &from_reader));
            let writer = scope.spawn(move || write_batches(target, &for_writer, &from_writer));
            // If either thread fails its channel closes, and its own error is the one to report.
            for batch in batches {
                sorter.phase("read");
                let Ok((buffer, len)) = read.recv() else { break };
                sorter.phase("move");
                let records = &mut buffer[..len + waiting.len()];
                records[len..].copy_from_slice(&waiting);
                let (records, order) = (&*records, &mut order[..len + waiting.len()]);
                sorter.sort(records, order)?;
                sorter.phase("write");
                let Ok(out) = written.recv() else { break };
                sorter.phase("move");
                let places = out.par_iter_mut().zip(&*order).with_min_len(TASK_RECORDS);
                places.for_each(|(out, &at)| *out = records[at as usize]);
                let sorted = &out[..order.len()];
                let complete = sorted.partition_point(|it| {
                    batch.highest.is_none_or(|highest| key_of(it) <= highest)
                });
                waiting.clear();
                waiting.extend_from_slice(&sorted[complete..]);
                visit(sorted);
                _ = (to_reader.send(buffer), to_writer.send((out, complete)));
            }
            sorter.phase("write");
            drop((to_reader, to_writer));
            [reader, writer]
                .into_iter()
                .try_for_each(|it| it.join().map_err(|_| anyhow!("a thread panicked"))?)
        })
    }
}

fn read_batches<'a>(
    source: &File,
    batches: &[Batch],
    empty: &Receiver<&'a mut [Record]>,
    filled: &Sender<Filled<'a>>,
) -> Result<()> {
    for (batch, buffer) in batches.iter().zip(empty) {
        let mut len = 0;
        for stretch in &batch.stretches {
            let bytes = buffer[len..len + stretch.len()].as_flattened_mut();
            source
                .read_exact_at(bytes, (stretch.start * RECORD_BYTES) as u64)
                .context("cannot read the records")?;
            len += stretch.len();
        }
        _ = filled.send((buffer, len));
    }
    Ok(())
}

fn write_batches<'a>(
    mut target: &File,
    filled: &Receiver<Filled<'a>>,
    empty: &Sender<&'a mut [Record]>,
) -> Result<()> {
    for (buffer, len) in filled {
        target
            .write_all(buffer[..len].as_flattened())
            .context("cannot write the sorted records")?;
        _ = empty.send(buffer);
    }
    Ok(())
}
