//! Run files and other tools' results, told apart by what they hold.

mod action;
mod bencher;
mod criterion;
mod csv;
mod google;
mod nvbench;
mod time;
mod units;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;

use crate::model::{Commit, Direction, Imported, Occasion, Reading, Run};
use crate::store::run_file;

const KNOWN: &str = "breakeven reads its own run files, CSV with commit,time,value, and the \
    results of github-action-benchmark, criterion, Google Benchmark, nvbench and Bencher";

/// What a file cannot say for itself.
#[derive(Debug, Default)]
pub struct Options {
    pub commit: Option<Commit>,
    pub machine: Option<String>,
    pub unit: Option<String>,
    pub higher_is_better: bool,
}

#[derive(Debug)]
pub enum File {
    Run(Box<Run>),
    Readings(Contents),
}

#[derive(Debug, Default, PartialEq)]
pub struct Contents {
    pub entries: Vec<Imported>,
    /// A sentence on each thing in the file that is not among them.
    pub left_out: Vec<String>,
}

/// The path itself or, for a folder, the run files and criterion results anywhere in it.
pub fn find(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let folder = glob::Pattern::escape(&path.to_string_lossy());
    let mut found = Vec::new();
    for pattern in [&format!("*{}", run_file::EXTENSION), "new/estimates.json"] {
        found
            .extend(glob::glob(&format!("{folder}/**/{pattern}"))?.collect::<Result<Vec<_>, _>>()?);
    }
    let shown = path.display();
    ensure!(!found.is_empty(), "{shown} holds no run files or criterion results; name its files");
    Ok(found)
}

pub fn read(path: &Path, options: &Options) -> Result<File> {
    let read = || {
        let bytes = fs::read(path)?;
        if bytes.starts_with(&run_file::MAGIC) {
            return Ok(File::Run(run_file::read(&bytes)?.into()));
        }
        let mut decoded = Vec::new();
        let mut decoder =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&bytes[..]);
        decoder.read_to_end(&mut decoded)?;
        let contents = parse(path, &decoded)?.settle(options);
        let cause = contents.left_out.first().map(|cause| format!(": {cause}")).unwrap_or_default();
        ensure!(!contents.entries.is_empty(), "it holds no results{cause}");
        Ok(File::Readings(contents))
    };
    read().with_context(|| path.display().to_string())
}

fn parse(path: &Path, bytes: &[u8]) -> Result<Contents> {
    let start = bytes.trim_ascii_start();
    let is_script = start.starts_with(action::SCRIPT.as_bytes());
    let is_csv = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv"));
    if is_csv || !(is_script || start.starts_with(b"{") || start.starts_with(b"[")) {
        return match criterion::console(&String::from_utf8_lossy(bytes)) {
            Some(contents) => Ok(contents),
            None if is_csv => csv::read(path),
            None => csv::read(path).context(KNOWN),
        };
    }
    let text = str::from_utf8(bytes).context("it is not UTF-8; save it as that")?;
    let text = match text.split_once('=').filter(|_| is_script) {
        Some((_, json)) => json.trim_end().trim_end_matches(';'),
        None => text,
    };
    // Google Benchmark writes these, which JSON does not allow.
    let words = ["NaN", "-NaN", "Infinity", "-Infinity"];
    let text = words
        .iter()
        .fold(text.to_owned(), |text, word| text.replace(&format!("\": {word}"), "\": null"));
    let document: Value = serde_json::from_str(&text).context("it is not valid JSON")?;
    let has = |key: &str| document.get(key).is_some();
    // From the text again, so that a fault is given with its line.
    match () {
        () if document.is_array() => action::custom(&text),
        () if has("entries") => action::history(&text),
        () if has("benchmarks") && has("devices") => nvbench::read(&text),
        () if has("benchmarks") => google::read(&text),
        () if has("median_abs_dev") => criterion::estimates(path, &text),
        () if has("verdicts") => bail!("it is a report; import what `export --format run` prints"),
        () => bencher::read(&text).context(KNOWN),
    }
}

impl Contents {
    /// Results that were all measured at once.
    fn once(started: String, readings: Vec<Reading>) -> Self {
        let occasion = Occasion { started, ..Occasion::default() };
        Self { entries: vec![Imported { occasion, readings }], left_out: Vec::new() }
    }

    /// Fills in the options, converts units, and drops what is no number.
    fn settle(mut self, options: &Options) -> Self {
        for Imported { occasion, readings } in &mut self.entries {
            if occasion.commit.is_none() {
                occasion.commit.clone_from(&options.commit);
            }
            occasion.machine = options.machine.clone().unwrap_or(occasion.machine.clone());
            occasion.machine_id.clone_from(&occasion.machine);
            for reading in readings.iter_mut() {
                if reading.unit.is_empty() {
                    reading.unit = options.unit.clone().unwrap_or_default();
                }
                if options.higher_is_better {
                    reading.direction = Direction::Higher;
                }
                units::convert(reading);
                let is_around = |[low, high]: &[f64; 2]| {
                    (high - low).is_finite() && (*low..=*high).contains(&reading.value)
                };
                reading.interval = reading.interval.filter(is_around);
            }
            let unusable = readings.extract_if(.., |reading| !reading.value.is_finite());
            self.left_out.extend(unusable.map(|it| format!("{:?} has no finite value", it.name)));
        }
        self.entries.retain(|entry| !entry.readings.is_empty());
        self
    }
}

/// One in which less is better, unless its unit turns out to be a rate.
fn reading(name: impl Into<String>, value: Option<f64>, unit: &str) -> Reading {
    let (name, value) = (name.into(), value.unwrap_or(f64::NAN));
    Reading { name, value, interval: None, unit: unit.into(), direction: Direction::Lower }
}
