//! What would make timings noisy or misleading, and what to do about it.

use super::host;
use crate::model::{Adapter, AdapterClass, Cpu, Environment};

pub fn warnings(environment: &Environment, cpu: &Cpu, adapter: Option<&Adapter>) -> Vec<String> {
    let mut warnings = Vec::new();
    if !environment.optimized {
        warnings.push(
            "This is a debug build, which slows the CPU side most. Build with --release.".into(),
        );
    }
    let busy_threads = environment.load * cpu.threads as f64;
    if busy_threads > 0.5 && environment.load > 0.1 {
        let percent = environment.load * 100.0;
        warnings.push(format!(
            "Other programs were using {percent:.0}% of the CPU. Close them, or wait."
        ));
    }
    if environment.on_battery == Some(true) {
        warnings.push("The machine is on battery, which lowers its clocks. Plug it in.".into());
    }
    if let Some(governor) = host::governor().filter(|governor| governor != "performance") {
        warnings.push(format!(
            "The CPU's governor is `{governor}`. `performance` gives steadier clocks."
        ));
    }
    if adapter.is_some_and(|adapter| adapter.class == AdapterClass::Virtual) {
        warnings.push(
            "The GPU is shared through a hypervisor. Confirm verdicts on real hardware.".into(),
        );
    }
    warnings
}
