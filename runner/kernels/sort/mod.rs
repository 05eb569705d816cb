//! Stable sorts of 32-bit keys, with or without a payload.

pub mod cpu;
#[cfg(feature = "gpu")]
pub mod gpu;
