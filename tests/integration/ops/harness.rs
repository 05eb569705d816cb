//! Runs every variant of a case, in every regime, on several kinds of device.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use breakeven::data::{Data, Files, read};
use breakeven::gpu::{Gpu, GpuOptions};
use breakeven::model::{AdapterClass, Case, Checked, Columns, FileInput, Regime, Side};
use breakeven::op::{Devices, Inputs, Operator, Registry, Source, Variant};
use proptest::test_runner::{Config, RngSeed};

/// The largest binding of the cramped device, which makes small inputs split.
pub const SMALL_BINDING: usize = 1 << 16;

/// Set, to the expected size, in the processes that test other subgroup sizes.
pub const ONLY_LANES: &str = "BREAKEVEN_TEST_LANES";

/// Sizes around a vector, a subgroup, a workgroup, a tile and a binding of the cramped device.
pub const EDGE_SIZES: [usize; 17] =
    [0, 1, 2, 3, 5, 33, 255, 256, 257, 1023, 1025, 4096, 4097, 16_383, 16_384, 16_385, 50_001];

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(breakeven::ops::builtin);

/// The adapter as it is; then with checks, as a discrete GPU; then cramped and without subgroups.
static DEVICES: LazyLock<Vec<(&str, Devices)>> = LazyLock::new(|| {
    let checked =
        GpuOptions { bounds_checks: true, unified_memory: Some(false), ..Default::default() };
    let binding_bytes = Some(SMALL_BINDING as u64);
    let cramped = GpuOptions { binding_bytes, without_subgroups: true, ..checked.clone() };
    let open = |options| Devices { gpu: Gpu::open(&options).unwrap() };
    let mut devices = vec![("plain", open(GpuOptions::default()))];
    let adapter = devices[0].1.gpu.as_ref().map(Gpu::adapter);
    assert!(adapter.is_some() || cfg!(target_os = "macos"), "no adapter; `make test` installs one");
    match std::env::var(ONLY_LANES) {
        Err(_) => devices.extend([("checked", open(checked)), ("cramped", open(cramped))]),
        Ok(lanes) => {
            if let Some(adapter) = adapter.filter(|adapter| adapter.class == AdapterClass::Software)
            {
                assert_eq!(adapter.limits.subgroups, Some([lanes.parse().unwrap(); 2]));
            }
        }
    }
    devices
});

/// Property tests that draw the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

/// Checks every variant on generated inputs, and returns what they answered.
pub fn assert_right(case: &Case) -> Checked {
    assert_right_from(case, &Files::new())
}

/// Checks every variant on inputs made from `files`. The case must give its row counts.
pub fn assert_right_from(case: &Case, files: &Files) -> Checked {
    let operator = REGISTRY.get(&case.op).unwrap();
    let (_, case) = operator.resolve(case, files).unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let source = Source { files, scratch: scratch.path() };
    let inputs = operator.op.generate(&case, &source).unwrap();
    if let Some((inputs, reference)) = operator.op.exact_inputs(&case).unwrap() {
        check_variants(operator, &case, files, &inputs, &reference);
    }
    let reference = operator.op.reference(&case, &inputs).unwrap();
    check_variants(operator, &case, files, &inputs, &reference)
}

/// Checks every variant on exactly these inputs, which the case must describe.
pub fn assert_right_on(case: &Case, inputs: &Data) -> Checked {
    let (operator, case, reference) = oracle(case, inputs);
    check_variants(operator, &case, &Files::new(), inputs, &reference)
}

/// What each variant answered, in each regime on each device, for inputs made from `files`.
pub fn every_answer(case: &Case, files: &Files) -> Vec<Checked> {
    let operator = REGISTRY.get(&case.op).unwrap();
    let (_, case) = operator.resolve(case, files).unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let source = Source { files, scratch: scratch.path() };
    let inputs = operator.op.generate(&case, &source).unwrap();
    answers(operator, &case, files, &inputs, &operator.op.reference(&case, &inputs).unwrap())
}

/// An op's inputs, each given as its name, a real table and a column; if the real data is there.
pub fn real_columns(op: &str, inputs: &[[&str; 3]]) -> Option<Files> {
    let folder = PathBuf::from(std::env::var_os("BREAKEVEN_TEST_DATA")?).join("inputs");
    let inputs = inputs.iter().map(|&[name, file, column]| {
        let (paths, columns) =
            (vec![folder.join(file)], (!column.is_empty()).then(|| Columns::Name(column.into())));
        (name.into(), FileInput { paths, columns, header: None })
    });
    Some(read::files(&inputs.collect(), &REGISTRY.get(op).unwrap().info).unwrap())
}

