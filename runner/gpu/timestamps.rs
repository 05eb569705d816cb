//! Kernel time, from timestamps at the ends of passes.

use std::time::Instant;

use anyhow::Result;
use wgpu::BufferUsages;

use super::{Slice, Stream};

/// The most that Metal allows in one query set.
const QUERIES: u32 = 4096;

pub(super) struct Timestamps {
    set: wgpu::QuerySet,
    wanted: u32,
}

impl Timestamps {
    pub fn next_pass(&mut self) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        let first = self.wanted;
        self.wanted += 2;
        (self.wanted <= QUERIES).then(|| wgpu::ComputePassTimestampWrites {
            query_set: &self.set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        })
    }
}

impl Stream {
    /// Runs `work` with timestamps, and returns the nanoseconds that its kernels took, if the
    /// adapter gave readings that can be true. `stream` finds the stream in `owner`.
    pub fn kernel_time<T>(
        owner: &mut T,
        stream: fn(&mut T) -> &mut Self,
        work: impl FnOnce(&mut T) -> Result<()>,
    ) -> Result<Option<f64>> {
        let Some(set) = stream(owner).gpu.query_set(QUERIES) else { return Ok(None) };
        stream(owner).timestamps = Some(Timestamps { set, wanted: 0 });
        let start = Instant::now();
        let outcome = work(owner).and_then(|()| stream(owner).finish());
        let wall_ns = start.elapsed().as_nanos() as f64;
        let timestamps = stream(owner).timestamps.take().expect("set above");
        outcome?;
        Ok(stream(owner).resolve(&timestamps)?.filter(|&kernel_ns| kernel_ns <= wall_ns))
    }

    /// Records `work` outside the timed passes.
    pub(super) fn untimed(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let timestamps = self.timestamps.take();
        if timestamps.is_some() {
            self.encoder();
        }
        let outcome = work(self);
        self.timestamps = timestamps;
        outcome
    }

    /// In a submit of its own: macOS gives zeros for a resolve queued before the work completes.
    fn resolve(&mut self, timestamps: &Timestamps) -> Result<Option<f64>> {
        let count = timestamps.wanted;
        if count == 0 || count > QUERIES {
            return Ok(None);
        }
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::STORAGE;
        let buffer = self.gpu.buffer("timestamps", u64::from(count) * 8, usage);
        self.encoder().resolve_query_set(&timestamps.set, 0..count, &buffer, 0);
        let period = f64::from(self.gpu.queue().get_timestamp_period());
        let passes = self.read(&[&Slice::whole(&buffer)])?.as_chunks::<4>().0;
        let ticks = passes.iter().map(|&words| {
            let [start, end]: [u64; 2] = bytemuck::cast(words);
            (start > 0 && end > start).then(|| end - start)
        });
        Ok(ticks.sum::<Option<u64>>().map(|ticks| ticks as f64 * period))
    }
}
