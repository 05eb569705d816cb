//! A variant that shares one input between a CPU variant and a GPU variant, in a measured ratio.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};

use super::driver::Driver;
use super::{Caller, Devices, Inputs, Needs, Prepared, Skip, Variant};
use crate::data::{Array, Data};
use crate::model::{Case, Clock, Cost, OpInfo, Regime, Side};

/// Makes an op's result from those of the first rows and of the rest.
pub type Join = fn(&Case, [&Data; 2], &mut Data) -> Result<()>;

/// Each trial times both sides at once, and moves the cut to where they would end together.
const TRIALS: usize = 3;
const CALLS_PER_TRIAL: usize = 3;

/// Each side keeps so much, so that its speed can still be measured.
const LEAST_SHARE: f64 = 1.0 / 256.0;

pub(super) struct SplitDriver {
    pub info: OpInfo,
    /// The first of each side that runs a case is used.
    pub variants: Vec<Variant>,
    pub join: Join,
}

impl SplitDriver {
    /// The CPU's and the GPU's, each with its needs.
    fn sides(
        &self,
        case: &Case,
        cost: &Cost,
        devices: &Devices,
    ) -> Result<[(Variant, Needs); 2], Skip> {
        let first = |side| {
            let own = self.variants.iter().filter(|variant| variant.info.side == side);
            let mut needs =
                own.map(|it| it.needs(case, cost, devices).map(|needs| (it.clone(), needs)));
            needs
                .find(|needs| !matches!(needs, Err(Skip::Irrelevant)))
                .unwrap_or(Err(Skip::Irrelevant))
        };
        Ok([first(Side::Cpu)?, first(Side::Gpu)?])
    }
}

impl Driver for SplitDriver {
    fn needs(&self, case: &Case, cost: &Cost, devices: &Devices) -> Result<Needs, Skip> {
        let [(_, cpu), (_, gpu)] = self.sides(case, cost, devices)?;
        // Each of two regimes has its own cut of the inputs, and its own results.
        let each = cpu.memory_bytes + gpu.memory_bytes + 2 * cost.stored_bytes + cost.result_bytes;
        Ok(Needs::memory(2 * each as usize))
    }

    fn prepare(
        self: Arc<Self>,
        devices: &Devices,
        inputs: &Arc<Inputs>,
        _: Needs,
    ) -> Result<Arc<dyn Prepared>> {
        let sides = self
            .sides(&inputs.case, &Cost::default(), devices)
            .ok()
            .context("a side cannot run")?;
        Ok(Arc::new(Shared {
            driver: self,
            devices: devices.clone(),
            inputs: inputs.clone(),
            sides,
        }))
    }
}

struct Shared {
    driver: Arc<SplitDriver>,
    devices: Devices,
    inputs: Arc<Inputs>,
    sides: [(Variant, Needs); 2],
}

impl Prepared for Shared {
    fn caller(self: Arc<Self>) -> Result<Box<dyn Caller>> {
        Ok(Box::new(SplitCaller { shared: self, cuts: BTreeMap::new(), clock: Clock::default() }))
    }
}

/// One side's part of the input.
struct Half {
    caller: Box<dyn Caller>,
    regime: Regime,
    out: Data,
}

impl Half {
    /// Returns its seconds.
    fn call(&mut self, version: usize, for_check: bool) -> Result<f64> {
        let (start, Self { caller, regime, out }) = (Instant::now(), self);
        caller.start_clock(*regime);
        let call = if for_check { Caller::call_for_check } else { Caller::call };
        call(&mut **caller, *regime, version, out).map(|()| start.elapsed().as_secs_f64())
    }
}

/// The CPU has the first rows.
struct Cut {
    gpu_share: f64,
    halves: [Half; 2],
}

