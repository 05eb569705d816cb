//! Git and builds: which commit to compare with, and how each side becomes a worker.
//!
//! The user's files, index, refs and worktree list are only ever read. A clone that lacks history
//! gains objects, and a data branch is kept under `refs/breakeven`; all else is written under `.breakeven/build`.

mod cache;
mod choose;
mod command;
mod data_branch;
mod git;
mod layout;
mod mainline;
mod obstacle;
mod project;
mod python_path;
mod remote;
mod repository;
mod source;
mod stamp;
mod submodules;
mod workshop;

pub use cache::Built;
pub use data_branch::DataBranch;
pub use layout::Layout;
pub use mainline::Mainline;
pub use obstacle::Obstacle;
pub use project::Project;
pub use python_path::PythonPath;
pub use repository::checkout_state;
pub use source::Source;
pub use stamp::describe_program;
