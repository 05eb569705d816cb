//! Several callers of one variant at once, as the timing loop sees them.
//!
//! A sample's time is the wall time over all their calls: the inverse of their throughput.

use std::sync::Barrier;
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::ThreadPool;

use super::pools;
use super::timing::{Sample, Subject, calls_within};
use crate::data::Data;
use crate::model::{Phases, Regime};
use crate::op::Caller;

/// Threads start and end within tens of microseconds of each other, which this makes small.
const SHORTEST_SAMPLE_NS: f64 = 3e6;

/// Latencies are taken over so many calls, or over fewer if they fill the time.
const LATENCY_CALLS: std::ops::RangeInclusive<usize> = 100..=2000;
const LATENCY_TIME: Duration = Duration::from_millis(200);

struct Member {
    caller: Box<dyn Caller>,
    /// Its share of the series' threads.
    pool: ThreadPool,
    out: Data,
}

pub struct Crowd {
    members: Vec<Member>,
    regime: Regime,
    versions: usize,
}

/// What one member did in a sample.
struct Stint {
    /// Its start, and the end of each call.
    times: Vec<Instant>,
    phases: Phases,
}

impl Crowd {
    pub fn new(
        callers: Vec<Box<dyn Caller>>,
        threads: usize,
        regime: Regime,
        versions: usize,
    ) -> Result<Self> {
        let count = callers.len();
        let member = |(place, caller): (usize, _)| {
            let share = ((threads + place) / count).max(1);
            Ok(Member { caller, pool: pools::build(share)?, out: Data::new() })
        };
        Ok(Self {
            members: callers.into_iter().enumerate().map(member).collect::<Result<_>>()?,
            regime,
            versions,
        })
    }

    /// Every member's result, from calls made at once.
    pub fn outputs(&mut self, version: usize) -> Result<impl Iterator<Item = &Data>> {
        let regime = self.regime;
        self.together(|_, caller, out| caller.call_for_check(regime, version, out))?;
        Ok(self.members.iter().map(|member| &member.out))
    }

    /// The time that 99 calls in 100 take at most, each as its own caller sees it.
    pub fn p99_ns(&mut self) -> Result<f64> {
        let (start, mut latencies) = (Instant::now(), Vec::new());
        while latencies.len() < *LATENCY_CALLS.start()
            || (latencies.len() < *LATENCY_CALLS.end() && start.elapsed() < LATENCY_TIME)
        {
            for stint in self.stints(0, latencies.len().max(*LATENCY_CALLS.start()))? {
                latencies.extend(stint.times.windows(2).map(|ends| ends[1] - ends[0]));
            }
        }
        latencies.sort();
        Ok(latencies[(latencies.len() * 99).div_ceil(100) - 1].as_nanos() as f64)
    }

    fn together<T: Send>(
        &mut self,
        work: impl Fn(usize, &mut dyn Caller, &mut Data) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (barrier, work) = (&Barrier::new(self.members.len()), &work);
        std::thread::scope(|scope| {
            let running =
                self.members.iter_mut().enumerate().map(|(place, Member { caller, pool, out })| {
                    scope.spawn(move || {
                        pool.install(|| {
                            barrier.wait();
                            work(place, &mut **caller, out)
                        })
                    })
                });
            let running: Vec<_> = running.collect();
            running
                .into_iter()
                .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }

    /// The members make at least `calls` between them, and as many each.
    fn stints(&mut self, version: usize, calls: usize) -> Result<Vec<Stint>> {
        let (each, regime, versions) =
            (calls.div_ceil(self.members.len()), self.regime, self.versions);
        self.together(|place, caller, out| {
            let mut times = Vec::with_capacity(each + 1);
            times.push(Instant::now());
            caller.start_clock(regime);
            for call in 0..each {
                caller.call(regime, (version + place * each + call) % versions, out)?;
                times.push(Instant::now());
            }
            Ok(Stint { times, phases: caller.clock().stop(each) })
        })
    }
}

impl Subject for Crowd {
    fn batch(&self, call_ns: f64) -> usize {
        calls_within(SHORTEST_SAMPLE_NS, call_ns).max(2 * self.members.len())
    }

    fn sample(&mut self, version: usize, calls: usize) -> Result<Sample> {
        let stints = self.stints(version, calls)?;
        let times = || stints.iter().flat_map(|stint| &stint.times);
        let wall =
            times().max().zip(times().min()).map_or(Duration::ZERO, |(end, start)| *end - *start);
        let call_ns = wall.as_nanos() as f64 / (times().count() - stints.len()) as f64;
        // Each phase gets its share of all the callers' time.
        let all: f64 = stints.iter().flat_map(|stint| stint.phases.values()).sum();
        let mut phases = Phases::new();
        for (name, ns) in stints.iter().flat_map(|stint| &stint.phases) {
            *phases.entry(name.clone()).or_default() += call_ns * ns / all.max(1.0);
        }
        Ok(Sample::new(phases, None))
    }

    /// Callers' kernels overlap, so none has a time of its own.
    fn kernel_time(&mut self, _: usize) -> Result<Option<f64>> {
        Ok(None)
    }
}
