//! Every integration test, in one binary so that it links once.

mod analysis;
mod ops;
mod readers;
mod report;
mod shaders;
mod store;
mod suite;
