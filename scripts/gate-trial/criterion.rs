//! The trial's cases under criterion's defaults: each op's first CPU variant, on one thread.

use std::collections::BTreeMap;

use breakeven::data::{Data, Files};
use breakeven::model::{Case, Params, Regime};
use breakeven::op::{Devices, Inputs, Source};
use criterion::{Criterion, criterion_group, criterion_main};

fn suite() -> Vec<Case> {
    let mut suite: BTreeMap<String, Vec<toml::Table>> =
        toml::from_str(include_str!("suite.toml")).unwrap();
    let case = |mut bench: toml::Table| {
        bench.remove("variants");
        let case = Case::new(bench.remove("op").unwrap().as_str().unwrap());
        Case { params: bench.try_into::<Params>().unwrap(), ..case }
    };
    suite.remove("bench").unwrap().into_iter().map(case).collect()
}

fn cases(criterion: &mut Criterion) {
    let (registry, files, devices) = (breakeven::ops::builtin(), Files::new(), Devices::default());
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    one_thread.build_global().unwrap();
    for case in suite() {
        let operator = registry.get(&case.op).unwrap();
        let (_, case) = operator.resolve(&case, &files).unwrap();
        let cost = operator.op.plan(&case, &files).unwrap();
        let source = Source { files: &files, scratch: &std::env::temp_dir() };
        let data = operator.op.generate(&case, &source).unwrap();
        let inputs = Inputs::new(&operator.info, case.clone(), vec![data]);
        let mut callers = operator.variants.iter().filter_map(|variant| {
            let needs = variant.needs(&case, &cost, &devices).ok()?;
            variant.prepare(&devices, &inputs, needs).and_then(|ready| ready.caller()).ok()
        });
        let (mut caller, mut out) = (callers.next().unwrap(), Data::new());
        criterion.bench_function(&case.op, |bencher| {
            bencher.iter(|| caller.call(Regime::Host, 0, &mut out).unwrap());
        });
    }
}

criterion_group!(benches, cases);
criterion_main!(benches);
