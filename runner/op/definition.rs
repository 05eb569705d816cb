//! An operator: its parameters, its inputs, its cost and its oracle.

use std::path::Path;

use anyhow::Result;

use crate::data::{Data, Files};
use crate::model::{Case, Checked, Cost, Facts, Limits, OpInfo, Regime, Side, Tolerance, units};

pub trait Op: Send + Sync + 'static {
    fn info(&self) -> OpInfo;

    /// Sets the parameters that files decide, and refuses those that contradict them or each
    /// other. Only here does the case lack its defaults. Row counts are already set.
    fn resolve(&self, _case: &mut Case, _files: &Files) -> Result<()> {
        Ok(())
    }

    /// Allocates nothing. An error here, or in `resolve`, stops the run before it measures.
    fn plan(&self, case: &Case, files: &Files) -> Result<Cost>;

    /// The inputs: from files where the suite names them, else from the case's seed.
    fn generate(&self, case: &Case, source: &Source) -> Result<Data>;

    /// Other per-call inputs for the same stored ones, where the cost has `picked_bytes`.
    fn generate_call(&self, case: &Case, source: &Source) -> Result<Data> {
        self.generate(case, source)
    }

    /// Whatever `check` needs to know, by a method that is plainly right.
    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data>;

    /// How far the default `check` lets a float be from the reference: by default, not at all.
    fn tolerance(&self) -> Tolerance {
        Tolerance::default()
    }

    /// By default, compares each array of the reference with the output of its name. An op's own
    /// judges validity: order, ties and recall are its to allow. It runs dozens of times a case,
    /// so it should take about one pass over the output.
    fn check(&self, _case: &Case, _inputs: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        super::compare(reference, got, self.tolerance())
    }

    /// What the inputs turned out to hold, for the report.
    fn facts(&self, _case: &Case, _inputs: &Data, _reference: &Data) -> Result<Facts> {
        Ok(Facts::new())
    }

    /// Other inputs of the same size, with their reference, that are checked and never timed.
    /// They show faults that a tolerance would hide in the real ones.
    fn exact_inputs(&self, _case: &Case) -> Result<Option<(Data, Data)>> {
        Ok(None)
    }
}

/// What inputs are made from.
pub struct Source<'a> {
    /// Already sampled down to the case's row counts.
    pub files: &'a Files,
    /// A folder for inputs that are files. It is removed after the case.
    pub scratch: &'a Path,
}

/// What a variant needs to run a case.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Needs {
    /// Host and device memory, beyond the inputs and one host copy of the result.
    pub memory_bytes: u64,
    /// A CPU variant's `prepare` has work to do. It is called, and timed, only then.
    pub prepares: bool,
    /// A call changes its data, so `reset` runs before each one, off the clock.
    pub mutates: bool,
}

impl Needs {
    pub fn memory(bytes: usize) -> Self {
        Self { memory_bytes: bytes as u64, ..Self::default() }
    }

    /// The regimes in which a variant with these needs is measured.
    pub fn regimes(&self, side: Side, cost: &Cost) -> &'static [Regime] {
        match side {
            Side::Cpu if self.prepares => &[Regime::Host, Regime::HostUnprepared],
            Side::Cpu => &[Regime::Host],
            Side::Gpu if cost.file_bytes > 0 => &[Regime::Transfer],
            Side::Gpu if cost.result_grows => &Regime::GPU,
            Side::Gpu | Side::Hybrid => &[Regime::Transfer, Regime::Resident],
        }
    }
}

/// Why a variant does not run a case.
#[derive(Clone, Debug, PartialEq)]
pub enum Skip {
    /// It is for other settings of the op, and is not listed.
    Irrelevant,
    /// It cannot, and the report says why.
    Because(String),
}

impl Skip {
    /// Skips a case in which `what` cannot be split, and does not fit one binding.
    pub fn unless_binds(what: &str, bytes: usize, limits: &Limits) -> Result<(), Self> {
        if bytes as u64 <= limits.binding_bytes {
            return Ok(());
        }
        let (bytes, limit) = (units::bytes(bytes as u64), units::bytes(limits.binding_bytes));
        Err(Self::Because(format!("{what} would take {bytes}; the largest binding is {limit}")))
    }

    pub fn unless(can: bool, reason: &str) -> Result<(), Self> {
        if can { Ok(()) } else { Err(Self::Because(reason.into())) }
    }

    pub fn unless_subgroups(limits: &Limits) -> Result<(), Self> {
        Self::unless(limits.subgroups.is_some(), "the adapter has no subgroups")
    }
}

impl From<anyhow::Error> for Skip {
    fn from(error: anyhow::Error) -> Self {
        Self::Because(format!("{error:#}"))
    }
}
