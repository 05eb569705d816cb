//! A thin layer over wgpu: adapters, kernels, buffers, and a stream of work that proves it ran.

mod adapter;
mod buffer;
mod device;
mod download;
mod kernel;
mod mailbox;
mod pipeline;
mod program;
pub mod reflect;
pub mod shader;
mod stream;
mod timestamps;
mod upload;

pub use adapter::adapters;
pub use buffer::{BufferPool, DeviceArray, Part, Slice};
pub use device::{Gpu, GpuOptions};
pub use kernel::{Grid, Kernel, LARGE_THREADS, MAX_GROUPS, THREADS, striding_groups};
pub use program::Program;
pub use stream::{Bindings, Recorder, Stream};
