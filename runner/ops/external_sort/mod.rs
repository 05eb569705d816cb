//! `external_sort`: a file of 100-byte records, sorted by their first ten bytes in limited memory.
//!
//! The inputs are the file `records` and the folder `scratch`, which goes with its case. The output
//! `path` names the sorted file there. Records with equal keys may come in any order.

#[cfg(feature = "gpu")]
mod gpu;
mod keys;
mod passes;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use self::passes::Plan;
use crate::data::generate::{mix, stream};
use crate::data::{Array, Data, Files};
use crate::model::{Case, Checked, Cost, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source};

const RECORD_BYTES: usize = 100;
const KEY_BYTES: usize = 10;

type Record = [u8; RECORD_BYTES];

/// The records that are generated or checked at a time.
const STRETCH: usize = 1 << 17;

pub fn register(registry: &mut Registry) {
    let op = registry.add(ExternalSort);
    op.cpu("pipelined", "Sorts keys on all threads, while others read and write", keys::OnCpu);
    #[cfg(feature = "gpu")]
    op.gpu("offloaded", "The GPU sorts the keys, while threads read and write", gpu::OnGpu);
}

/// Lines of text, as the Sort Benchmark's are: a printable key, the row's number, and filler.
fn record(seed: u64, row: usize) -> Record {
    let (mut record, mut noise) = ([b'A' + (row % 26) as u8; RECORD_BYTES], mix(seed ^ row as u64));
    for byte in &mut record[..KEY_BYTES] {
        noise = mix(noise);
        *byte = b' ' + (noise % 95) as u8;
    }
    write!(&mut record[KEY_BYTES..], "  {row:016X}  ").expect("there is room");
    record[RECORD_BYTES - 2..].copy_from_slice(b"\r\n");
    record
}

/// What a pass over a file finds.
#[derive(Default)]
struct Survey {
    records: u64,
    /// It does not depend on their order.
    digest: u64,
    first_key: Vec<u8>,
    /// The first record whose key is below the one before it.
    first_descent: Option<u64>,
}

fn survey(path: &Path) -> Result<Survey> {
    let (file, mut bytes) =
        (File::open(path).with_context(|| format!("cannot read {}", path.display()))?, Vec::new());
    let (mut survey, mut last_key) = (Survey::default(), Vec::new());
    while (&file).take((STRETCH * RECORD_BYTES) as u64).read_to_end(&mut bytes)? > 0 {
        let (records, rest) = bytes.as_chunks::<RECORD_BYTES>();
        ensure!(rest.is_empty(), "{} ends in part of a record", path.display());
        let key = |at: usize| &records[at][..KEY_BYTES];
        let descends = |at: usize| key(at) < if at == 0 { &last_key } else { key(at - 1) };
        let descent = (0..records.len()).into_par_iter().position_first(descends);
        survey.first_descent =
            survey.first_descent.or(descent.map(|at| survey.records + at as u64));
        let digest = |record: &Record| {
            let words =
                record.as_chunks().0.iter().map(|&bytes| u64::from(u32::from_le_bytes(bytes)));
            mix(words.fold(0, |state, word| {
                (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
            }))
        };
        survey.digest = survey
            .digest
            .wrapping_add(records.par_iter().map(digest).reduce(|| 0, u64::wrapping_add));
        if survey.records == 0 {
            survey.first_key = key(0).into();
        }
        (survey.records, last_key) =
            (survey.records + records.len() as u64, key(records.len() - 1).into());
        bytes.clear();
    }
    Ok(survey)
}

struct ExternalSort;

impl Op for ExternalSort {
    fn info(&self) -> OpInfo {
        OpInfo::new(
            "external_sort",
            "A file of 100-byte records, sorted in limited memory",
            "Records",
        )
        .optional(
            "memory",
            ParamKind::Count { min: 1 },
            "The bytes that a sort may use; a tenth of the file if left out",
        )
        .input(InputInfo::stored("records", InputKind::Path, "The file"))
    }

    fn resolve(&self, case: &mut Case, _: &Files) -> Result<()> {
        ensure!(case.callers() == 1, "callers would write one file; remove `callers`");
        let Some(input) = case.files.get("records") else { return Ok(()) };
        let [path] = &input.paths[..] else {
            anyhow::bail!("`records` is one file, not {}", input.paths.len())
        };
        let bytes = fs::metadata(path)
            .with_context(|| format!("cannot read {}", path.display()))?
            .len() as usize;
        ensure!(
            bytes.is_multiple_of(RECORD_BYTES),
            "{} has {bytes} bytes, which are not whole records of 100",
            path.display()
        );
        let earlier = case.params.insert("size".into(), (bytes / RECORD_BYTES).into());
        ensure!(earlier.is_none(), "`size` comes from the file; remove it");
        Ok(())
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        let Plan { records, .. } = Plan::of(case)?;
        Ok(Cost { file_bytes: (RECORD_BYTES * records) as u64, scattered: true, ..Cost::default() })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let inputs = Data::new().with("scratch", source.scratch.to_owned());
        if let Some(input) = case.files.get("records") {
            return Ok(inputs.with("records", input.paths[0].clone()));
        }
        let (size, seed, path) =
            (case.count("size")?, stream(case.seed, "records"), source.scratch.join("records"));
        let mut file = File::create(&path)?;
        for first in (0..size).step_by(STRETCH) {
            let records: Vec<_> = (first..size.min(first + STRETCH))
                .into_par_iter()
                .map(|row| record(seed, row))
                .collect();
            file.write_all(records.as_flattened())
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(inputs.with("records", path))
    }

    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        let Survey { records, digest, .. } = survey(inputs.file("records")?)?;
        Ok(Data::new().with("totals", Array::from_slice(&[records, digest])))
    }

    /// Removes the sorted file, which is as large as the input, and has then served.
    fn check(&self, _: &Case, inputs: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let path = Path::new(OsStr::from_bytes(got.slice("path")?));
        let is_scratch =
            path.parent() == Some(inputs.file("scratch")?) && path != inputs.file("records")?;
        ensure!(is_scratch, "{} is not a new file in `scratch`", path.display());
        let (found, expected) = (survey(path), reference.slice::<u64>("totals")?);
        _ = fs::remove_file(path);
        let Survey { records, digest, first_key, first_descent } = found?;
        ensure!(records == expected[0], "the file has {records} records, not {}", expected[0]);
        ensure!(digest == expected[1], "the file does not have the same records");
        ensure!(first_descent.is_none(), "record {} is out of order", first_descent.unwrap_or(0));
        Ok(Checked::default()
            .answer("records", records)
            .answer("first_key", first_key.escape_ascii().to_string()))
    }
}
