//! Every integration test, in one binary so that it links once.

mod analysis;
mod baseline;
mod cli;
mod comparing;
mod declared;
mod export;
mod faults;
mod history;
mod layers;
mod made_up;
mod manual;
mod ops;
mod outside;
mod project;
mod protocol;
mod readers;
mod report;
mod report_comparison;
mod scorer;
mod shaders;
mod store;
mod suite;
mod surroundings;
mod workloads;
