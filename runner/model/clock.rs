//! Phases as clock readings inside one execution, so that they add up to it.

use std::time::{Duration, Instant};

use super::Phases;

pub struct Clock {
    phase: &'static str,
    since: Instant,
    totals: Vec<(&'static str, Duration)>,
}

impl Default for Clock {
    fn default() -> Self {
        Self { phase: "", since: Instant::now(), totals: Vec::new() }
    }
}

impl Clock {
    pub fn start(&mut self, phase: &'static str) {
        self.totals.clear();
        self.phase = phase;
        self.since = Instant::now();
    }

    /// Charges the time from now on to `phase`, and returns the phase that it ends.
    #[inline]
    pub fn enter(&mut self, phase: &'static str) -> &'static str {
        if phase != self.phase {
            self.charge();
        }
        std::mem::replace(&mut self.phase, phase)
    }

    /// The phases since the start, divided among `calls`.
    pub fn stop(&mut self, calls: usize) -> Phases {
        self.charge();
        let share = |total: &Duration| total.as_nanos() as f64 / calls as f64;
        self.totals.iter().map(|(phase, total)| (phase.to_string(), share(total))).collect()
    }

    fn charge(&mut self) {
        let now = Instant::now();
        let elapsed = now - std::mem::replace(&mut self.since, now);
        match self.totals.iter_mut().find(|(phase, _)| *phase == self.phase) {
            Some((_, total)) => *total += elapsed,
            None => self.totals.push((self.phase, elapsed)),
        }
    }
}
