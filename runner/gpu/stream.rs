//! One caller's work for a device: recording it, submitting it and waiting for it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytemuck::NoUninit;
use hashbrown::HashMap;

use super::device::Mapping;
use super::mailbox::{MAILBOX_WORDS, Mailbox};
use super::pipeline::Pipeline;
use super::program::BoundProgram;
use super::timestamps::Timestamps;
use super::upload::Staging;
use super::{Gpu, Grid, Kernel, LARGE_THREADS, MAX_GROUPS, Slice, THREADS};
use crate::model::{Clock, Geometry};

const FILL: Kernel = Kernel::builtin(include_str!("../../shaders/runtime/fill.wgsl"), "fill");

/// Buffers by their names in the shader. Those that the entry point does not use are ignored.
pub type Bindings<'a> = [(&'a str, &'a Slice)];

/// What shared kernels record their work with, in an op or outside one.
pub trait Recorder {
    fn stream(&mut self) -> &mut Stream;

    /// A buffer of at least `words`, holding anything. Asking again may lose its contents.
    fn scratch(&mut self, name: &'static str, words: usize) -> Result<Slice>;
}

/// A kernel that this stream has run, with a bind group for each set of buffers it ran on.
struct Bound {
    pipeline: Arc<Pipeline>,
    groups: HashMap<Vec<Slice>, wgpu::BindGroup>,
}

/// Dispatches share one pass and one submit until something is read. Each sees the writes of
/// those before it.
pub struct Stream {
    pub(super) gpu: Gpu,
    pub clock: Clock,
    // Before the encoder, which must outlive it.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    kernels: HashMap<Kernel, Bound>,
    /// By their addresses.
    pub(super) programs: HashMap<usize, BoundProgram>,
    pub(super) unfinished: bool,
    pub(super) mailbox: Mailbox,
    pub(super) staging: Staging,
    pub(super) readback: Vec<wgpu::Buffer>,
    pub(super) timestamps: Option<Timestamps>,
    pub geometry: Geometry,
    /// Which parts of it calls have asked for.
    uses_grids: bool,
    uses_groups: bool,
}

impl Stream {
    /// The most words that one [`read`](Self::read) returns.
    pub const READ_WORDS: usize = MAILBOX_WORDS;

    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            clock: Clock::default(),
            pass: None,
            encoder: None,
            kernels: HashMap::new(),
            programs: HashMap::new(),
            unfinished: false,
            mailbox: Mailbox::new(gpu),
            staging: Staging::default(),
            readback: Vec::new(),
            timestamps: None,
            geometry: Geometry::FULL,
            uses_grids: false,
            uses_groups: false,
        }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The workgroups that fill this GPU, for a kernel of which `largest` fill the largest. The
    /// kernel must be right with any number.
    pub fn full_grid(&mut self, largest: usize) -> usize {
        self.uses_grids = true;
        largest.div_ceil(self.geometry.grid_divisor)
    }

    /// Whether to define `large_groups`, for a kernel that is right with or without.
    pub fn large_groups(&mut self) -> bool {
        let are_allowed = self.gpu.adapter().limits.workgroup_threads as usize >= LARGE_THREADS;
        self.uses_groups = are_allowed;
        are_allowed && !self.geometry.small_groups
    }

    /// Those that would make a difference to the calls so far.
    pub fn geometries(&self) -> Vec<Geometry> {
        Geometry::all(self.uses_grids, self.uses_groups)
    }

