//! Finds the size from which a GPU pays for a database operator, and says why.

pub mod data;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod kernels;
pub mod model;
pub mod op;
pub mod ops;

#[cfg(feature = "cli")]
pub mod analysis;
#[cfg(feature = "cli")]
pub mod machine;
#[cfg(feature = "cli")]
pub mod report;
#[cfg(feature = "cli")]
pub mod store;
#[cfg(feature = "cli")]
pub mod suite;
