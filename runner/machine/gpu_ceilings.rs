//! The GPU's memory bandwidth and arithmetic rate, the bus in each direction, and one submit.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::fastest;
use crate::data::Array;
use crate::gpu::{BufferPool, DeviceArray, Gpu, Kernel, MAX_GROUPS, Slice, Stream, THREADS};
use crate::model::{AdapterClass, Ceilings, Upload};

const SOURCE: &str = include_str!("../../shaders/machine/ceilings.wgsl");
const READ: Kernel = Kernel::builtin(SOURCE, "read_all");
const MULTIPLY_ADD: Kernel = Kernel::builtin(SOURCE, "multiply_add");

pub fn measure(gpu: &Gpu, mut column: Array, ceilings: &mut Ceilings) -> Result<()> {
    let software = gpu.adapter().class == AdapterClass::Software;
    let most_bytes = if software { 16 << 20 } else { gpu.limits().binding_bytes as usize };
    column.truncate(most_bytes / 8);
    let bytes = column.bytes().len() as f64;
    let (stream, pool) = (&mut Stream::new(gpu), &mut BufferPool::default());
    let sink = pool.reserve(gpu, ("sink", 0), 4)?;

    let on_device = DeviceArray::allocate(gpu, "column", &column)?;
    let upload =
        || stream.upload(&column, &on_device, Upload::Mapped).and_then(|()| stream.finish());
    ceilings.upload = Some(bytes / fastest(4, upload)?);

    let values = on_device.whole()?;
    // This comes first because it also raises the clocks.
    let warm_up = Duration::from_millis(if software { 50 } else { 1000 });
    ceilings.gpu_flops = Some(Arithmetic::new(gpu)?.rate(warm_up)?);
    ceilings.gpu_bandwidth = Some(bytes / read_seconds(stream, values, &sink)?);

    // Results come from scratch buffers, which unified memory can map.
    let result = pool.reserve(gpu, ("result", 0), values.len() / 4)?;
    stream.copy(&values.words(0..result.len()), &result);
    let target = &mut column.bytes_mut()[..result.len() * 4];
    let seconds = fastest(4, || stream.download(vec![(result.clone(), &mut *target)]))?;
    ceilings.download = Some(bytes / 4.0 / seconds);

    ceilings.submit_floor_ns = Some(submit_floor_ns(stream)?);
    Ok(())
}

/// The best of several grids, since adapters differ in what fills them.
fn read_seconds(stream: &mut Stream, values: &Slice, sink: &Slice) -> Result<f64> {
    let quads = values.len() / 4;
    let mut best = f64::INFINITY;
    for quads_per_thread in [4, 16, 64, 256] {
        let groups = (quads / THREADS / quads_per_thread).clamp(1, MAX_GROUPS);
        let bindings = [("values", values), ("sink", sink)];
        let read = |stream: &mut Stream| stream.dispatch(&READ, &bindings, &(quads as u32), groups);
        best = best.min(kernel_seconds(stream, read)?);
    }
    Ok(best)
}

/// Work that is all multiply-adds.
pub(super) struct Arithmetic {
    stream: Stream,
    sink: Slice,
}

impl Arithmetic {
    const STEPS: usize = 64;

    /// Operations in one step of one thread.
    const FLOPS_PER_STEP: usize = 4 * 4 * 8 * 2;

    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            stream: Stream::new(gpu),
            sink: BufferPool::default().reserve(gpu, ("sink", 0), 4)?,
        })
    }

    pub fn flops_of(groups: usize) -> f64 {
        (groups * THREADS * Self::STEPS * Self::FLOPS_PER_STEP) as f64
    }

    pub fn groups_for(flops: f64) -> usize {
        ((flops / Self::flops_of(1)) as usize).clamp(1, MAX_GROUPS)
    }

    pub fn run(&mut self, groups: usize) -> Result<()> {
        Self::record(&mut self.stream, &self.sink, groups)?;
        self.stream.finish()
    }

    fn record(stream: &mut Stream, sink: &Slice, groups: usize) -> Result<()> {
        stream.dispatch(&MULTIPLY_ADD, &[("sink", sink)], &(Self::STEPS as u32), groups)
    }

    /// The rate after `warm_up` of work, in bursts that are far from any watchdog.
    fn rate(&mut self, warm_up: Duration) -> Result<f64> {
        const BURST_SECONDS: f64 = 3e-3;
        let (start, mut groups) = (Instant::now(), 1);
        while start.elapsed() < warm_up {
            let rate = Self::flops_of(groups) / fastest(2, || self.run(groups))?;
            groups = Self::groups_for(rate * BURST_SECONDS);
        }
        let Self { stream, sink } = self;
        Ok(Self::flops_of(groups)
            / kernel_seconds(stream, |stream| Self::record(stream, sink, groups))?)
    }
}

/// By timestamps, as kernels are judged; without them, by the wall clock.
fn kernel_seconds(stream: &mut Stream, work: impl Fn(&mut Stream) -> Result<()>) -> Result<f64> {
    let wall = fastest(3, || work(stream).and_then(|()| stream.finish()))?;
    let mut timings = (0..5)
        .filter_map(|_| Stream::kernel_time(stream, |stream| stream, &work).transpose())
        .collect::<Result<Vec<_>>>()?;
    timings.sort_by(f64::total_cmp);
    // The second best, since a timestamp can be wrong.
    Ok(timings.get(1).map_or(wall, |nanoseconds| wall.min(nanoseconds / 1e9)))
}

/// The median, since that is what a call's time is.
fn submit_floor_ns(stream: &mut Stream) -> Result<f64> {
    let mut timings = Vec::new();
    for _ in 0..201 {
        let start = Instant::now();
        stream.read(&[])?;
        timings.push(start.elapsed());
    }
    Ok(timings.select_nth_unstable(100).1.as_nanos() as f64)
}
