//! Kernels, peers and ops that a suite declares. Kernels carry their shaders' text, so that a worker needs
//! no file and each side of a comparison can be given its own.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Arithmetic on a case's parameters and a kernel's constants: `ceil(size / TILE)`.
pub type Formula = String;

pub type Kernels = BTreeMap<String, DeclaredKernel>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeclaredKernel {
    pub passes: Vec<Pass>,
    /// The values of `override` constants. Each combination is a variant.
    pub constants: BTreeMap<String, Vec<Formula>>,
    pub scratch: BTreeMap<String, Scratch>,
    /// The suite has turned wgpu's runtime checks off.
    pub unchecked: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pass {
    /// The shader's path, for messages.
    pub path: String,
    pub wgsl: String,
    pub entry: String,
    /// Along x, and then y and z if they are given.
    pub workgroups: Vec<Formula>,
    /// The buffer of each variable that is not named after its buffer.
    pub bind: BTreeMap<String, String>,
    /// The fields of `params` that are not named after a parameter or a constant.
    pub params: BTreeMap<String, Formula>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scratch {
    /// In 32-bit words.
    pub length: Formula,
    pub zeroed: bool,
}

pub type Peers = BTreeMap<String, Peer>;

/// An outside program that runs an op.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Peer {
    pub command: Vec<String>,
    /// Its suite's folder, where it runs.
    pub folder: PathBuf,
}

impl Peer {
    /// What the Python modules of the peers that come with breakeven start with.
    pub const EMBEDDED: &str = "breakeven.embedded.";

    pub fn is_embedded(&self) -> bool {
        self.command.last().is_some_and(|word| word.starts_with(Self::EMBEDDED))
    }
}

/// An op that the suite defines: its buffers, and what the right answer is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CustomOp {
    /// In the order written.
    pub buffers: Vec<CustomBuffer>,
    pub reference: Reference,
    pub tolerance: Tolerance,
    pub flops: Option<Formula>,
}

impl CustomOp {
    /// What a bench's `op` is, if it defines one.
    pub const NAME: &str = "custom";

    /// Whether another seed would give other inputs.
    pub fn varies(&self) -> bool {
        self.buffers.iter().any(|buffer| matches!(buffer.role, BufferRole::Random { .. }))
    }

    pub fn has_files(&self) -> bool {
        self.buffers.iter().any(|buffer| matches!(buffer.role, BufferRole::File(_)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CustomBuffer {
    pub name: String,
    /// `f32`, `i32` or `u32`.
    pub dtype: String,
    /// In elements. Only a file's may be left out.
    pub length: Option<Formula>,
    pub per_call: bool,
    pub role: BufferRole,
}

impl CustomBuffer {
    pub fn is_output(&self) -> bool {
        matches!(self.role, BufferRole::Output { .. })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BufferRole {
    /// An input drawn uniformly from a half-open range.
    Random {
        range: [Formula; 2],
    },
    /// An input from a `.npy` file.
    File(PathBuf),
    Output {
        zeroed: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reference {
    Kernel(DeclaredKernel),
    /// A `.npy` file that holds the one output.
    File(PathBuf),
}

/// A float may be off by `absolute + relative * |expected|`. Integers must be exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}
