//! Finding adapters, and telling a real GPU from a virtual or a software one.

use anyhow::{Result, bail};

use crate::model::{Adapter, AdapterClass, Limits};

/// What `#if subgroups` stands for. Metal and Vulkan offer both or neither.
pub(super) const SUBGROUPS: wgpu::Features =
    wgpu::Features::SUBGROUP.union(wgpu::Features::SUBGROUP_BARRIER);

/// Parameters travel as immediates, and kernels write small results straight to mapped memory.
pub(super) const REQUIRED: wgpu::Features =
    wgpu::Features::IMMEDIATES.union(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS);

/// Every usable adapter, the default first.
pub fn adapters() -> Vec<Adapter> {
    ranked(wgpu::InstanceFlags::empty()).iter().map(describe).collect()
}

/// The best adapter whose name contains `name`. Only a name that matches none is an error.
pub(super) fn choose(
    name: Option<&str>,
    flags: wgpu::InstanceFlags,
) -> Result<Option<wgpu::Adapter>> {
    let Some(name) = name.map(str::to_lowercase) else {
        return Ok(ranked(flags).into_iter().next());
    };
    if name == "none" {
        return Ok(None);
    }
    let mut found = ranked(flags);
    let mut names: Vec<_> = found.iter().map(|adapter| adapter.get_info().name).collect();
    if let Some(index) = names.iter().position(|full| full.to_lowercase().contains(&name)) {
        return Ok(Some(found.swap_remove(index)));
    }
    names.push("none".into());
    bail!("no adapter's name contains `{name}`; choose from: {}", names.join("; "))
}

fn ranked(flags: wgpu::InstanceFlags) -> Vec<wgpu::Adapter> {
    let backends = wgpu::Backends::METAL | wgpu::Backends::VULKAN;
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        flags,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let mut found = pollster::block_on(instance.enumerate_adapters(backends));
    found.retain(|adapter| adapter.features().contains(REQUIRED));
    found.sort_by_key(|adapter| {
        let info = adapter.get_info();
        (classify(&info.name, info.device_type), info.device_type != wgpu::DeviceType::DiscreteGpu)
    });
    found
}

pub(super) fn describe(adapter: &wgpu::Adapter) -> Adapter {
    let (info, limits, features) = (adapter.get_info(), adapter.limits(), adapter.features());
    let subgroups = [info.subgroup_min_size, info.subgroup_max_size];
    Adapter {
        class: classify(&info.name, info.device_type),
        backend: info.backend.to_string(),
        driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
        unified_memory: matches!(
            info.device_type,
            wgpu::DeviceType::IntegratedGpu | wgpu::DeviceType::Cpu
        ),
        timestamps: features.contains(wgpu::Features::TIMESTAMP_QUERY),
        limits: Limits {
            // Rounded down, so that padding a buffer never takes it past the limit.
            binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
                & !255,
            workgroup_bytes: limits.max_compute_workgroup_storage_size,
            workgroup_threads: limits.max_compute_invocations_per_workgroup,
            subgroups: features.contains(SUBGROUPS).then_some(subgroups),
        },
        name: info.name,
    }
}

/// Drivers that pass through to another device misreport their type, so the name counts too.
fn classify(name: &str, device_type: wgpu::DeviceType) -> AdapterClass {
    let name = name.to_lowercase();
    let named = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if device_type == wgpu::DeviceType::Cpu || named(&["llvmpipe", "swiftshader", "basic render"]) {
        AdapterClass::Software
    } else if device_type == wgpu::DeviceType::VirtualGpu || named(&["paravirtual", "virtio"]) {
        AdapterClass::Virtual
    } else {
        AdapterClass::Hardware
    }
}

#[cfg(test)]
mod tests {
    use wgpu::DeviceType::{Cpu, IntegratedGpu, VirtualGpu};

    use super::*;

    #[test]
    fn only_a_real_gpu_is_hardware() {
        assert_eq!(classify("Apple M2", IntegratedGpu), AdapterClass::Hardware);
        assert_eq!(classify("Apple Paravirtual device", IntegratedGpu), AdapterClass::Virtual);
        assert_eq!(classify("Virtio-GPU Venus (llvmpipe)", VirtualGpu), AdapterClass::Software);
        assert_eq!(classify("anything", Cpu), AdapterClass::Software);
    }
}
