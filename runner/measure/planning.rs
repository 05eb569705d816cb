//! From benches to planned cases, before anything is measured.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Crew;
use crate::model::{Bench, Case, CaseResult, Machine, Params, Series, Status, describe_params};
use crate::protocol::{Plan, Request};

/// Reading a large file is slow, and is no hang.
const LEAST_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone, Debug)]
pub struct PlannedCase {
    /// Its place among the benches.
    pub bench: usize,
    pub sweep_params: Params,
    /// As the suite gave it.
    pub case: Case,
    pub plan: Plan,
    /// It lies between grid points, to narrow a crossover.
    pub refined: bool,
}

/// Every case of every bench. A worker's refusal here means a bad suite or file.
pub fn plan_benches(crew: &mut Crew, benches: &[Bench]) -> Result<Vec<PlannedCase>> {
    let mut planned = Vec::new();
    for (index, bench) in benches.iter().enumerate() {
        for sweep in bench.sweeps() {
            for case in sweep.cases {
                planned.push(PlannedCase::new(crew, benches, index, &sweep.params, case)?);
            }
        }
    }
    Ok(planned)
}

/// How long a bench's worker may take over its files and inputs.
pub(super) fn setup_timeout(bench: &Bench) -> Duration {
    bench.timeout.max(LEAST_TIMEOUT)
}

impl PlannedCase {
    pub(super) fn new(
        crew: &mut Crew,
        benches: &[Bench],
        bench: usize,
        sweep_params: &Params,
        case: Case,
    ) -> Result<Self> {
        let Bench { suite, line, .. } = &benches[bench];
        let request = Request::Plan { case: case.clone() };
        let plan =
            crew.ask(Crew::FIRST, &request, setup_timeout(&benches[bench])).with_context(|| {
                let place = format!(
                    "{suite}:{line}: bench \"{}\" {}",
                    case.bench,
                    describe_params(&case.params)
                );
                place.trim_end().to_owned()
            })?;
        Ok(Self { bench, sweep_params: sweep_params.clone(), case, plan, refined: false })
    }

    pub(super) fn load_request(&self, versions: &[PathBuf], machine: &Machine) -> Request {
        Request::Load {
            case: Case { params: self.plan.complete_params.clone(), ..self.case.clone() },
            cost: self.plan.cost,
            versions: versions.into(),
            gpu_flops: machine.ceilings.gpu_flops.filter(|_| machine.has_gpu()),
        }
    }

    /// Its result before anything is measured.
    pub fn empty_result(&self) -> CaseResult {
        let series = self.plan.series.iter().map(|planned| {
            let mut series = Series::new(planned.id.clone());
            if let Some(reason) = &planned.skip {
                series.abandon(Status::Skipped, reason);
            }
            series
        });
        CaseResult {
            case: Case { params: self.plan.params.clone(), ..self.case.clone() },
            sweep_params: self.sweep_params.clone(),
            cost: self.plan.cost,
            versions: self.plan.versions,
            refined: self.refined,
            series: series.collect(),
            ..CaseResult::default()
        }
    }
}
