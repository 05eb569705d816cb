//! What an op and its variants are, and the driver that turns a variant into regimes and phases.

mod compare;
mod contract;
mod cpu;
mod definition;
mod driver;
#[cfg(feature = "gpu")]
mod gpu;
#[cfg(feature = "gpu")]
mod gpu_driver;
mod registry;
mod split;

pub use compare::{compare, compare_words, vet_reference};
pub use contract::{Contract, Outcome, ResultArray};
pub use cpu::{CpuCx, CpuVariant};
pub use definition::{Needs, Op, Skip, Source};
pub use driver::{Caller, Devices, Inputs, Prepared};
#[cfg(feature = "gpu")]
pub use gpu::{BufferName, GpuCx, GpuVariant};
pub use registry::{Operator, Registry, Variant};
pub use split::Join;