    /// Records a run of `kernel`, with `params` as its `var<immediate>`. An empty grid is skipped.
    pub fn dispatch<'a>(
        &mut self,
        kernel: &Kernel,
        bindings: &Bindings,
        params: &impl NoUninit,
        grid: impl Into<Grid<'a>>,
    ) -> Result<()> {
        self.record(kernel, bindings, params, grid.into())
            .with_context(|| format!("in kernel `{}`", kernel.entry))
    }

    pub(super) fn record(
        &mut self,
        kernel: &Kernel,
        bindings: &Bindings,
        params: &impl NoUninit,
        grid: Grid,
    ) -> Result<()> {
        if let Grid::Groups(groups) = grid {
            ensure!(
                groups.iter().all(|&count| count <= MAX_GROUPS),
                "{groups:?} is too large a grid"
            );
            if groups.contains(&0) {
                return Ok(());
            }
        }
        let (pipeline, group) = self.bind(kernel, bindings)?;
        let (params, wanted) = (bytemuck::bytes_of(params), pipeline.params_bytes);
        ensure!(wanted == 0 || wanted == params.len(), "its parameters take {wanted} bytes");
        let pass = self.pass();
        pass.set_pipeline(&pipeline.raw);
        pass.set_bind_group(0, &group, &[]);
        if wanted > 0 {
            pass.set_immediates(0, params);
        }
        match grid {
            Grid::Groups([x, y, z]) => pass.dispatch_workgroups(x as u32, y as u32, z as u32),
            Grid::Indirect(words) => pass.dispatch_workgroups_indirect(&words.buffer, words.offset),
        }
        Ok(())
    }

    /// Records setting every word of `slice`.
    pub fn fill(&mut self, slice: &Slice, value: u32) -> Result<()> {
        let (words, start) = slice.bindable();
        let groups = slice.len().div_ceil(THREADS * 4).min(4096);
        self.dispatch(&FILL, &[("words", &words)], &[start, words.len() as u32, value], groups)
    }

    /// Records a copy of all of `source` to the start of `target`, in another buffer.
    pub fn copy(&mut self, source: &Slice, target: &Slice) {
        let bytes = source.len() as u64 * 4;
        let (from, to) = (&source.buffer, &target.buffer);
        self.encoder().copy_buffer_to_buffer(from, source.offset, to, target.offset, bytes);
    }

    /// Submits what is recorded, without waiting. macOS kills a submit that runs for a few
    /// hundred milliseconds, so long work flushes between its parts.
    pub fn flush(&mut self) -> Result<()> {
        self.submit(&[])
    }

    /// Submits what is recorded, waits for it, and returns the slices' words back to back.
    pub fn read(&mut self, slices: &[&Slice]) -> Result<&[u32]> {
        let count = slices.iter().map(|slice| slice.len()).sum();
        ensure!(count <= MAILBOX_WORDS, "{count} words are too many for one read");
        self.submit(slices)?;
        self.collect(&Mapping::request(&self.mailbox.buffer, wgpu::MapMode::Read), count)?;
        Ok(&self.mailbox.words)
    }

    /// What the last read returned.
    pub fn last_read(&self) -> &[u32] {
        &self.mailbox.words
    }

    /// Waits for any work that no read has covered.
    pub fn finish(&mut self) -> Result<()> {
        if self.unfinished {
            self.read(&[])?;
        }
        Ok(())
    }

    /// The time that its kernels took to compile.
    pub fn compile_time(&self) -> Duration {
        let programs = self.programs.values().map(|bound| bound.program.compile_time);
        self.kernels.values().map(|bound| bound.pipeline.compile_time).chain(programs).sum()
    }

    /// Whether any of its kernels ran with wgpu's runtime checks.
    pub fn bounds_checked(&self) -> bool {
        self.kernels.values().any(|bound| bound.pipeline.checked)
            || self.programs.values().any(|bound| bound.program.checked)
    }

    /// Waits for the mailbox, and checks that the work before it ran.
    pub(super) fn collect(&mut self, mapping: &Mapping, count: usize) -> Result<()> {
        let phase = self.clock.enter("wait");
        self.gpu.wait(mapping)?;
        self.clock.enter("download");
        self.mailbox.collect(count)?;
        self.clock.enter(phase);
        self.unfinished = false;
        Ok(())
    }

    fn submit(&mut self, posted: &[&Slice]) -> Result<()> {
        self.untimed(|stream| stream.post(posted))?;
        self.submit_recorded()
    }

    pub(super) fn submit_recorded(&mut self) -> Result<()> {
        self.pass = None;
        let commands = self.encoder.take().map(wgpu::CommandEncoder::finish);
        self.staging.around_submit(|| _ = self.gpu.queue().submit(commands));
        self.gpu.healthy()
    }

    fn bind(
        &mut self,
        kernel: &Kernel,
        bindings: &Bindings,
    ) -> Result<(Arc<Pipeline>, wgpu::BindGroup)> {
        if !self.kernels.contains_key(kernel) {
            let bound = Bound { pipeline: self.gpu.pipeline(kernel)?, groups: HashMap::new() };
            self.kernels.insert(*kernel, bound);
        }
        let Bound { pipeline, groups } = self.kernels.get_mut(kernel).expect("inserted above");
        let find = |(name, _): &(String, u32)| {
            let found = bindings.iter().find(|binding| binding.0 == name);
            found.map(|binding| binding.1.clone()).with_context(|| format!("`{name}` is not bound"))
        };
        let slices = pipeline.buffers.iter().map(find).collect::<Result<Vec<_>>>()?;
        let group = groups.entry(slices).or_insert_with_key(|slices| {
            let entries: Vec<_> = std::iter::zip(&pipeline.buffers, slices)
                .map(|(&(_, binding), slice)| wgpu::BindGroupEntry {
                    binding,
                    resource: slice.binding(),
                })
                .collect();
            self.gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some(kernel.entry),
                layout: &pipeline.layout,
                entries: &entries,
            })
        });
        Ok((pipeline.clone(), group.clone()))
    }

    /// Ends the open pass, for commands that cannot be in one.
    pub(super) fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.pass = None;
        self.unfinished = true;
        let device = self.gpu.device();
        self.encoder.get_or_insert_with(|| device.create_command_encoder(&Default::default()))
    }

    pub(super) fn pass(&mut self) -> &mut wgpu::ComputePass<'static> {
        if self.pass.is_none() {
            self.encoder();
            let timestamp_writes = self.timestamps.as_mut().and_then(Timestamps::next_pass);
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            let pass = self.encoder.as_mut().map(|encoder| encoder.begin_compute_pass(&descriptor));
            self.pass = pass.map(wgpu::ComputePass::forget_lifetime);
        }
        self.pass.as_mut().expect("begun above")
    }
}
