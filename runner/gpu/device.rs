//! An open device: its buffers, its pipelines, its errors, and waiting for it.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use hashbrown::HashMap;

use super::pipeline::Pipeline;
use super::program::ProgramKey;
use super::{Kernel, Program, adapter, reflect};
use crate::model::{Adapter, AdapterClass, Limits};

/// Polling halves the cost of a short call on NVIDIA. Longer waits sleep.
const SPIN: Duration = Duration::from_millis(2);

/// Which adapter to open. The other fields make it behave like a different one, for tests.
#[derive(Clone, Debug, Default)]
pub struct GpuOptions {
    /// Part of the adapter's name, or `none`.
    pub adapter: Option<String>,
    /// Keep wgpu's runtime checks in the built-in kernels too.
    pub bounds_checks: bool,
    pub without_subgroups: bool,
    pub binding_bytes: Option<u64>,
    pub unified_memory: Option<bool>,
}

/// A handle to an open device.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

struct Shared {
    device: wgpu::Device,
    queue: wgpu::Queue,
    adapter: Adapter,
    bounds_checks: bool,
    pipelines: Mutex<HashMap<Kernel, Arc<Pipeline>>>,
    programs: Mutex<HashMap<ProgramKey, Arc<Program>>>,
    /// One for the device: Metal allows few, and loses the device when they run out.
    query_set: OnceLock<wgpu::QuerySet>,
    /// wgpu reports errors through callbacks. The first is the cause, and the device stays failed.
    error: Arc<OnceLock<String>>,
}

/// A request to map a buffer, which completes when the GPU has finished with it.
pub(super) struct Mapping(Arc<OnceLock<Result<(), wgpu::BufferAsyncError>>>);

impl Mapping {
    pub fn request(buffer: &wgpu::Buffer, mode: wgpu::MapMode) -> Self {
        let outcome = Arc::new(OnceLock::new());
        let sender = outcome.clone();
        buffer.map_async(mode, .., move |result| drop(sender.set(result)));
        Self(outcome)
    }
}

impl Gpu {
    /// Opens the chosen adapter, if there is one.
    pub fn open(options: &GpuOptions) -> Result<Option<Self>> {
        let mut flags = wgpu::InstanceFlags::empty();
        flags.set(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL, options.bounds_checks);
        let Some(found) = adapter::choose(options.adapter.as_deref(), flags)? else {
            return Ok(None);
        };
        let mut adapter = adapter::describe(&found);
        let limits = &mut adapter.limits;
        limits.subgroups = limits.subgroups.filter(|_| !options.without_subgroups);
        limits.binding_bytes = limits.binding_bytes.min(options.binding_bytes.unwrap_or(u64::MAX));
        adapter.unified_memory = options.unified_memory.unwrap_or(adapter.unified_memory);

        let optional = reflect::OPTIONAL.iter().map(|(_, feature, _)| *feature & found.features());
        let mut features = optional.fold(adapter::REQUIRED, |all, feature| all | feature);
        features.set(super::adapter::SUBGROUPS, adapter.limits.subgroups.is_some());
        features.set(wgpu::Features::TIMESTAMP_QUERY, adapter.timestamps);
        let (device, queue) = pollster::block_on(found.request_device(&wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: found.limits(),
            ..Default::default()
        }))
        .with_context(|| format!("cannot open {}", adapter.name))?;

        let error = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (error.clone(), error.clone());
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(error.to_string()))));
        device.set_device_lost_callback(move |_, why| {
            drop(on_loss.set(format!("the device was lost: {why}")));
        });
        Ok(Some(Self(Arc::new(Shared {
            device,
            queue,
            adapter,
            bounds_checks: options.bounds_checks,
            pipelines: Mutex::default(),
            programs: Mutex::default(),
            query_set: OnceLock::new(),
            error,
        }))))
    }

    pub fn adapter(&self) -> &Adapter {
        &self.0.adapter
    }

    pub fn limits(&self) -> &Limits {
        &self.0.adapter.limits
    }

    pub fn device(&self) -> &wgpu::Device {
        &self.0.device
    }

    pub fn queue(&self) -> &wgpu::Queue {
        &self.0.queue
    }

    /// Fails once wgpu has reported any error.
    pub fn healthy(&self) -> Result<()> {
        match self.0.error.get() {
            Some(error) => bail!("{}", error.trim()),
            None => Ok(()),
        }
    }

    pub(super) fn pipeline(&self, kernel: &Kernel) -> Result<Arc<Pipeline>> {
        let mut pipelines = self.0.pipelines.lock().expect("a compilation panicked");
        if let Some(pipeline) = pipelines.get(kernel) {
            return Ok(pipeline.clone());
        }
        let checked = self.0.bounds_checks || !kernel.trusted;
        let pipeline = Arc::new(Pipeline::compile(self, kernel, checked)?);
        pipelines.insert(*kernel, pipeline.clone());
        Ok(pipeline)
    }

    pub(super) fn programs(&self) -> MutexGuard<'_, HashMap<ProgramKey, Arc<Program>>> {
        self.0.programs.lock().expect("a compilation panicked")
    }

    pub(super) fn query_set(&self, count: u32) -> Option<wgpu::QuerySet> {
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
        let create = || self.device().create_query_set(&descriptor);
        self.adapter().timestamps.then(|| self.0.query_set.get_or_init(create).clone())
    }

    /// A buffer of at least `bytes`, padded so that it can be bound as whole `vec4`s.
    pub(super) fn buffer(
        &self,
        label: &str,
        bytes: u64,
        usage: wgpu::BufferUsages,
    ) -> wgpu::Buffer {
        self.device().create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes.max(1).next_multiple_of(16),
            usage,
            mapped_at_creation: false,
        })
    }

    /// Returns once the buffer is mapped. A hang is for the conductor to end, by a kill.
    pub(super) fn wait(&self, mapping: &Mapping) -> Result<()> {
        // A software adapter needs the core that polling would take.
        let spins = self.adapter().class != AdapterClass::Software;
        let start = Instant::now();
        loop {
            self.healthy()?;
            if let Some(outcome) = mapping.0.get() {
                return outcome.clone().context("cannot map a buffer");
            }
            let poll = if spins && start.elapsed() < SPIN {
                wgpu::PollType::Poll
            } else {
                wgpu::PollType::wait_indefinitely()
            };
            self.device().poll(poll)?;
        }
    }

    /// Maps a buffer that no recorded work is waiting to use.
    pub(super) fn map(&self, buffer: &wgpu::Buffer, mode: wgpu::MapMode) -> Result<()> {
        self.wait(&Mapping::request(buffer, mode))
    }

    /// Frees the memory of dropped buffers now, and not at the next submit.
    pub fn release(&self) -> Result<()> {
        self.queue().submit([]);
        self.device().poll(wgpu::PollType::wait_indefinitely())?;
        self.healthy()
    }
}
