//! What a worker asks of a peer, in the same lines and with the same replies as it is asked in.
//!
//! The worker keeps the timing loop and the oracle, so a peer only runs calls and reads a clock.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::{Params, Phases, Regime, Side};

#[derive(Debug, Serialize)]
#[serde(tag = "request", rename_all = "snake_case")]
pub enum Request<'a> {
    /// Replies with [`Hello`].
    Hello {
        protocol: u32,
    },
    /// Replies with a [`Plan`].
    Plan(&'a Job),
    /// Each folder has a `.npy` file for each input.
    Load {
        #[serde(flatten)]
        job: &'a Job,
        versions: Vec<PathBuf>,
        per_call: Vec<&'a str>,
    },
    /// Makes one call, and writes a `.npy` file for each output.
    Check {
        regime: Regime,
        version: usize,
        folder: PathBuf,
    },
    /// Sleeps, and then times calls on one version after another. Replies with a [`Sample`].
    Sample {
        regime: Regime,
        version: usize,
        calls: usize,
        idle_ns: Option<u64>,
    },
    /// Replies with the nanoseconds that the device spends on one call, if it can tell.
    Profile {
        version: usize,
    },
    /// Replies once its threads have stopped using the processor.
    Rest,
    Unload,
}

#[derive(Debug, Serialize)]
pub struct Job {
    /// For a custom op, the bench's name.
    pub op: String,
    /// With the op's defaults, and the finite values that it gives to kernels.
    pub params: Params,
    pub threads: usize,
}

#[derive(Debug, Deserialize)]
pub struct Hello {
    pub side: Side,
    /// The library and its version.
    #[serde(default)]
    pub about: String,
}

#[derive(Debug, Deserialize)]
pub struct Plan {
    pub skip: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Sample {
    /// Of one call.
    pub phases_ns: Phases,
    /// Of all its threads, through the sleep and the calls.
    pub cpu_ns: Option<f64>,
}
