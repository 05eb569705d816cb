//! Every integration test, in one binary so that it links once.

mod analysis;
mod readers;
mod report;
mod store;
mod suite;
