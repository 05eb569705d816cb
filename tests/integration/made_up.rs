//! Runs made from formulas, so that a test knows the true answer.

use breakeven::model::{
    Adapter, AdapterClass, Bench, Block, Case, CaseResult, Ceilings, Cost, Cpu, Environment,
    Limits, Machine, OpInfo, Param, Regime, Run, RunInfo, Series, SeriesId, Side,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

type Formula = Box<dyn Fn(f64) -> f64>;

/// A bench whose series take the nanoseconds that formulas give for each point of its sweep.
pub struct MadeUp {
    pub bench: Bench,
    series: Vec<(SeriesId, Formula)>,
    /// The deviation of a series' log time from process to process.
    noise: f64,
    rng: Xoshiro256PlusPlus,
}

impl MadeUp {
    /// Sizes from 16Ki to 64Mi by fours, 1% noise, and no series yet.
    pub fn new(name: &str) -> Self {
        let bench = Bench::new(Case::new(name));
        let rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let sizes = (7..=13).map(|power| 4_i64.pow(power));
        Self { bench, series: Vec::new(), noise: 0.01, rng }.sweep("size", sizes)
    }

    /// A scan on [`machine`]: it loses in `transfer`, and in `resident` breaks even at 1.29M.
    pub fn scan(name: &str) -> Self {
        Self::new(name)
            .cpu("simd_1t", |size| 0.4 * size)
            .cpu("simd_mt", |size| 5e3 + 0.045 * size)
            .gpu("reduce", Regime::Transfer, |size| 7e4 + 0.14 * size)
            .gpu("reduce", Regime::Resident, |size| 6.18e4 + 0.001 * size)
    }

    pub fn sweep(mut self, axis: &str, values: impl IntoIterator<Item = impl Into<Param>>) -> Self {
        self.bench.sweep = axis.into();
        self.bench.axes = vec![(axis.into(), values.into_iter().map(Into::into).collect())];
        self
    }

    pub fn noise(self, noise: f64, seed: u64) -> Self {
        Self { noise, rng: Xoshiro256PlusPlus::seed_from_u64(seed), ..self }
    }

    pub fn cpu(self, variant: &str, time: impl Fn(f64) -> f64 + 'static) -> Self {
        self.series(variant, Side::Cpu, Regime::Host, time)
    }

    pub fn gpu(self, variant: &str, regime: Regime, time: impl Fn(f64) -> f64 + 'static) -> Self {
        self.series(variant, Side::Gpu, regime, time)
    }

    /// A variant whose name ends in `_1t` has one thread, and any other 16.
    pub fn series(
        mut self,
        variant: &str,
        side: Side,
        regime: Regime,
        time: impl Fn(f64) -> f64 + 'static,
    ) -> Self {
        let threads = if variant.ends_with("_1t") { 1 } else { 16 };
        self.series
            .push((SeriesId { variant: variant.into(), side, regime, threads }, Box::new(time)));
        self
    }

    /// The whole grid, measured on [`machine`].
    pub fn run(&mut self) -> Run {
        let info = RunInfo {
            id: "made-up".into(),
            started: "2027-01-01T00:00:00Z".into(),
            seconds: 1.0,
            complete: true,
            ..RunInfo::default()
        };
        let mut run = Run { info, machine: machine(), ..Run::default() };
        self.add_to(&mut run);
        run
    }

    pub fn add_to(&mut self, run: &mut Run) {
        run.ops.push(OpInfo::new(&self.bench.template.op, "A made-up op", "Values"));
        run.benches.push(self.bench.clone());
        for case in self.bench.sweeps().into_iter().flat_map(|sweep| sweep.cases) {
            run.cases.push(self.measure(case));
        }
    }

    /// Every series in 3 processes. Each unit of the axis costs 4 bytes and one FLOP.
    pub fn measure(&mut self, case: Case) -> CaseResult {
        let mut sweep_params = case.params.clone();
        let x = sweep_params.remove(&self.bench.sweep).unwrap().as_number().unwrap();
        let cost =
            Cost { stored_bytes: 4 * x as u64, result_bytes: 4, flops: x, ..Cost::default() };
        let ids: Vec<_> = self.series.iter().map(|(id, _)| id.clone()).collect();
        let series = ids.iter().cloned().map(Series::new).collect();
        let mut result =
            CaseResult { case, sweep_params, cost, versions: 1, series, ..CaseResult::default() };
        (0..3).for_each(|process| self.add_process(&mut result, process, &ids));
        result
    }

    pub fn add_process(&mut self, result: &mut CaseResult, process: u32, wanted: &[SeriesId]) {
        let x = result.case.number(&self.bench.sweep).unwrap();
        let mut jitter = |size: f64| (size * self.rng.sample::<f64, _>(StandardNormal)).exp();
        for (series, (id, time)) in result.series.iter_mut().zip(&self.series) {
            if wanted.contains(id) {
                let ns = time(x) * jitter(self.noise);
                let blocks = (0..2).map(|_| block(id, process, ns * jitter(self.noise / 4.0)));
                series.blocks.extend(blocks);
            }
        }
    }
}

fn block(id: &SeriesId, process: u32, ns: f64) -> Block {
    let shares: &[(&str, f64)] = match id.regime {
        Regime::Transfer => {
            &[("upload", 0.9), ("encode", 0.01), ("wait", 0.08), ("download", 0.01)]
        }
        Regime::Resident | Regime::Chained => {
            &[("encode", 0.1), ("wait", 0.88), ("download", 0.02)]
        }
        Regime::Host => &[("compute", 1.0)],
        Regime::HostUnprepared => &[("prepare", 0.5), ("compute", 0.5)],
    };
    Block {
        process,
        cpu_ns: None,
        samples_ns: [0.99, 1.0, 1.3].map(|scale| (ns * scale) as f32).into(),
        phases_ns: shares.iter().map(|&(name, share)| (name.into(), share * ns)).collect(),
    }
}

/// 16 cores and a discrete GPU.
pub fn machine() -> Machine {
    let limits = Limits {
        binding_bytes: 1 << 31,
        workgroup_bytes: 48 << 10,
        workgroup_threads: 1024,
        subgroups: Some([32, 32]),
    };
    Machine {
        id: "made-up".into(),
        cpu: Cpu {
            model: "Made-up CPU".into(),
            cores: 16,
            threads: 16,
            simd: "avx2".into(),
            cache_bytes: Some(32 << 20),
        },
        memory_bytes: 64 << 30,
        adapter: Some(Adapter {
            name: "Made-up GPU".into(),
            backend: "vulkan".into(),
            class: AdapterClass::Hardware,
            driver: "1.0".into(),
            unified_memory: false,
            timestamps: true,
            limits,
        }),
        environment: Environment { optimized: true, ..Environment::default() },
        ceilings: Ceilings {
            cpu_bandwidth: 100e9,
            cpu_bandwidth_one_thread: 12e9,
            cpu_flops: 1e12,
            cpu_flops_one_thread: 70e9,
            gpu_bandwidth: Some(4.5e12),
            gpu_flops: Some(50e12),
            upload: Some(33e9),
            download: Some(50e9),
            submit_floor_ns: Some(60e3),
        },
    }
}
