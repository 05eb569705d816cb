//! Whether the machine turned busy, slow or battery-powered while it was measured.

use std::hint::black_box;

use anyhow::Result;

use super::{fastest, host, noise};
use crate::data::generate::mix;
use crate::model::Machine;

/// A core that takes this much longer than at its best has been slowed. Turbo steps are smaller.
const THROTTLED: f64 = 1.3;

/// One look at the machine, taken while the workers are idle.
#[derive(Clone, Copy, Debug)]
pub struct Conditions {
    load: f64,
    on_battery: bool,
    /// Of fixed work on one core. Few systems report throttling, and all show it in this.
    seconds: f64,
}

impl Conditions {
    pub fn now() -> Result<Self> {
        let work = || {
            black_box((0..100_000).fold(black_box(1), |state, _| mix(state)));
            Ok(())
        };
        // First, since a core cools while the load is read.
        let seconds = fastest(20, work)?;
        Ok(Self { seconds, load: host::load()?, on_battery: host::on_battery() == Some(true) })
    }

    /// What `looks` show, a sentence each.
    pub fn warnings(looks: &[Self], machine: &Machine) -> Vec<String> {
        let often = |count: usize| format!("in {count} of {} checks during the run", looks.len());
        let mut warnings = Vec::new();
        let loads = looks.iter().map(|look| look.load);
        let busy: Vec<_> = loads.filter(|&load| noise::is_busy(load, &machine.cpu)).collect();
        if let Some(most) = busy.iter().copied().reduce(f64::max) {
            warnings.push(format!(
                "Other programs were using up to {:.0}% of the CPU {}. Close them, and run again.",
                most * 100.0,
                often(busy.len()),
            ));
        }
        // Against the best so far, since a CPU that speeds up was only idle before.
        let slowings = looks.iter().scan(f64::INFINITY, |best, look| {
            *best = best.min(look.seconds);
            Some(look.seconds / *best)
        });
        let slow: Vec<_> = slowings.filter(|&ratio| ratio > THROTTLED).collect();
        if let Some(most) = slow.iter().copied().reduce(f64::max) {
            warnings.push(format!(
                "The CPU fell to as little as {:.0}% of its speed {}, as if throttled. Check its \
                 cooling and power mode, and run again.",
                100.0 / most,
                often(slow.len()),
            ));
        }
        let began_on_battery = machine.environment.on_battery == Some(true);
        if looks.iter().any(|look| look.on_battery != began_on_battery) {
            warnings.push(
                "The machine changed between battery and mains during the run. Plug it in, and run \
                 again."
                    .into(),
            );
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Cpu;

    #[test]
    fn each_change_for_the_worse_gets_a_sentence() {
        let machine = Machine { cpu: Cpu { threads: 8, ..Cpu::default() }, ..Machine::default() };
        let calm = Conditions { load: 0.03, on_battery: false, seconds: 1.0 };
        let after = |look| Conditions::warnings(&[calm, look, calm], &machine).join("\n");
        assert_eq!(after(Conditions { seconds: 1.1, ..calm }), "");
        assert!(after(Conditions { load: 0.6, ..calm }).contains("60% of the CPU in 1 of 3"));
        assert!(after(Conditions { seconds: 2.0, ..calm }).contains("50% of its speed"));
        assert!(after(Conditions { on_battery: true, ..calm }).contains("battery"));
        let waking = [Conditions { seconds: 2.0, ..calm }, calm];
        assert!(Conditions::warnings(&waking, &machine).is_empty());
    }
}