/// An op's inputs, each given as its name and the contents of a file.
pub fn written(op: &str, inputs: &[(&str, &[u8])]) -> anyhow::Result<Files> {
    let folder = tempfile::tempdir()?;
    let inputs = inputs.iter().map(|&(name, contents)| {
        let path = folder.path().join(name);
        std::fs::write(&path, contents).unwrap();
        (name.into(), FileInput { paths: vec![path], columns: None, header: None })
    });
    read::files(&inputs.collect(), &REGISTRY.get(op)?.info)
}

/// Why a case cannot run at all.
pub fn refusal(case: &Case, files: &Files) -> String {
    let operator = REGISTRY.get(&case.op).unwrap();
    let planned =
        operator.resolve(case, files).and_then(|(_, case)| operator.op.plan(&case, files));
    format!("{:#}", planned.unwrap_err())
}

/// A section of the right answers that come with the real data.
pub fn expected(section: &str) -> toml::Value {
    let folder = PathBuf::from(std::env::var_os("BREAKEVEN_TEST_DATA").unwrap());
    let text = std::fs::read_to_string(folder.join("inputs/expected.toml")).unwrap();
    text.parse::<toml::Table>().unwrap().remove(section).unwrap()
}

/// Why each GPU variant fails on inputs that the oracle has not seen.
pub fn gpu_failures(case: &Case, data: &Data) -> Vec<String> {
    let (operator, devices) = (REGISTRY.get(&case.op).unwrap(), &DEVICES[0].1);
    let inputs = Inputs::new(&operator.info, case.clone(), vec![data.clone()]);
    let runs = |variant: &&Variant| {
        variant.info.side == Side::Gpu && !variant.info.by_request && devices.gpu.is_some()
    };
    let failure = |variant: &Variant| {
        let prepared = variant.prepare(devices, &inputs, Default::default()).unwrap();
        let call = prepared.caller().unwrap().call(Regime::Resident, 0, &mut Data::new());
        call.unwrap_err().to_string()
    };
    operator.variants.iter().filter(runs).map(failure).collect()
}

/// The oracle's objection to `got`.
pub fn rejection(case: &Case, inputs: &Data, got: &Data) -> String {
    let (operator, case, reference) = oracle(case, inputs);
    format!("{:#}", operator.op.check(&case, inputs, &reference, got).unwrap_err())
}

fn oracle(case: &Case, inputs: &Data) -> (&'static Operator, Case, Data) {
    let operator = REGISTRY.get(&case.op).unwrap();
    let (_, case) = operator.resolve(case, &Files::new()).unwrap();
    let reference = operator.op.reference(&case, inputs).unwrap();
    (operator, case, reference)
}

fn check_variants(
    operator: &Operator,
    case: &Case,
    files: &Files,
    data: &Data,
    reference: &Data,
) -> Checked {
    answers(operator, case, files, data, reference).pop().unwrap()
}

fn answers(
    operator: &Operator,
    case: &Case,
    files: &Files,
    data: &Data,
    reference: &Data,
) -> Vec<Checked> {
    static POOLS: LazyLock<[rayon::ThreadPool; 2]> = LazyLock::new(|| {
        [1, 5].map(|n| rayon::ThreadPoolBuilder::new().num_threads(n).build().unwrap())
    });
    let cost = operator.op.plan(case, files).unwrap();
    let mut answers = Vec::new();
    for (index, (device, devices)) in DEVICES.iter().enumerate() {
        let inputs: Arc<Inputs> = Inputs::new(&operator.info, case.clone(), vec![data.clone()]);
        for variant in &operator.variants {
            // CPU variants take one pool for each of the first two devices.
            let pool = match (variant.info.side, POOLS.get(index)) {
                (Side::Cpu, None) => continue,
                (_, pool) => pool.unwrap_or(&POOLS[1]),
            };
            // A split is of two variants that are checked anyway, and takes many calls to measure.
            if variant.info.side == Side::Hybrid {
                continue;
            }
            let Ok(needs) = variant.needs(case, &cost, devices) else { continue };
            let place = format!("{case}, {} on the {device} device", variant.info.name);
            let outcome = pool.install(|| {
                let mut caller = variant.prepare(devices, &inputs, needs)?.caller()?;
                let mut out = Data::new();
                // The first regime runs again, to catch state left over from a call.
                let regimes = variant.regimes(&cost, &needs);
                for &regime in regimes.iter().cycle().take(regimes.len().max(2)) {
                    caller.call_for_check(regime, 0, &mut out)?;
                    answers.push(operator.op.check(case, data, reference, &out)?);
                    // As tuning may, after the first call.
                    let geometries = caller.geometries();
                    caller
                        .set_geometry(geometries[if index > 0 { geometries.len() - 1 } else { 0 }]);
                }
                anyhow::Ok(())
            });
            outcome.unwrap_or_else(|error| panic!("{place}: {error:#}"));
        }
    }
    assert!(!answers.is_empty(), "no variant runs {case}");
    answers
}
