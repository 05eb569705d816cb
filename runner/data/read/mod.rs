//! Readers of users' files.

pub mod npy;
mod sample;

pub use sample::sample;
