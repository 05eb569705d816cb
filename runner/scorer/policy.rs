//! The policy file: what each variant of `knn` took on one machine.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::model::{Adapter, AdapterClass, Params, Regime, Run, Series, Side, Status};
use crate::ops::knn;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub format: u32,
    /// The id of the run that it came from.
    pub run: String,
    /// The processor's model, and the threads that the run could use.
    pub cpu: String,
    pub threads: usize,
    pub adapter: Option<AdapterId>,
    /// A debug build's timings favour the GPU, so they are not followed.
    pub optimized: bool,
    pub points: Vec<Point>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AdapterId {
    pub name: String,
    pub backend: String,
    pub class: AdapterClass,
}

/// One measured case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// With the op's defaults.
    pub params: Params,
    pub times: Vec<Time>,
}

/// The median time of a call, with the vectors already where the variant runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Time {
    /// As the op lists it, without `_1t` or `_mt`.
    pub variant: String,
    pub side: Side,
    pub threads: usize,
    pub ns: f64,
}

impl From<&Adapter> for AdapterId {
    fn from(adapter: &Adapter) -> Self {
        Self { name: adapter.name.clone(), backend: adapter.backend.clone(), class: adapter.class }
    }
}

impl Policy {
    pub fn read(path: &Path) -> Result<Self> {
        let text =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(&text).with_context(|| {
            format!("{} is not as `breakeven export --format policy` writes it", path.display())
        })
    }

    fn parse(text: &[u8]) -> Result<Self> {
        // An editor may have added a byte-order mark.
        let json: serde_json::Value =
            serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))?;
        ensure!(json["format"] == FORMAT, "its `format` is {}, not {FORMAT}", json["format"]);
        Ok(serde_json::from_value(json)?)
    }

    /// The policy of a run, given what each of its series took, if it has a time.
    pub fn of(run: &Run, median_ns: impl Fn(&Series) -> Option<f64>) -> Result<Self> {
        let (name, mut points) = (knn::NAME, Vec::new());
        let cases: Vec<_> = run.cases.iter().filter(|result| result.case.op == name).collect();
        let defaults = run.ops.iter().filter(|op| op.name == name).flat_map(|op| &op.params);
        let defaults: Params = defaults
            .filter_map(|param| Some((param.name.clone(), param.default.clone()?)))
            .collect();
        for result in &cases {
            let (case, first) = (&result.case, &cases[0].case);
            ensure!(
                (case.idle_ns, case.threads) == (first.idle_ns, first.threads),
                "benches `{}` and `{}` differ in `idle` or `threads`, so their times do not \
                 belong in one policy; run one kind with `--only`",
                first.bench,
                case.bench
            );
            if let Some(failed) = result.series.iter().find(|each| each.status == Status::Failed) {
                bail!("{} failed on {case}, so the run cannot guide an engine", failed.id);
            }
            let time = |series: &Series| {
                let (side, threads) = (series.id.side, series.id.threads);
                let variant = series.id.variant.as_str();
                let variant = match series.id.regime {
                    Regime::Resident => variant,
                    Regime::Host => variant.rsplit_once('_')?.0,
                    _ => return None,
                };
                Some(Time {
                    variant: variant.into(),
                    side,
                    threads,
                    ns: median_ns(series)?.round(),
                })
            };
            let mut params = defaults.clone();
            params.extend(case.params.clone());
            points.push(Point { params, times: result.series.iter().filter_map(time).collect() });
        }
        points.retain(|point| !point.times.is_empty());
        ensure!(
            !points.is_empty(),
            "run {} timed no `{name}` bench; measure one with `breakeven run vectors`",
            run.info.id
        );
        let machine = &run.machine;
        Ok(Self {
            format: FORMAT,
            run: run.info.id.clone(),
            cpu: machine.cpu.model.clone(),
            threads: machine.cpu.threads,
            adapter: machine.adapter.as_ref().map(AdapterId::from),
            optimized: machine.environment.optimized,
            points,
        })
    }
}
