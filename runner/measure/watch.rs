//! Looks at the machine now and then, and keeps a run's warnings up to date.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::machine::Conditions;
use crate::model::Run;
use crate::store::Store;

/// A look takes a fifth of a second.
const PERIOD: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Watch {
    looks: Vec<Conditions>,
    last: Option<Instant>,
    /// The run's warnings that came from these looks.
    warnings: Vec<String>,
}

impl Watch {
    /// For when no worker is busy. It does nothing if the last look is recent.
    pub fn look(&mut self, run: &mut Run, store: &mut Store) -> Result<()> {
        if self.last.is_some_and(|last| last.elapsed() < PERIOD) {
            return Ok(());
        }
        self.looks.push(Conditions::now()?);
        self.last = Some(Instant::now());
        let warnings = Conditions::warnings(&self.looks, &run.machine);
        if warnings == self.warnings {
            return Ok(());
        }
        let all = &mut run.machine.environment.warnings;
        all.retain(|warning| !self.warnings.contains(warning));
        all.extend(warnings.iter().cloned());
        self.warnings = warnings;
        store.update_machine(&run.info.id, &run.machine)
    }
}
