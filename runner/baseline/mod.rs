//! Git and builds: which commit to compare with, and how each side becomes a worker.
//!
//! The user's files, index, refs and worktree list are only ever read. A clone that lacks history
//! gains objects; all else is written under `.breakeven/build`.

mod cache;
mod choose;
mod command;
mod git;
mod layout;
mod obstacle;
mod project;
mod remote;
mod repository;
mod source;
mod stamp;
mod submodules;
mod workshop;

pub use cache::Built;
pub use layout::Layout;
pub use obstacle::Obstacle;
pub use project::Project;
pub use repository::checkout_state;
pub use source::Source;
pub use stamp::describe_program;
