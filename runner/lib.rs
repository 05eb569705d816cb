//! Finds the size from which a GPU pays for a database operator, and says why.
//!
//! An operator implements [`op::Op`], and its variants [`op::CpuVariant`] or `op::GpuVariant`.
//! [`ops::builtin`] holds those that ship here, and `main!` gives a bench target those, its
//! own, and the whole command line. [`scorer`] lets an engine act on what was measured.

#[cfg(feature = "gpu")]
pub use wgpu;

pub mod data;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod kernels;
pub mod model;
pub mod op;
pub mod ops;
pub mod prelude;
mod processor;
pub mod scorer;

#[cfg(feature = "cli")]
pub mod analysis;
#[cfg(feature = "cli")]
pub mod baseline;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "cli")]
mod declared;
#[cfg(feature = "cli")]
pub mod formats;
#[cfg(feature = "cli")]
pub mod history;
#[cfg(feature = "cli")]
mod machine;
#[cfg(feature = "cli")]
mod measure;
#[cfg(feature = "cli")]
pub mod protocol;
#[cfg(feature = "cli")]
pub mod report;
#[cfg(feature = "cli")]
pub mod store;
#[cfg(feature = "cli")]
pub mod suite;
#[cfg(feature = "cli")]
mod worker;
