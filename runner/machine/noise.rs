//! What would make timings noisy or misleading, and what to do about it.

use super::host;
use crate::model::{Cpu, Environment};

pub fn warnings(environment: &Environment, cpu: &Cpu) -> Vec<String> {
    let mut warnings = Vec::new();
    if !environment.optimized {
        warnings.push(
            "This is a debug build, which slows the CPU side most. Build with --release.".into(),
        );
    }
    if is_busy(environment.load, cpu) {
        let percent = environment.load * 100.0;
        warnings.push(format!(
            "Other programs were using {percent:.0}% of the CPU at the start. Close them, or wait."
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
    warnings
}

pub fn is_busy(load: f64, cpu: &Cpu) -> bool {
    load > 0.1 && load * cpu.threads as f64 > 0.5
}
