//! What an op offers to a kernel that a suite declares, and how the kernel's `result` becomes the
//! op's output.

use anyhow::Result;

use crate::data::{Data, Dtype};
use crate::model::{Case, Cost};

/// Gives the contract for a case that has its defaults.
pub type ContractOf = dyn Fn(&Case, &Cost) -> Result<Contract> + Send + Sync;

pub struct Contract {
    /// Each input's name and its length in 32-bit words.
    pub inputs: Vec<(String, usize)>,
    /// Numbers for `params` and formulas, beside the case's parameters.
    pub values: Vec<(&'static str, f64)>,
    pub result: Outcome,
}

/// What a kernel leaves behind.
#[derive(Clone)]
pub enum Outcome {
    /// Buffers that are the op's outputs as they stand.
    Arrays(Vec<ResultArray>),
    /// `result` has a zeroed slot of `words` for each workgroup, and `fold` makes the output.
    Slots { words: usize, fold: fn(&[u32], &mut Data) },
    /// `result` has room for `most` items of `words`. The zeroed `count` says how many it holds.
    Counted { output: &'static str, dtype: Dtype, words: usize, most: usize },
}

impl Outcome {
    /// `result` is the one output as it stands, and is not zeroed.
    pub fn array(output: &str, dtype: Dtype, words: usize) -> Self {
        let (buffer, output) = ("result".into(), output.into());
        Self::Arrays(vec![ResultArray { buffer, output, dtype, words, zeroed: false }])
    }
}

#[derive(Clone)]
pub struct ResultArray {
    /// The name that a kernel binds.
    pub buffer: String,
    /// The name that the op's `check` reads.
    pub output: String,
    pub dtype: Dtype,
    pub words: usize,
    pub zeroed: bool,
}

impl Contract {
    pub fn new(inputs: &[(&str, usize)], result: Outcome) -> Self {
        let inputs = inputs.iter().map(|&(name, words)| (name.into(), words)).collect();
        Self { inputs, values: Vec::new(), result }
    }

    pub fn value(mut self, name: &'static str, value: f64) -> Self {
        self.values.push((name, value));
        self
    }
}
