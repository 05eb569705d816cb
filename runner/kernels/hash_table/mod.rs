//! Tables from a key to the rows that have it.

pub mod cpu;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod partition;
