//! Plain serde types that every layer shares.

mod acceptance;
mod bench;
mod case;
mod catalog;
mod clock;
mod comparison;
mod declared;
#[cfg(feature = "cli")]
mod digest;
mod geometry;
mod machine;
mod run;
mod series;
mod trend;
pub mod units;
mod verdict;

pub use acceptance::{Acceptance, Accepted, AcceptedSeries};
pub use bench::{Bench, Sweep};
pub use case::{Cache, Case, Columns, FileInput, Param, Params, Upload, describe_params, family};
pub use catalog::{
    BindingInfo, Catalog, Cost, InputInfo, InputKind, OpInfo, ParamInfo, ParamKind, VariantInfo,
};
pub use clock::Clock;
pub use comparison::{Change, Comparison, SeriesChange};
pub use declared::{
    BufferRole, CustomBuffer, CustomOp, DeclaredKernel, Formula, Kernels, Pass, Peer, Peers,
    Reference, Scratch, Tolerance,
};
#[cfg(feature = "cli")]
pub(crate) use digest::hex_digest;
pub use geometry::Geometry;
pub use machine::{Adapter, AdapterClass, Ceilings, Cpu, Environment, Limits, Machine};
pub use run::{CaseResult, Commit, Facts, Run, RunInfo, Shard};
pub use series::{Block, Checked, Phases, Regime, Series, SeriesId, Side, Status, Summary};
pub use trend::{
    Direction, History, Imported, KeptSteps, Measured, Occasion, Point, Reading, Rules, Step,
    Trend, VerdictPoint,
};
pub use verdict::{Crossover, Duel, Outcome, Span, Verdict, VerdictKind};

/// Defines an enum whose cases have one spelling in suites, JSON, SQL and on screen.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$case_meta:meta])* $case:ident = $text:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$case_meta])* #[serde(rename = $text)] $case),+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$case => $text),+
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|case| case.name() == name)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}
pub(crate) use named_enum;
