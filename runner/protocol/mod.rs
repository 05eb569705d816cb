//! What the conductor and a worker say to each other: one JSON object a line, a reply to each
//! request. Old binaries serve as workers, so fields and requests are only ever added.

pub mod peer;
mod process;

use std::collections::BTreeMap;
use std::io::{BufRead, Read, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

pub use self::process::{Crash, Process, Refusal};
use crate::model::{Case, Cost, Facts, Params, SeriesId};

pub const VERSION: u32 = 1;

/// Calls of this length hide what the previous turn left in caches and clocks, and cost too much
/// to throw away.
pub const LONG_CALL_NS: f64 = 30e6;

const LONGEST_LINE: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "snake_case")]
pub enum Request {
    /// Opens the adapter. Replies with [`Hello`].
    Hello {
        protocol: u32,
        adapter: Option<String>,
        /// The worker removes this folder if the conductor dies.
        scratch: PathBuf,
    },
    /// Replies with a [`Catalog`](crate::model::Catalog).
    Describe,
    /// Replies with a [`Machine`](crate::model::Machine) that has no ceilings.
    Fingerprint,
    /// Replies with [`Ceilings`](crate::model::Ceilings).
    Ceilings,
    /// Reads the case's files and allocates nothing else. Replies with a [`Plan`].
    Plan {
        case: Case,
    },
    /// Writes the case's inputs and references. Replies with [`Materialized`].
    Materialize {
        case: Case,
        folder: PathBuf,
    },
    /// Takes the inputs in these folders, in place of any that it had. The case has its defaults.
    Load {
        case: Case,
        cost: Cost,
        versions: Vec<PathBuf>,
        /// The GPU's ceiling, if its clocks are to be raised to that before each of its turns.
        gpu_flops: Option<f64>,
    },
    /// Runs a series on poisoned memory. Replies with [`Checked`](crate::model::Checked).
    Check {
        series: SeriesId,
        /// Only the first version of the inputs need be judged.
        #[serde(default)]
        brief: bool,
    },
    /// Gives a series a turn. Replies with a [`Block`](crate::model::Block).
    Sample {
        series: SeriesId,
        /// About a millisecond will do, since another worker's turn is to be matched with it.
        #[serde(default)]
        brief: bool,
    },
    /// Replies with a [`Profile`].
    Profile {
        series: SeriesId,
    },
    Unload,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Ok(serde_json::Value),
    Error(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub protocol: u32,
    /// Names the sources and flags of a worker that a comparison built.
    #[serde(default)]
    pub stamp: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The suite's parameters, with those that files decide.
    pub params: Params,
    /// Those, with the op's defaults.
    pub complete_params: Params,
    pub cost: Cost,
    /// How many differently seeded inputs calls rotate among.
    pub versions: usize,
    /// With all the series that are not skipped loaded at once.
    pub memory_bytes: u64,
    pub series: Vec<PlannedSeries>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedSeries {
    pub id: SeriesId,
    pub skip: Option<String>,
}

/// Each folder has `inputs/` and `reference/`, with a `.npy` file for each array.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Materialized {
    pub versions: Vec<PathBuf>,
    /// Inputs that are checked and never timed.
    pub exact: Option<PathBuf>,
    pub facts: Facts,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub kernel_ns: Option<f64>,
    pub compile_ns: Option<f64>,
    pub settings: BTreeMap<String, String>,
    /// They join those of the checks.
    #[serde(default)]
    pub metrics: BTreeMap<String, f64>,
}

pub fn write_line(writer: &mut impl Write, message: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(writer.write_all(&line)?)
}

/// The next line, or nothing once the other side has gone.
pub fn read_line(reader: &mut impl BufRead) -> Result<Option<String>> {
    let mut line = Vec::new();
    let length = reader.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    ensure!((length as u64) < LONGEST_LINE, "a line is longer than {LONGEST_LINE} bytes");
    Ok((length > 0).then(|| String::from_utf8_lossy(&line).trim_end().into()))
}
