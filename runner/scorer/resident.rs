//! The scorer's vectors on a GPU, and calls on them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use anyhow::{Result, anyhow};

use super::pool::Pool;
use super::{Neighbours, Options, Policy, Reason, Request};
use crate::data::Array;
use crate::gpu::{BufferPool, DeviceArray, Gpu, GpuOptions, Recorder, Slice, Stream};
use crate::kernels::neighbours::{Method, Search, gpu};
use crate::model::{AdapterClass, Upload};

pub struct Resident {
    gpu: Gpu,
    vectors: DeviceArray,
    sessions: Pool<Session>,
    failure: OnceLock<Reason>,
}

/// What one call at a time runs with.
struct Session {
    stream: Stream,
    buffers: BufferPool,
}

impl Resident {
    /// Uploads the vectors to the caller's device, or else to the one that the policy measured.
    pub fn new(
        vectors: &Array,
        options: &Options,
        policy: Option<&Policy>,
    ) -> Result<Self, Reason> {
        let gpu = options.gpu.clone().map_or_else(|| open(policy), Ok)?;
        let upload = || {
            let (target, mut stream) =
                (DeviceArray::allocate(&gpu, "vectors", vectors)?, Stream::new(&gpu));
            stream.upload(vectors, &target, Upload::Mapped)?;
            stream.finish().map(|()| target)
        };
        let vectors = guarded(upload)?;
        Ok(Self { gpu, vectors, sessions: Pool::new(), failure: OnceLock::new() })
    }

    /// Whether this is the adapter that the policy measured.
    pub fn matches(&self, policy: &Policy) -> Result<(), Reason> {
        let own = self.gpu.adapter();
        if policy.adapter == Some(own.into()) {
            return Ok(());
        }
        let other = policy.adapter.as_ref().map_or("no adapter", |adapter| &adapter.name);
        Err(Reason::OtherMachine(format!(
            "it measured {other}, and this is {} ({})",
            own.name, own.backend
        )))
    }

    /// Whether it can take the call.
    pub fn admits(&self, search: &Search, method: Method) -> Result<(), Reason> {
        if let Some(failure) = self.failure.get() {
            return Err(failure.clone());
        }
        let fits = gpu::scratch_bytes(search, method, self.gpu.limits());
        fits.map(drop).map_err(|error| Reason::TooLarge(error.to_string()))
    }

    pub fn run(
        &self,
        search: Search,
        method: Method,
        request: &Request,
        found: &mut Neighbours,
    ) -> Result<(), Reason> {
        let make = || Session { stream: Stream::new(&self.gpu), buffers: BufferPool::default() };
        let call = |session: &mut Session| {
            let queries = &session.send("queries", bytemuck::cast_slice(request.queries))?;
            let lists =
                request.candidates.map(|lists| session.send("candidates", lists)).transpose()?;
            let (vectors, candidates) = (&self.vectors, lists.as_ref());
            let call = gpu::Call { search, method, vectors, queries, candidates, gathered: false };
            let gpu::Lists { rows, distances } = gpu::record(session, call)?;
            session.stream.download(vec![
                (rows, bytemuck::cast_slice_mut(&mut found.rows)),
                (distances, bytemuck::cast_slice_mut(&mut found.distances)),
            ])
        };
        let outcome = guarded(|| self.gpu.healthy().and_then(|()| self.sessions.lend(make, call)));
        outcome.map_err(|failure| self.failure.get_or_init(|| failure).clone())
    }
}

fn open(policy: Option<&Policy>) -> Result<Gpu, Reason> {
    let measured = policy.ok_or(Reason::NoPolicy)?.adapter.as_ref();
    let Some(adapter) = measured.filter(|adapter| adapter.class != AdapterClass::Software) else {
        return Err(Reason::NoGpu("the policy's run found none".into()));
    };
    let opened =
        Gpu::open(&GpuOptions { adapter: Some(adapter.name.clone()), ..Default::default() });
    let opened = opened.map_err(|error| Reason::NoGpu(format!("{error:#}")))?;
    opened.ok_or_else(|| Reason::NoGpu("no adapter was found".into()))
}

/// wgpu panics if the device is lost while it is polled.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T, Reason> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        Err(anyhow!("{}", panic.downcast_ref::<String>().map_or("it panicked", String::as_str)))
    });
    outcome.map_err(|error| Reason::GpuFailed(format!("{error:#}")))
}

impl Session {
    fn send(&mut self, name: &'static str, words: &[u32]) -> Result<Slice> {
        let room = self.room(name, words.len(), BufferPool::reserve_for_upload)?;
        let target = room.words(0..words.len());
        self.stream.upload_bytes(bytemuck::cast_slice(words), &target, Upload::Mapped)?;
        Ok(room)
    }

    /// A stream keeps a bind group for every length that it has bound, so lengths are made few.
    fn room(
        &mut self,
        name: &'static str,
        words: usize,
        reserve: fn(&mut BufferPool, &Gpu, (&'static str, usize), usize) -> Result<Slice>,
    ) -> Result<Slice> {
        let gpu = self.stream.gpu();
        let rounded = words.next_power_of_two().min(gpu.limits().binding_bytes as usize / 4);
        reserve(&mut self.buffers, gpu, (name, 0), rounded.max(words))
    }
}

impl Recorder for Session {
    fn stream(&mut self) -> &mut Stream {
        &mut self.stream
    }

    fn scratch(&mut self, name: &'static str, words: usize) -> Result<Slice> {
        self.room(name, words, BufferPool::reserve)
    }
}
