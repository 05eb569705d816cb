//! A run in the formats that spreadsheets, CI servers and benchmark trackers read.

mod entries;
mod junit;
mod table;
mod trackers;

pub use junit::junit;
pub use table::csv;
pub use trackers::{bencher, github_action_benchmark};
