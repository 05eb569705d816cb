//! The fingerprint and the ceilings, and sharing the machine with other runs.

mod conditions;
mod cpu_ceilings;
mod gpu_ceilings;
mod gpu_clocks;
mod host;
mod lock;
mod noise;
mod scratch;

use anyhow::Result;

use crate::gpu::Gpu;
use crate::model::{Adapter, Ceilings, Cpu, Machine, hex_digest};

pub use conditions::Conditions;
pub use gpu_clocks::Waker;
pub use host::{cache_bytes, memory_bytes};
pub use lock::Lock;
pub use scratch::Scratch;

/// The machine, without its ceilings. Takes a moment, to see how busy it is.
pub fn fingerprint(adapter: Option<&Adapter>) -> Result<Machine> {
    let (cpu, memory_bytes) = (host::cpu()?, host::memory_bytes()?);
    let mut environment = host::environment()?;
    environment.warnings = noise::warnings(&environment, &cpu);
    Ok(Machine {
        id: id(&cpu, host::installed_bytes()?, adapter),
        cpu,
        memory_bytes,
        adapter: adapter.cloned(),
        environment,
        ceilings: Ceilings::default(),
    })
}

/// Measures with the threads of the current rayon pool.
pub fn ceilings(gpu: Option<&Gpu>) -> Result<Ceilings> {
    // Far beyond any cache, and still a small part of a small machine's memory.
    let bytes = (host::memory_bytes()? / 12).min(1 << 30) as usize & !0xf_ffff;
    let column =
        crate::data::Array::from_fn(bytes / 8, |index| crate::data::generate::mix(index as u64));
    let mut ceilings = cpu_ceilings::measure(&column);
    if let Some(gpu) = gpu {
        gpu_ceilings::measure(gpu, column, &mut ceilings)?;
        gpu.release()?;
    }
    Ok(ceilings)
}

fn id(cpu: &Cpu, memory_bytes: u64, adapter: Option<&Adapter>) -> String {
    // The kernel keeps a varying share of memory for itself.
    let memory_class = (memory_bytes as f64).log2().mul_add(2.0, 0.25).round();
    // A software adapter's name carries the version of its compiler.
    let adapter = adapter.map(|adapter| match adapter.class {
        crate::model::AdapterClass::Software => format!("software {}", adapter.backend),
        _ => format!("{} {}", adapter.name, adapter.backend),
    });
    let hardware =
        format!("{}\n{}\n{memory_class}\n{}", cpu.model, cpu.cores, adapter.unwrap_or_default());
    hex_digest(hardware, 12)
}

/// The shortest of several runs of `work`, in seconds. A ceiling is a best case.
fn fastest(runs: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    (0..runs).try_fold(f64::INFINITY, |best, _| {
        let start = std::time::Instant::now();
        work()?;
        Ok(best.min(start.elapsed().as_secs_f64()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_id_ignores_small_changes_in_memory() {
        let cpu = Cpu { model: "M".into(), cores: 8, ..Cpu::default() };
        let id = |gib: f64| id(&cpu, (gib * f64::from(1 << 30)) as u64, None);
        assert_eq!(id(16.0), id(15.3));
        assert_ne!(id(16.0), id(24.0));
    }
}
