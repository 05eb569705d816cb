//! What a worker says about its ops, so that nothing above it has to name one.

use serde::{Deserialize, Serialize};

use super::{Param, Side, named_enum};

pub type Catalog = Vec<OpInfo>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OpInfo {
    pub name: String,
    pub about: String,
    pub params: Vec<ParamInfo>,
    pub inputs: Vec<InputInfo>,
    /// Filled in by the registry.
    pub variants: Vec<VariantInfo>,
    /// What a declared kernel binds. Empty if the op takes none.
    pub bindings: Vec<BindingInfo>,
}

impl OpInfo {
    /// An op with a `size` parameter, which `size_counts` explains.
    pub fn new(name: &str, about: &str, size_counts: &str) -> Self {
        let info = Self { name: name.into(), about: about.into(), ..Self::default() };
        info.optional("size", ParamKind::Count { min: 0 }, size_counts)
    }

    /// Adds a parameter that has a default.
    pub fn param(
        self,
        name: &str,
        kind: ParamKind,
        default: impl Into<Param>,
        about: &str,
    ) -> Self {
        self.with_param(name, kind, Some(default.into()), about)
    }

    /// Adds a parameter that is absent unless a suite or a file gives it.
    pub fn optional(self, name: &str, kind: ParamKind, about: &str) -> Self {
        self.with_param(name, kind, None, about)
    }

    fn with_param(
        mut self,
        name: &str,
        kind: ParamKind,
        default: Option<Param>,
        about: &str,
    ) -> Self {
        self.params.push(ParamInfo { name: name.into(), about: about.into(), kind, default });
        self
    }

    pub fn input(mut self, input: InputInfo) -> Self {
        self.inputs.push(input);
        self
    }

    /// The input that a suite's `inputs.NAME` is for.
    pub fn input_named(&self, name: &str) -> Option<&InputInfo> {
        self.inputs.iter().find(|input| input.name == name || input.name == InputInfo::ANY)
    }

    pub fn is_per_call(&self, name: &str) -> bool {
        self.inputs.iter().any(|input| input.per_call && input.name == name)
    }

    /// Each is a name, its WGSL types and what it holds.
    pub fn with_bindings(mut self, bindings: &[[&str; 3]]) -> Self {
        self.bindings.extend(bindings.iter().map(|binding| {
            let [name, wgsl, about] = binding.map(String::from);
            BindingInfo { name, wgsl, about }
        }));
        self
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BindingInfo {
    pub name: String,
    pub wgsl: String,
    pub about: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParamInfo {
    pub name: String,
    pub about: String,
    pub kind: ParamKind,
    pub default: Option<Param>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ParamKind {
    /// A whole number, held as `Param::Int`.
    Count {
        min: u64,
    },
    /// From 0 to 1, held as `Param::Float`.
    Fraction,
    /// Any finite number from `min` up, held as written: `Param::Int` or `Param::Float`.
    Number {
        min: Option<f64>,
    },
    Choice(Vec<String>),
    Flag,
    Text,
}

impl ParamKind {
    pub fn choice(names: &[&str]) -> Self {
        Self::Choice(names.iter().map(|&name| name.into()).collect())
    }
}

named_enum! {
    /// How a file is read for an input.
    InputKind {
        /// One column of numbers.
        Numbers = "numbers",
        /// One column of whole numbers or text. A case's key inputs share one dictionary.
        Keys = "keys",
        /// A matrix of `f32`, a vector to a row.
        Vectors = "vectors",
        /// The edges of a graph.
        Edges = "edges",
        /// A sparse matrix, with its values.
        Matrix = "matrix",
        /// Documents of words.
        Text = "text",
        /// Not read at all: the op gets the path.
        Path = "path",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputInfo {
    pub name: String,
    pub about: String,
    pub kind: InputKind,
    /// Goes to the device on every call, where a stored input stays there.
    pub per_call: bool,
    /// The parameter that counts its rows. A file supplies it, or is sampled down to it.
    pub rows: Option<String>,
}

impl InputInfo {
    /// The name of an input that stands for any number of them, which a suite names.
    pub const ANY: &str = "*";

    pub fn stored(name: &str, kind: InputKind, about: &str) -> Self {
        Self { name: name.into(), about: about.into(), kind, per_call: false, rows: None }
    }

    pub fn per_call(name: &str, kind: InputKind, about: &str) -> Self {
        Self { per_call: true, ..Self::stored(name, kind, about) }
    }

    pub fn rows(self, param: &str) -> Self {
        Self { rows: Some(param.into()), ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VariantInfo {
    pub name: String,
    pub about: String,
    pub side: Side,
    /// It wins nowhere, and runs only where a bench names it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_request: bool,
}

/// The least work that one call of a case takes, whatever the variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cost {
    pub stored_bytes: u64,
    /// Where a call reads only the stored rows that its per-call inputs pick: their bytes. Calls
    /// then rotate among many picks from the same stored inputs.
    pub picked_bytes: Option<u64>,
    /// Though a call picks rows, `transfer` ships and prepares them all.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ships_all: bool,
    pub per_call_bytes: u64,
    /// Expected, where it depends on the data.
    pub result_bytes: u64,
    /// Arithmetic operations; a fused multiply-add is two.
    pub flops: f64,
    /// The result grows with the input, so `chained` is measured.
    pub result_grows: bool,
    /// Memory is read or written at scattered addresses, so streaming bandwidth is out of reach.
    pub scattered: bool,
    /// What a call streams from files. No ceiling is measured for that, and nothing can be resident.
    #[serde(skip_serializing_if = "is_zero")]
    pub file_bytes: u64,
}

fn is_zero(bytes: &u64) -> bool {
    *bytes == 0
}

impl Cost {
    /// An op that reads its stored input once, and writes a result in proportion to it.
    pub fn of_map(input_bytes: usize, result_bytes: usize, flops: usize) -> Self {
        Self {
            stored_bytes: input_bytes as u64,
            result_bytes: result_bytes as u64,
            flops: flops as f64,
            result_grows: true,
            ..Self::default()
        }
    }

    pub fn input_bytes(&self) -> u64 {
        self.stored_bytes + self.per_call_bytes
    }

    /// What a call reads of its inputs.
    pub fn read_bytes(&self) -> u64 {
        self.picked_bytes.unwrap_or(self.stored_bytes).min(self.stored_bytes) + self.per_call_bytes
    }

    /// What crosses the bus in `transfer`.
    pub fn shipped_bytes(&self) -> u64 {
        if self.ships_all { self.input_bytes() } else { self.read_bytes() }
    }

    /// The memory that so many versions of the inputs take.
    pub fn held_bytes(&self, versions: usize) -> u64 {
        let copies = if self.picked_bytes.is_some() { 1 } else { versions as u64 };
        let stored = self.stored_bytes.saturating_mul(copies);
        stored.saturating_add(self.per_call_bytes.saturating_mul(versions as u64))
    }

    /// Each input read once, and the result written once.
    pub fn bytes(&self) -> u64 {
        self.read_bytes() + self.result_bytes
    }
}
