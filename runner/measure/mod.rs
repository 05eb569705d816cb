//! The conductor. It measures nothing and knows no op: it starts workers and decides whose turn it is.

mod case;
mod crew;
mod forecast;
pub mod interrupt;
pub mod paired;
mod planning;
mod process;
mod schedule;
mod watch;

pub use crew::Crew;
pub use forecast::Forecast;
pub use interrupt::{Interrupted, catch_interrupts};
pub use planning::{PlannedCase, plan_benches};
pub use process::Launch;
pub use schedule::{Progress, Schedule};
pub use watch::Watch;
