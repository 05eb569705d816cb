//! `breakeven doctor`.

use super::exit::{Exit, Outcome, failed};
use super::selection::AdapterChoice;
use super::table::table;
use crate::gpu;
use crate::model::{Adapter, Ceilings, Machine, units};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    adapter: AdapterChoice,
}

pub fn run(args: &Args) -> Outcome {
    let _machine = super::take_machine()?;
    let (mut crew, machine) = args.adapter.start()?;
    super::print(&format!("Machine {}\n{}", machine.id, host(&machine)));
    for found in gpu::adapters() {
        let chosen = if machine.adapter.as_ref() == Some(&found) { " (in use)" } else { "" };
        super::print(&format!("\nAdapter {}{chosen}\n{}", found.name, adapter(&found)));
    }
    if !machine.has_gpu() {
        super::print("\nNo GPU is in use, so every verdict will be `no-gpu`.");
        if cfg!(target_os = "linux") {
            super::print("A GPU needs its Vulkan driver, and the loader (libvulkan1).");
        }
    }
    super::print(&format!("\nCeilings\n{}", ceilings(&crew.ceilings().map_err(failed)?)));
    let warnings = machine.environment.warnings.iter().map(|warning| [warning.clone()]);
    let noise = Some(table("  ", warnings)).filter(|noise| !noise.is_empty());
    super::print(&format!("\nNoise\n{}", noise.as_deref().unwrap_or("  Nothing found.")));
    Ok(Exit::Done)
}

fn fields<'a>(rows: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    table("  ", rows.into_iter().filter_map(|(name, value)| Some([name.into(), value?])))
}

fn host(Machine { cpu, memory_bytes, environment, .. }: &Machine) -> String {
    let versions = format!(
        "breakeven {}, wgpu {}, {}",
        environment.breakeven, environment.wgpu, environment.compiler
    );
    fields([
        (
            "CPU",
            Some(format!(
                "{}, {} cores, {} threads, {}",
                cpu.model, cpu.cores, cpu.threads, cpu.simd
            )),
        ),
        ("last-level cache", cpu.cache_bytes.map(units::bytes)),
        ("memory", Some(units::bytes(*memory_bytes))),
        ("system", Some(environment.os.clone())),
        ("versions", Some(versions)),
    ])
}

fn adapter(adapter: &Adapter) -> String {
    let limits = &adapter.limits;
    let workgroup = format!(
        "{} threads, {}",
        limits.workgroup_threads,
        units::bytes(limits.workgroup_bytes.into())
    );
    let subgroups =
        limits.subgroups.map_or("none".into(), |[least, most]| format!("{least} to {most} lanes"));
    fields([
        ("kind", Some(format!("{}, {}", adapter.class, adapter.backend))),
        ("driver", Some(adapter.driver.clone()).filter(|driver| !driver.is_empty())),
        ("memory", Some(if adapter.unified_memory { "unified" } else { "discrete" }.into())),
        ("largest binding", Some(units::bytes(limits.binding_bytes))),
        ("largest workgroup", Some(workgroup)),
        ("subgroups", Some(subgroups)),
        ("timestamps", Some(if adapter.timestamps { "yes" } else { "no" }.into())),
    ])
}

fn ceilings(ceilings: &Ceilings) -> String {
    let both = |unit: fn(f64) -> String, all, one| {
        Some(format!("{} ({} on one thread)", unit(all), unit(one)))
    };
    fields([
        (
            "CPU memory",
            both(
                units::bytes_per_second,
                ceilings.cpu_bandwidth,
                ceilings.cpu_bandwidth_one_thread,
            ),
        ),
        ("CPU arithmetic", both(units::flops, ceilings.cpu_flops, ceilings.cpu_flops_one_thread)),
        ("GPU memory", ceilings.gpu_bandwidth.map(units::bytes_per_second)),
        ("GPU arithmetic", ceilings.gpu_flops.map(units::flops)),
        ("upload", ceilings.upload.map(units::bytes_per_second)),
        ("download", ceilings.download.map(units::bytes_per_second)),
        ("one submit", ceilings.submit_floor_ns.map(units::nanoseconds)),
    ])
}
