//! What tells one machine's processor from another's, in every build.

use anyhow::Result;
use sysinfo::{CpuRefreshKind, System};

/// Its model, and the threads that this process may use.
pub fn identify() -> Result<(String, usize)> {
    let mut system = System::new()?;
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    let model = system.cpus().first().map_or("unknown", |cpu| cpu.brand()).trim();
    Ok((model.into(), std::thread::available_parallelism()?.get()))
}
