//! The reasons for which two sides cannot be compared.

use std::fmt;
use std::path::PathBuf;

/// Found in an error by `downcast_ref`.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    BadRevision(String),
    BadRange(String),
    UnknownDefaultBranch,
    /// With the reason, such as a first commit.
    NothingToCompare(&'static str),
    /// The clone lacks something that could not be fetched. `command` fetches it.
    MissingHistory {
        cause: String,
        command: String,
    },
    /// That side has no `build` and `worker`: it may predate breakeven.
    NoRecipe {
        side: String,
    },
    /// `cause` ends with the last lines of `log`.
    BuildFailed {
        side: String,
        cause: String,
        log: PathBuf,
    },
}

impl Obstacle {
    /// Whether the command line is at fault (exit 2), and not the repository (exit 3).
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::BadRevision(_) | Self::BadRange(_) | Self::UnknownDefaultBranch)
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadRevision(revision) => write!(
                f,
                "`{revision}` names no commit here; check its spelling, or run `git fetch`"
            ),
            Self::BadRange(range) => {
                write!(
                    f,
                    "`{range}` is no range: the first commit must be an ancestor of the second"
                )
            }
            Self::UnknownDefaultBranch => f.write_str(
                "cannot tell which branch is the default; name the baseline with --baseline REV",
            ),
            Self::NothingToCompare(reason) => write!(f, "nothing to compare: {reason}"),
            Self::MissingHistory { cause, command } => write!(
                f,
                "this clone lacks history that the comparison needs. Fetch it with\n\n    \
                 {command}\n\n{cause}"
            ),
            Self::NoRecipe { side } => write!(
                f,
                "nothing to compare: {side} has no breakeven.toml with `build` and `worker`; \
                 choose a later --baseline, or give a ready --baseline-bin"
            ),
            Self::BuildFailed { side, cause, log } => write!(
                f,
                "{side} does not build: {cause}\n\nThe whole log is {}. A build sees no ignored \
                 files, and only the submodules that have been initialized.",
                log.display()
            ),
        }
    }
}

impl std::error::Error for Obstacle {}
