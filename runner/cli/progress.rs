//! Progress on standard error: a bar on a terminal, and plain lines in a log.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::note;
use crate::measure::Progress;
use crate::model::{Case, CaseResult, Machine, Status};

const STEPS: u64 = 1000;

pub struct Display {
    bar: ProgressBar,
    start: Instant,
    finished: usize,
    planned: usize,
}

impl Display {
    pub fn start(machine: &Machine, planned: usize) -> Self {
        let adapter = machine.adapter.as_ref().map_or("no adapter", |adapter| &adapter.name);
        note(&format!(
            "Measuring {planned} cases on {} ({} threads) and {adapter}",
            machine.cpu.model, machine.cpu.threads
        ));
        for warning in &machine.environment.warnings {
            note(&format!("warning: {warning}"));
        }
        // No ticking: a thread that redraws it would disturb the timings.
        let style =
            ProgressStyle::with_template("{bar:24} {wide_msg}").expect("the template is valid");
        let bar = ProgressBar::new(STEPS).with_style(style);
        bar.set_message("ceilings");
        Self { bar, start: Instant::now(), finished: 0, planned }
    }
}

impl Display {
    /// A comparison's round, counted from 1, which measures `open` of `all` series.
    pub fn round(&self, number: u32, open: usize, all: usize) {
        let line = format!("round {number}: {open} of {all} series");
        self.bar.set_position(
            self.bar.position().max(STEPS - (STEPS * open as u64) / all.max(1) as u64),
        );
        if self.bar.is_hidden() && (number <= 4 || number % 4 == 1) {
            note(&format!("[{:.0} s] {line}", self.start.elapsed().as_secs_f64()));
        }
        self.bar.set_message(line);
    }

    pub fn doing(&self, step: String) {
        self.bar.set_message(step);
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }

    /// Hides the bar while `print` runs.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}

impl Progress for Display {
    fn starting(&mut self, case: &Case, seconds_left: f64) {
        let elapsed = self.start.elapsed().as_secs_f64();
        let share = elapsed / (elapsed + seconds_left);
        self.bar.set_position(self.bar.position().max((share * STEPS as f64) as u64));
        self.bar.set_message(format!(
            "about {} left: {case}",
            HumanDuration(Duration::from_secs_f64(seconds_left))
        ));
    }

    fn finished(&mut self, result: &CaseResult, took: Duration) {
        self.finished += 1;
        let count = |status| result.series.iter().filter(|series| series.status == status).count();
        let place = if result.refined {
            "narrowing".into()
        } else {
            format!("{}/{}", self.finished, self.planned)
        };
        let counts = Status::ALL.iter().filter(|&&status| count(status) > 0);
        let counts: Vec<_> = counts.map(|&status| format!("{} {status}", count(status))).collect();
        if self.bar.is_hidden() || count(Status::Failed) > 0 {
            let line = format!(
                "[{place}] {}: {} in {:.1} s",
                result.case,
                counts.join(", "),
                took.as_secs_f64()
            );
            self.bar.suspend(|| note(&line));
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.finish();
    }
}
