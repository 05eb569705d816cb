//! What a suite brings of its own: kernels, ops and peers.

mod custom;
mod kernels;
pub mod peers;
mod schema;
mod starter;