impl Cut {
    fn new(shared: &Shared, regime: Regime, gpu_share: f64) -> Result<Self> {
        let Shared { driver, devices, inputs, sides } = shared;
        let size = inputs.case.count("size")?;
        let middle = size - (size as f64 * gpu_share) as usize;
        let half = |side: usize, rows: std::ops::Range<usize>, regime| {
            let cut = |version: &Data| {
                let mut cut = version.clone();
                for (name, array) in version.arrays().filter(|(name, _)| !inputs.is_per_call(name))
                {
                    cut.insert(name, rows_of(array, rows.clone()));
                }
                cut
            };
            let (case, (variant, needs)) =
                (inputs.case.clone().with("size", rows.len()), &sides[side]);
            let inputs = Inputs::new(&driver.info, case, inputs.versions.iter().map(cut).collect());
            let caller = variant.prepare(devices, &inputs, *needs)?.caller()?;
            anyhow::Ok(Half { caller, regime, out: Data::new() })
        };
        Ok(Self {
            gpu_share,
            halves: [half(0, 0..middle, Regime::Host)?, half(1, middle..size, regime)?],
        })
    }

    fn measured(shared: &Shared, regime: Regime) -> Result<Self> {
        let mut cut = Self::new(shared, regime, 0.5)?;
        for _ in 0..TRIALS {
            let mut least = [f64::MAX; 2];
            for _ in 0..CALLS_PER_TRIAL {
                let [cpu, gpu] = cut.call(0, false)?;
                least = [least[0].min(cpu), least[1].min(gpu)];
            }
            let [cpu_speed, gpu_speed] =
                [(1.0 - cut.gpu_share) / least[0], cut.gpu_share / least[1]];
            drop(cut);
            let share = gpu_speed / (cpu_speed + gpu_speed);
            cut = Self::new(shared, regime, share.clamp(LEAST_SHARE, 1.0 - LEAST_SHARE))?;
        }
        Ok(cut)
    }

    fn call(&mut self, version: usize, for_check: bool) -> Result<[f64; 2]> {
        let [cpu, gpu] = &mut self.halves;
        // The GPU's side starts at once, and other threads of the pool take up the CPU's.
        let (gpu, cpu) =
            rayon::join(|| gpu.call(version, for_check), || cpu.call(version, for_check));
        Ok([cpu?, gpu?])
    }
}

fn rows_of(array: &Array, rows: std::ops::Range<usize>) -> Array {
    let row_bytes = array.width() * array.dtype().bytes();
    let mut part = Array::zeroed(array.dtype(), &[&[rows.len()], &array.shape()[1..]].concat());
    part.bytes_mut().copy_from_slice(&array.bytes()[rows.start * row_bytes..rows.end * row_bytes]);
    part
}

struct SplitCaller {
    shared: Arc<Shared>,
    /// Measured in a regime's first call, which is a check.
    cuts: BTreeMap<Regime, Cut>,
    clock: Clock,
}

impl SplitCaller {
    fn run(
        &mut self,
        regime: Regime,
        version: usize,
        out: &mut Data,
        for_check: bool,
    ) -> Result<()> {
        if !self.cuts.contains_key(&regime) {
            self.cuts.insert(regime, Cut::measured(&self.shared, regime)?);
        }
        let cut = self.cuts.get_mut(&regime).expect("inserted above");
        self.clock.enter("compute");
        cut.call(version, for_check)?;
        self.clock.enter("join");
        (self.shared.driver.join)(
            &self.shared.inputs.case,
            cut.halves.each_ref().map(|it| &it.out),
            out,
        )
    }
}

impl Caller for SplitCaller {
    fn reset(&mut self, _: usize, _: &mut Data) -> Result<()> {
        Ok(())
    }

    fn call(&mut self, regime: Regime, version: usize, out: &mut Data) -> Result<()> {
        self.run(regime, version, out, false)
    }

    fn call_for_check(&mut self, regime: Regime, version: usize, out: &mut Data) -> Result<()> {
        out.poison();
        self.run(regime, version, out, true)
    }

    fn start_clock(&mut self, _: Regime) {
        self.clock.start("compute");
    }

    fn clock(&mut self) -> &mut Clock {
        &mut self.clock
    }

    fn gpu_share(&self, regime: Regime) -> Option<f64> {
        self.cuts.get(&regime).map(|cut| cut.gpu_share)
    }
}
