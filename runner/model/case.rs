//! One point of a bench's grid.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{CustomOp, Kernels, Peers, named_enum, units};

/// The value of one parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Param {
    Flag(bool),
    Int(i64),
    Float(f64),
    Text(String),
}

pub type Params = BTreeMap<String, Param>;

impl Param {
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            Self::Flag(_) | Self::Text(_) => None,
        }
    }
}

macro_rules! param_from {
    ($($source:ty => |$value:ident| $param:expr),+ $(,)?) => {
        $(impl From<$source> for Param {
            fn from($value: $source) -> Self {
                $param
            }
        })+
    };
}
param_from! {
    bool => |value| Self::Flag(value),
    i32 => |value| Self::Int(value.into()),
    i64 => |value| Self::Int(value),
    usize => |value| Self::Int(value as i64),
    f64 => |value| Self::Float(value),
    &str => |value| Self::Text(value.into()),
}

/// Exact, and as a suite would spell it.
impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(value) => value.fmt(f),
            Self::Int(value) => f.pad(&units::exact_count(*value)),
            Self::Float(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
        }
    }
}

/// `dim=128 size=16Ki`.
pub fn describe_params(params: &Params) -> String {
    let pairs = params.iter().map(|(name, value)| format!("{name}={value}"));
    pairs.collect::<Vec<_>>().join(" ")
}

named_enum! {
    /// How inputs reach the GPU.
    #[derive(Default)]
    Upload {
        /// Reused mapped buffers, filled by all threads.
        #[default]
        Mapped = "mapped",
        /// `wgpu::Queue::write_buffer`.
        Queue = "queue",
    }
}

named_enum! {
    /// Where calls find their inputs.
    #[derive(Default)]
    Cache {
        /// Wherever the last call left them.
        #[default]
        Warm = "warm",
        /// In no cache: calls rotate among more copies than one holds.
        Cold = "cold",
    }
}

/// Which columns of a table an input takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Columns {
    Index(usize),
    Name(String),
    /// Half-open, for vectors.
    Range([usize; 2]),
}

/// An input that comes from the user's files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileInput {
    /// What the suite's glob matched, sorted. Their rows are joined in this order.
    pub paths: Vec<PathBuf>,
    pub columns: Option<Columns>,
    /// Whether a table's first row holds names. Left out, the file has to show it.
    pub header: Option<bool>,
}

/// Everything a worker needs to know to run one point of a grid.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Case {
    pub bench: String,
    pub op: String,
    pub params: Params,
    pub seed: u64,
    pub files: BTreeMap<String, FileInput>,
    /// The variants to run; empty means all.
    pub variants: Vec<String>,
    /// The most CPU threads to use; left out, all.
    pub threads: Option<usize>,
    pub upload: Upload,
    pub cache: Cache,
    /// More GPU variants, which the suite declares.
    #[serde(skip_serializing_if = "Kernels::is_empty")]
    pub kernels: Kernels,
    /// Outside programs that run as variants.
    #[serde(skip_serializing_if = "Peers::is_empty")]
    pub peers: Peers,
    /// The op itself, if the suite defines it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom: Option<Box<CustomOp>>,
    /// The pause before each timed call; left out, calls run back to back.
    pub idle_ns: Option<u64>,
    /// See [`least_recall`](Self::least_recall).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recall: Option<f64>,
}

impl Case {
    /// A case of generated inputs, named after its op.
    pub fn new(op: &str) -> Self {
        Self { bench: op.into(), op: op.into(), seed: 1, ..Self::default() }
    }

    pub fn with(mut self, name: &str, value: impl Into<Param>) -> Self {
        self.params.insert(name.into(), value.into());
        self
    }

    /// The recall below which an approximate variant counts in no verdict or comparison.
    pub fn least_recall(&self) -> f64 {
        self.recall.unwrap_or(0.95)
    }

    /// Whether a series is exact, or has enough recall.
    pub fn admits(&self, series: &super::Series) -> bool {
        series.recall().is_none_or(|recall| recall >= self.least_recall())
    }

    /// The parameter that every registered op has: how many threads call it at once.
    pub const CALLERS: &str = "callers";

    pub fn callers(&self) -> usize {
        self.params.get(Self::CALLERS).and_then(Param::as_number).map_or(1, |it| it as usize)
    }

    /// Whether `variants` lets this one run. A declared kernel's name stands for all its settings,
    /// such as `mine[TILE=64]`.
    pub fn runs_variant(&self, name: &str) -> bool {
        self.variants.is_empty() || self.variants.iter().any(|chosen| chosen == family(name))
    }

    /// Whether this variant's code comes from the suite, and not from the worker.
    pub fn declares(&self, variant: &str) -> bool {
        self.kernels.contains_key(family(variant)) || self.peers.contains_key(variant)
    }

    /// The chosen kernels and peers that are the user's own.
    pub fn own_code(&self) -> impl Iterator<Item = &String> {
        let peers = self.peers.iter().filter(|(_, peer)| !peer.is_embedded());
        self.kernels.keys().chain(peers.map(|(name, _)| name)).filter(|it| self.runs_variant(it))
    }

    pub fn declares_code(&self) -> bool {
        !(self.kernels.is_empty() && self.peers.is_empty())
    }

    /// This case, with the code that another commit's benches declare for it.
    pub fn with_code_from(&self, benches: &[super::Bench]) -> Self {
        let mut templates = benches.iter().map(|bench| &bench.template);
        let own = templates.find(|own| own.bench == self.bench && own.op == self.op);
        let own = own.cloned().unwrap_or_default();
        Self { kernels: own.kernels, peers: own.peers, ..self.clone() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.params.contains_key(name)
    }

    pub fn count(&self, name: &str) -> Result<usize> {
        self.typed(name, "a count", |param| match *param {
            Param::Int(value) => value.try_into().ok(),
            _ => None,
        })
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        self.typed(name, "a number", Param::as_number)
    }

    pub fn text(&self, name: &str) -> Result<&str> {
        self.typed(name, "text", |param| match param {
            Param::Text(value) => Some(value.as_str()),
            _ => None,
        })
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        self.typed(name, "true or false", |param| match *param {
            Param::Flag(value) => Some(value),
            _ => None,
        })
    }

    fn typed<'a, T>(
        &'a self,
        name: &str,
        expected: &str,
        convert: impl FnOnce(&'a Param) -> Option<T>,
    ) -> Result<T> {
        let param = self.params.get(name).with_context(|| format!("`{name}` is not set"))?;
        convert(param).with_context(|| format!("`{name}` must be {expected}, not {param}"))
    }
}

/// `mine`, for `mine[TILE=64]`.
pub fn family(variant: &str) -> &str {
    variant.split_once('[').map_or(variant, |(family, _)| family)
}

/// `sum size=16Ki`.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(format!("{} {}", self.bench, describe_params(&self.params)).trim_end())
    }
}
