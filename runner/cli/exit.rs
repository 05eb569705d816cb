//! Exit codes, which scripts depend on.

use std::process::ExitCode;

use crate::baseline::Obstacle;
use crate::measure::{Crew, Interrupted};

pub const HELP: &str = "Exit codes:
  0    Done. A no-go is a result, not a failure
  1    A regression is confirmed
  2    A bad command, suite or input file. Nothing was measured
  3    A wrong answer, hang, crash or failed build; nothing to compare; or no GPU under --require-gpu
  4    With --strict: a verdict or a comparison is inconclusive
  130  Interrupted. What had finished is stored and reported";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done = 0,
    Regressed = 1,
    BadInput = 2,
    Failed = 3,
    Inconclusive = 4,
}

/// An error, with the code that it exits with.
pub struct Failure(Exit, anyhow::Error);

pub type Outcome<T = Exit> = Result<T, Failure>;

/// A worker refuses only what it was given, so its refusal is the user's to fix.
impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        let users =
            Crew::refused(&error) || error.downcast_ref().is_some_and(Obstacle::is_bad_input);
        Self(if users { Exit::BadInput } else { Exit::Failed }, error)
    }
}

pub fn bad_input(error: anyhow::Error) -> Failure {
    Failure(Exit::BadInput, error)
}

pub fn failed(error: anyhow::Error) -> Failure {
    Failure(Exit::Failed, error)
}

pub fn code(outcome: Outcome) -> ExitCode {
    match outcome {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(Failure(_, error)) if error.is::<Interrupted>() => {
            super::note("Interrupted.");
            ExitCode::from(Interrupted::EXIT_CODE)
        }
        Err(Failure(exit, error)) => {
            let message = format!("{error:#}");
            // A suite's faults come with their own headings.
            super::note(&format!("error: {}", message.strip_prefix("error: ").unwrap_or(&message)));
            ExitCode::from(exit as u8)
        }
    }
}
