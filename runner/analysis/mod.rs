//! Statistics and verdicts. Nothing here touches a device, a database or a clock.

mod caveats;
mod contest;
mod crossing;
mod curve;
mod doubt;
mod estimate;
mod finding;
mod flips;
mod paired;
mod reason;
mod refine;
mod roofline;
mod shifts;
mod summary;
mod survey;
pub mod trend;
mod verdict;

pub use caveats::virtual_adapter;
pub use contest::{duel, opponent_regime, opponents};
pub use doubt::in_doubt;
pub use estimate::median;
pub use paired::{Conclusion, Round, Subject, Trial};
pub use refine::next_points;
pub use roofline::{Ceiling, Roofline, roofline};
pub use shifts::{Shift, shifts};
pub(crate) use summary::thin;
pub use summary::{process_log, summarize};
pub use survey::{position, sweep_cases, sweep_duels};
pub use verdict::verdicts;
