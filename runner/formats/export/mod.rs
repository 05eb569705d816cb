//! A run in the formats that spreadsheets, CI servers, benchmark trackers and the scorer read.

mod entries;
mod junit;
mod policy;
mod table;
mod trackers;

pub use junit::junit;
pub use policy::policy;
pub use table::csv;
pub use trackers::{bencher, github_action_benchmark};
