//! What writing an op or a variant takes, for `use breakeven::prelude::*`.

pub use anyhow::{Result, bail, ensure};
pub use bytemuck::{cast_slice, cast_slice_mut};
pub use rayon::prelude::*;

pub use crate::data::{Array, Data, Dtype, Files, generate};
#[cfg(feature = "gpu")]
pub use crate::gpu::Kernel;
pub use crate::model::{Case, Checked, Cost, OpInfo, Tolerance};
pub use crate::op::{CpuCx, CpuVariant, Needs, Op, Registry, Skip, Source};
#[cfg(feature = "gpu")]
pub use crate::op::{GpuCx, GpuVariant};
