//! Plain WGSL that is known only at run time: compiling it, and recording its dispatches.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use hashbrown::HashMap;
use wgpu::BufferUsages;

use super::reflect::{Module, Variable};
use super::{Gpu, Slice, Stream, pipeline};

/// A compiled entry point.
pub struct Program {
    raw: wgpu::ComputePipeline,
    variables: Vec<Variable>,
    pub(super) checked: bool,
    pub(super) compile_time: Duration,
}

/// The text, the entry point, the bits of each constant, and whether it is checked.
pub(super) type ProgramKey = (String, String, Vec<(String, u64)>, bool);

/// A program that a stream has run, with the bind groups for each set of buffers it ran on.
pub(super) struct BoundProgram {
    pub program: Arc<Program>,
    groups: HashMap<Vec<Slice>, Vec<(u32, wgpu::BindGroup)>>,
}

impl Gpu {
    /// The optional features that `module` uses and this device lacks.
    pub fn lacks(&self, module: &Module) -> Vec<&'static str> {
        module.lacks(self.device().features())
    }

    /// Compiles an entry point, once for each setting. Only a suite that vouches for its kernel
    /// may leave it not `checked`.
    pub fn program(
        &self,
        module: &Module,
        entry: &str,
        constants: &BTreeMap<String, f64>,
        checked: bool,
    ) -> Result<Arc<Program>> {
        let bits = constants.iter().map(|(key, value)| (key.clone(), value.to_bits())).collect();
        let key = (module.wgsl().into(), entry.into(), bits, checked);
        let mut programs = self.programs();
        if let Some(program) = programs.get(&key) {
            return Ok(program.clone());
        }
        let (start, variables) = (Instant::now(), module.variables(entry)?);
        let constants: Vec<_> = constants.iter().map(|(key, &value)| (&**key, value)).collect();
        let raw = pipeline::create(self, module.wgsl(), entry, &constants, checked)?;
        let program = Arc::new(Program { raw, variables, checked, compile_time: start.elapsed() });
        programs.insert(key, program.clone());
        Ok(program)
    }

    /// A buffer that holds `words`, for a `var<uniform>` or a `var<storage>`.
    pub fn constant_buffer(&self, words: &[u32]) -> Slice {
        let usage = BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_DST;
        let buffer = self.buffer("params", size_of_val(words) as u64, usage);
        self.queue().write_buffer(&buffer, 0, bytemuck::cast_slice(words));
        Slice::whole(&buffer)
    }
}

impl Variable {
    /// How much of a buffer of `bytes` it sees. `arrayLength` is then exact, except that a last
    /// vector which is partly padding counts.
    pub fn bound_bytes(&self, bytes: u64) -> u64 {
        let padded = self.stride.filter(|stride| 16u64.is_multiple_of(*stride)).unwrap_or(1);
        bytes.max(1).next_multiple_of(padded.max(4))
    }
}

impl Program {
    fn bind(&self, gpu: &Gpu, slices: &[Slice]) -> Vec<(u32, wgpu::BindGroup)> {
        let mut groups = BTreeMap::<u32, Vec<_>>::new();
        for (variable, slice) in std::iter::zip(&self.variables, slices) {
            let size = wgpu::BufferSize::new(variable.bound_bytes(slice.bytes));
            let binding = wgpu::BufferBinding { buffer: &slice.buffer, offset: slice.offset, size };
            groups.entry(variable.group).or_default().push(wgpu::BindGroupEntry {
                binding: variable.binding,
                resource: wgpu::BindingResource::Buffer(binding),
            });
        }
        let create = |(index, entries): (u32, Vec<_>)| {
            let layout = &self.raw.get_bind_group_layout(index);
            let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
            (index, gpu.device().create_bind_group(&descriptor))
        };
        groups.into_iter().map(create).collect()
    }
}

impl Stream {
    /// Records a run of `program`, with a slice for each of its [`Module::variables`].
    pub fn run(&mut self, program: &Arc<Program>, slices: Vec<Slice>, [x, y, z]: [u32; 3]) {
        let bound = self.programs.entry(Arc::as_ptr(program).addr());
        let bound = bound
            .or_insert_with(|| BoundProgram { program: program.clone(), groups: HashMap::new() });
        let groups = bound.groups.entry(slices);
        let groups = groups.or_insert_with_key(|slices| program.bind(&self.gpu, slices)).clone();
        let pass = self.pass();
        pass.set_pipeline(&program.raw);
        for (index, group) in &groups {
            pass.set_bind_group(*index, group, &[]);
        }
        pass.dispatch_workgroups(x, y, z);
    }
}
