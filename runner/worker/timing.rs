//! The one timing loop.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::model::{Block, Phases};
use crate::protocol::LONG_CALL_NS;

/// A turn ends after this long, or this many samples.
const TURN: Duration = Duration::from_millis(6);
const MOST_SAMPLES: usize = 30;

/// A brief turn samples for this long, after half as long of calls that it drops.
const GLANCE: Duration = Duration::from_micros(500);

/// What a series' first turn drops instead, if that is brief.
const BRIEF_WARM_UP: Duration = Duration::from_micros(1500);

/// The first turn warms up in windows, until one is no faster than the one before it.
const WARM_UP_WINDOW: Duration = Duration::from_millis(3);
const MOST_WARM_UP_WINDOWS: usize = 20;
const SETTLED: f64 = 0.98;

/// Later turns drop their first sample, and any others within this time.
const REWARM: Duration = Duration::from_millis(1);

/// Spaced calls in a first turn, which three processes bring to 100; and in a later one.
const SPACED_SAMPLES: [usize; 2] = [34, 6];

/// What a series remembers between its turns.
#[derive(Default)]
pub struct Pace {
    /// The latest time of a call, once it has warmed up.
    call_ns: Option<f64>,
}

impl Pace {
    pub fn is_known(&self) -> bool {
        self.call_ns.is_some()
    }
}

/// A series' calls, in this process or in a peer's.
pub trait Subject {
    /// How many calls of about this length make a sample.
    fn batch(&self, call_ns: f64) -> usize;

    /// Pauses if calls are spaced, and times calls on one version after another.
    fn sample(&mut self, version: usize, calls: usize) -> Result<Sample>;

    fn kernel_time(&mut self, version: usize) -> Result<Option<f64>>;
}

pub fn calls_within(sample_ns: f64, call_ns: f64) -> usize {
    (sample_ns / call_ns.max(1.0)).ceil() as usize
}

pub struct Sample {
    call_ns: f64,
    phases: Phases,
    cpu_ns: Option<f64>,
}

impl Sample {
    pub fn new(phases: Phases, cpu_ns: Option<f64>) -> Self {
        Self { call_ns: phases.values().sum::<f64>().max(1.0), phases, cpu_ns }
    }
}

pub struct Timed<'a> {
    pub subject: &'a mut dyn Subject,
    pub versions: usize,
    /// There is a pause before each call.
    pub spaced: bool,
    pub pace: &'a mut Pace,
    /// The place in the rotation.
    pub calls: &'a mut usize,
}

impl Timed<'_> {
    pub fn turn(&mut self) -> Result<Block> {
        let first = self.sample(1)?;
        if self.spaced {
            // Nothing warms up: waking is what such a bench is there to time.
            let count = SPACED_SAMPLES[usize::from(self.pace.call_ns.is_some())];
            let samples = (0..count).map(|_| self.sample(1)).collect::<Result<_>>()?;
            return Ok(self.block(samples));
        }
        let call_ns = match self.pace.call_ns {
            Some(usual) if usual >= LONG_CALL_NS => return Ok(self.block(vec![first])),
            Some(usual) => {
                let dropped = Duration::from_nanos(first.call_ns as u64);
                self.run_for(REWARM.saturating_sub(dropped), usual)?
            }
            None => {
                let second = self.sample(1)?;
                if first.call_ns.min(second.call_ns) >= LONG_CALL_NS {
                    return Ok(self.block(vec![first, second]));
                }
                self.warm_up(second.call_ns)?
            }
        };
        let (start, batch, mut samples) = (Instant::now(), self.subject.batch(call_ns), Vec::new());
        while samples.len() < 3 || (samples.len() < MOST_SAMPLES && start.elapsed() < TURN) {
            samples.push(self.sample(batch)?);
        }
        Ok(self.block(samples))
    }

    /// A turn so short that the machine's speed hardly changes before the other worker's.
    pub fn glance(&mut self) -> Result<Block> {
        let call_ns = match self.pace.call_ns {
            _ if self.spaced => return self.turn(),
            Some(usual) => self.run_for(GLANCE / 2, usual)?,
            None => {
                let first = self.sample(1)?;
                if first.call_ns >= LONG_CALL_NS {
                    return Ok(self.block(vec![first]));
                }
                let dropped = Duration::from_nanos(first.call_ns as u64);
                self.run_for(BRIEF_WARM_UP.saturating_sub(dropped), first.call_ns)?
            }
        };
        let (start, batch, mut samples) = (Instant::now(), self.subject.batch(call_ns), Vec::new());
        while samples.is_empty() || start.elapsed() < GLANCE {
            samples.push(self.sample(batch)?);
        }
        Ok(self.block(samples))
    }

    /// The median of a few calls that carry timestamps, which would slow the timed ones.
    pub fn kernel_time(&mut self) -> Result<Option<f64>> {
        let (start, mut timings) = (Instant::now(), Vec::new());
        while timings.len() < 9 && start.elapsed() < TURN * 2 {
            let version = self.next_version(1);
            let Some(nanoseconds) = self.subject.kernel_time(version)? else {
                break;
            };
            timings.push(nanoseconds);
        }
        timings.sort_by(f64::total_cmp);
        Ok(timings.get(timings.len().saturating_sub(1) / 2).copied())
    }

    fn warm_up(&mut self, call_ns: f64) -> Result<f64> {
        let fills_a_window = call_ns >= WARM_UP_WINDOW.as_nanos() as f64;
        let mut best =
            if fills_a_window { call_ns } else { self.run_for(WARM_UP_WINDOW, call_ns)? };
        for _ in 0..MOST_WARM_UP_WINDOWS {
            let next = self.run_for(WARM_UP_WINDOW, best)?;
            if next >= best * SETTLED {
                break;
            }
            best = next;
        }
        Ok(best)
    }

    /// Makes calls, of about `call_ns` each, for `duration`. Returns the best time of one.
    fn run_for(&mut self, duration: Duration, call_ns: f64) -> Result<f64> {
        let (start, mut best) = (Instant::now(), None::<f64>);
        while start.elapsed() < duration {
            let sample = self.sample(self.subject.batch(best.unwrap_or(call_ns)))?;
            best = Some(best.map_or(sample.call_ns, |best| best.min(sample.call_ns)));
        }
        Ok(best.unwrap_or(call_ns))
    }

    fn sample(&mut self, calls: usize) -> Result<Sample> {
        let version = self.next_version(calls);
        self.subject.sample(version, calls)
    }

    /// The version for the first of the next calls.
    fn next_version(&mut self, calls: usize) -> usize {
        let version = *self.calls % self.versions;
        *self.calls += calls;
        version
    }

    fn block(&mut self, mut samples: Vec<Sample>) -> Block {
        let samples_ns = samples.iter().map(|sample| sample.call_ns as f32).collect();
        let cpu_total: Option<f64> = samples.iter().map(|sample| sample.cpu_ns).sum();
        let cpu_ns = cpu_total.map(|total| total / samples.len() as f64);
        samples.sort_by(|a, b| a.call_ns.total_cmp(&b.call_ns));
        let median = samples.swap_remove((samples.len() - 1) / 2);
        self.pace.call_ns = Some(median.call_ns);
        Block { process: 0, samples_ns, phases_ns: median.phases, cpu_ns }
    }
}
