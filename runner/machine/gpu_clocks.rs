//! Bringing the GPU's clocks up before it is timed.
//!
//! A GPU slows its clocks while the CPU side takes its turns, and short calls never load it enough
//! to raise them again. Its times would then depend on what happened to run before them.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::fastest;
use super::gpu_ceilings::Arithmetic;
use crate::gpu::Gpu;

/// The length of one burst of work at full speed.
const BURST_SECONDS: f64 = 1e-3;

/// The share of its best rate at which a GPU counts as awake. A submit takes some of the rest.
const AWAKE: f64 = 0.88;

/// How long clocks may take to rise.
const PATIENCE: Duration = Duration::from_millis(1500);

pub struct Waker {
    work: Arithmetic,
    /// The workgroups of a burst, and the seconds within which an awake GPU does them.
    groups: usize,
    awake_seconds: f64,
}

impl Waker {
    /// `best_flops` is the GPU's measured ceiling.
    pub fn new(gpu: &Gpu, best_flops: f64) -> Result<Self> {
        let groups = Arithmetic::groups_for(best_flops * BURST_SECONDS);
        let awake_seconds = Arithmetic::flops_of(groups) / best_flops / AWAKE;
        Ok(Self { work: Arithmetic::new(gpu)?, groups, awake_seconds })
    }

    /// Works the GPU until it runs at full speed.
    pub fn wake(&mut self) -> Result<()> {
        let (start, mut best) = (Instant::now(), f64::INFINITY);
        while best > self.awake_seconds {
            if start.elapsed() > PATIENCE {
                // It is hot, shared, or slow to submit to. This is its full speed now.
                self.awake_seconds = best * 1.05;
                break;
            }
            best = best.min(fastest(1, || self.work.run(self.groups))?);
        }
        Ok(())
    }
}
