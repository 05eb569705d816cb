//! What the operating system says about the machine.

use std::fs;
use std::process::Command;

use anyhow::Result;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::kernels::distance::lanes;
use crate::model::{Cpu, Environment};

pub fn cpu() -> Result<Cpu> {
    let (model, threads) = crate::processor::identify()?;
    let bits = lanes() * 32;
    Ok(Cpu {
        model,
        cores: System::physical_core_count().unwrap_or(threads),
        threads,
        simd: match (std::env::consts::ARCH, bits) {
            ("aarch64", _) => "NEON".into(),
            ("x86_64", 512) => "AVX-512".into(),
            ("x86_64", 256) => "AVX2".into(),
            _ => format!("{bits}-bit"),
        },
        cache_bytes: cache_bytes(),
    })
}

pub fn installed_bytes() -> Result<u64> {
    let mut system = System::new()?;
    system.refresh_memory();
    Ok(system.total_memory())
}

/// The machine's memory, or the limit of this process's container or control group.
pub fn memory_bytes() -> Result<u64> {
    let mut system = System::new()?;
    system.refresh_memory();
    let own = Pid::from_u32(std::process::id());
    let only_own = ProcessesToUpdate::Some(&[own]);
    system.refresh_processes_specifics(only_own, false, ProcessRefreshKind::nothing());
    let limits = [system.cgroup_limits(), system.process(own).and_then(|it| it.cgroup_limits())];
    let limits = limits.into_iter().flatten().map(|limits| limits.total_memory);
    Ok(limits.fold(system.total_memory(), u64::min))
}

/// The share of all cores that is in use. It takes a moment.
pub fn load() -> Result<f64> {
    let mut system = System::new()?;
    system.refresh_cpu_usage();
    std::thread::sleep(sysinfo::MINIMUM_CPU_UPDATE_INTERVAL);
    system.refresh_cpu_usage();
    Ok(f64::from(system.global_cpu_usage()) / 100.0)
}

pub fn environment() -> Result<Environment> {
    Ok(Environment {
        os: System::long_os_version().unwrap_or_else(|_| std::env::consts::OS.into()),
        compiler: env!("BREAKEVEN_RUSTC").into(),
        wgpu: env!("BREAKEVEN_WGPU").into(),
        breakeven: env!("CARGO_PKG_VERSION").into(),
        optimized: matches!(env!("BREAKEVEN_OPT_LEVEL"), "2" | "3") && !cfg!(debug_assertions),
        load: load()?,
        on_battery: on_battery(),
        warnings: Vec::new(),
    })
}

/// The frequency governor, where Linux has one.
pub fn governor() -> Option<String> {
    system_files("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor").next()
}

/// The largest cache that one core has.
pub fn cache_bytes() -> Option<u64> {
    if cfg!(target_os = "macos") {
        let size = |name| output("sysctl", &["-n", name])?.parse().ok();
        return ["hw.perflevel0.l2cachesize", "hw.l2cachesize", "hw.l3cachesize"]
            .into_iter()
            .filter_map(size)
            .max();
    }
    let sizes = system_files("/sys/devices/system/cpu/cpu0/cache/index*/size");
    sizes.filter_map(|size| size.strip_suffix('K')?.parse::<u64>().ok()).max().map(|kib| kib << 10)
}

pub fn on_battery() -> Option<bool> {
    if cfg!(target_os = "macos") {
        return Some(output("pmset", &["-g", "ps"])?.contains("Battery Power"));
    }
    system_files("/sys/class/power_supply/BAT*/status").map(|status| status == "Discharging").max()
}

fn system_files(pattern: &str) -> impl Iterator<Item = String> {
    let paths = glob::glob(pattern).into_iter().flatten().flatten();
    paths.filter_map(|path| Some(fs::read_to_string(path).ok()?.trim().into()))
}

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}
