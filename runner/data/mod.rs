//! Typed arrays, their generators, and the readers of users' files.

mod array;
mod cache;
pub mod decimal;
mod file_data;
pub mod generate;
mod half;
mod prefetch;
#[cfg(feature = "cli")]
pub mod read;
mod value;

pub use array::{Array, Dtype, Element};
pub use cache::cache_folder;
pub use file_data::{FileData, Files};
pub use half::Half;
pub use prefetch::prefetch;
pub use value::{Data, Value};
