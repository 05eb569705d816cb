//! Compiling a kernel, and learning from its source what it binds.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use wgpu::naga;

use super::{Gpu, Kernel, shader};

pub(super) struct Pipeline {
    pub raw: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    /// The name and binding number of each buffer that the entry point uses.
    pub buffers: Vec<(String, u32)>,
    pub params_bytes: usize,
    pub checked: bool,
    pub compile_time: Duration,
}

impl Pipeline {
    pub fn compile(gpu: &Gpu, kernel: &Kernel, checked: bool) -> Result<Self> {
        let start = Instant::now();
        let mut defines = kernel.defines.to_vec();
        defines
            .extend((kernel.subgroups && gpu.limits().subgroups.is_some()).then_some("subgroups"));
        let wgsl = shader::expand(kernel.source, &defines)?;
        let (buffers, params_bytes) = reflect(&wgsl, kernel.entry)?;

        let constants: Vec<_> =
            kernel.constants.iter().flatten().map(|&(name, value)| (name, value.into())).collect();
        let raw = create(gpu, &wgsl, kernel.entry, &constants, checked)?;
        let layout = raw.get_bind_group_layout(0);
        Ok(Self { raw, layout, buffers, params_bytes, checked, compile_time: start.elapsed() })
    }
}

/// A kernel that does not compile leaves the device usable.
pub(super) fn create(
    gpu: &Gpu,
    wgsl: &str,
    entry: &str,
    constants: &[(&str, f64)],
    checked: bool,
) -> Result<wgpu::ComputePipeline> {
    let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
    let label = Some(entry);
    let descriptor =
        wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(wgsl.into()) };
    let module = if checked {
        gpu.device().create_shader_module(descriptor)
    } else {
        let checks = wgpu::ShaderRuntimeChecks::unchecked();
        // SAFETY: only `Kernel::builtin` kernels get here, and those that a suite vouches for with
        // `bounds_checks = false`. They keep within their bindings, end their loops and divide by
        // no zero, on any data.
        unsafe { gpu.device().create_shader_module_trusted(descriptor, checks) }
    };
    let raw = gpu.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: None,
        module: &module,
        entry_point: label,
        compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
        cache: None,
    });
    if let Some(error) = pollster::block_on(scope.pop()) {
        bail!("kernel `{entry}` does not compile: {error}");
    }
    Ok(raw)
}

/// The buffers that `entry` uses, and the size of its immediates.
fn reflect(wgsl: &str, entry: &str) -> Result<(Vec<(String, u32)>, usize)> {
    let module =
        naga::front::wgsl::parse_str(wgsl).map_err(|error| anyhow!(error.emit_to_string(wgsl)))?;
    let flags = naga::valid::ValidationFlags::all();
    let info = naga::valid::Validator::new(flags, naga::valid::Capabilities::all())
        .validate(&module)
        .map_err(|error| anyhow!(error.emit_to_string(wgsl)))?;
    let index = module.entry_points.iter().position(|point| point.name == entry);
    let uses = info.get_entry_point(index.with_context(|| format!("no entry point `{entry}`"))?);

    let (mut buffers, mut params_bytes) = (Vec::new(), 0);
    for (_, variable) in module.global_variables.iter().filter(|(id, _)| !uses[*id].is_empty()) {
        if let (Some(name), Some(place)) = (&variable.name, &variable.binding) {
            buffers.push((name.clone(), place.binding));
        } else if variable.space == naga::AddressSpace::Immediate {
            params_bytes = module.types[variable.ty].inner.size(module.to_ctx()) as usize;
        }
    }
    Ok((buffers, params_bytes))
}
