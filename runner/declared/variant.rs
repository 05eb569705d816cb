//! A declared kernel as a GPU variant. All is worked out beforehand, so that a call only records.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::launch::{Binding, Buffer, Launch, Role};
use super::settings::Setting;
use crate::gpu::{Gpu, Program, Slice};
use crate::model::{Case, Cost, DeclaredKernel, Limits};
use crate::op::{Contract, GpuCx, GpuVariant, Needs, Outcome, Skip};

pub struct Declared {
    buffers: Vec<Buffer>,
    dispatches: Result<Vec<Dispatch>, Obstacle>,
    outcome: Outcome,
}

/// Why a well-formed kernel cannot run.
pub enum Obstacle {
    /// Its grid or its workgroup is too large, or the adapter does not compile it.
    Dispatch(String),
    /// There is no adapter, or it lacks a feature or the room.
    Adapter(String),
}

struct Dispatch {
    program: Arc<Program>,
    sources: Vec<Source>,
    grid: [u32; 3],
}

enum Source {
    Buffer(usize),
    Params(Slice),
}

impl Declared {
    pub fn new(
        kernel: &DeclaredKernel,
        setting: &Setting,
        case: &Case,
        contract: &Contract,
        gpu: Option<&Gpu>,
    ) -> Result<Self> {
        let launch = Launch::new(kernel, setting, case, contract)?;
        let dispatches = compile(&launch, !kernel.unchecked, gpu);
        Ok(Self { buffers: launch.buffers, dispatches, outcome: contract.result.clone() })
    }

    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.dispatches.as_ref().err()
    }

    fn finish(&self, cx: &mut GpuCx, results: &[Slice]) -> Result<()> {
        match self.outcome {
            Outcome::Arrays(ref arrays) => {
                for (array, slice) in std::iter::zip(arrays, results) {
                    cx.output(array.output.clone(), array.dtype, [slice.clone()]);
                }
            }
            Outcome::Slots { fold, .. } => cx.read_into_out(&results[0], fold)?,
            Outcome::Counted { output, dtype, words, most } => {
                let count = cx.read_ahead_of(&results[1], &[&results[0]])?[0] as usize;
                ensure!(count <= most, "`count` is {count}, but `result` has room for {most}");
                cx.output(output, dtype, [results[0].words(0..count * words)]);
            }
        }
        Ok(())
    }
}

impl GpuVariant for Declared {
    fn needs(&self, _: &Case, _: &Cost, _: &Limits) -> Result<Needs, Skip> {
        if let Some(Obstacle::Dispatch(reason) | Obstacle::Adapter(reason)) = self.obstacle() {
            return Err(Skip::Because(reason.clone()));
        }
        let own = self.buffers.iter().filter(|buffer| buffer.role != Role::Input);
        Ok(Needs::memory(own.map(Buffer::bytes).sum()))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let mut slices = Vec::with_capacity(self.buffers.len());
        for (index, buffer) in self.buffers.iter().enumerate() {
            let slice = match buffer.role {
                Role::Input => cx.input(&buffer.name)?.whole()?.clone(),
                Role::Zeroed | Role::Unset => cx.scratch(("declared", index), buffer.words)?,
            };
            if buffer.role == Role::Zeroed {
                cx.fill(&slice, 0)?;
            }
            slices.push(slice);
        }
        for dispatch in self.dispatches.as_ref().ok().context("the kernel cannot run")? {
            let bound = dispatch.sources.iter().map(|source| match source {
                Source::Buffer(index) => slices[*index].clone(),
                Source::Params(slice) => slice.clone(),
            });
            cx.stream().run(&dispatch.program, bound.collect(), dispatch.grid);
        }
        self.finish(cx, &slices)
    }
}

fn compile(launch: &Launch, checked: bool, gpu: Option<&Gpu>) -> Result<Vec<Dispatch>, Obstacle> {
    let beyond = |error: anyhow::Error| Obstacle::Dispatch(format!("{error:#}"));
    for (step, _) in &launch.steps {
        step.within(gpu.map(Gpu::limits)).map_err(beyond)?;
    }
    let gpu = gpu.ok_or_else(|| Obstacle::Adapter("there is no adapter".into()))?;
    for buffer in &launch.buffers {
        let fits = Skip::unless_binds(&format!("`{}`", buffer.name), buffer.bytes(), gpu.limits());
        if let Err(Skip::Because(reason)) = fits {
            return Err(Obstacle::Adapter(reason));
        }
    }
    let mut dispatches = Vec::new();
    for (step, bindings) in &launch.steps {
        if let [feature, ..] = gpu.lacks(&step.module)[..] {
            return Err(Obstacle::Adapter(format!("the adapter has no {feature}")));
        }
        let program = gpu.program(&step.module, &step.pass.entry, &step.constants, checked);
        let program = program.context(step.pass.path.clone()).map_err(beyond)?;
        let sources = bindings.iter().map(|binding| match binding {
            Binding::Buffer(index) => Source::Buffer(*index),
            Binding::Params(words) => Source::Params(gpu.constant_buffer(words)),
        });
        if step.workgroups() > 0 {
            let grid = step.grid.map(|count| count as u32);
            dispatches.push(Dispatch { program, sources: sources.collect(), grid });
        }
    }
    Ok(dispatches)
}
