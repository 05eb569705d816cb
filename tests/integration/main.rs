//! Every integration test, in one binary so that it links once.

mod analysis;
mod made_up;
mod ops;
mod readers;
mod report;
mod shaders;
mod store;
mod suite;
