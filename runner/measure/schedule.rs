//! The order of a run: the grid from small to large, then points that narrow its crossovers.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::case::measure_case;
use super::{Crew, Forecast, PlannedCase, Watch};
use crate::analysis;
use crate::model::{Case, CaseResult, Run, Status};
use crate::store::Store;

/// The most points that are added to one sweep.
const MOST_REFINEMENTS: usize = 4;

/// How a run is getting on.
pub trait Progress {
    /// `seconds_left` counts this case and the others that are known so far.
    fn starting(&mut self, case: &Case, seconds_left: f64);
    fn finished(&mut self, result: &CaseResult, took: Duration);
}

pub struct Schedule<'a> {
    pub crew: &'a mut Crew,
    pub store: &'a mut Store,
    pub run: &'a mut Run,
    pub progress: &'a mut dyn Progress,
    pub deadline: Option<Instant>,
    pub watch: Watch,
}

impl Schedule<'_> {
    /// Adds each case to the run and the store as it finishes.
    pub fn measure(mut self, mut grid: Vec<PlannedCase>) -> Result<()> {
        let mut sweeps = grid.clone();
        sweeps.dedup_by_key(|case| case.sweep());
        // Under a time limit, every sweep then gets its small sizes, and the points that a suite
        // asks about come first of all.
        grid.sort_by_cached_key(|case| {
            let bench = &self.run.benches[case.bench];
            let decides = bench.decide.is_some()
                && bench.decide.as_ref() == case.case.params.get(&bench.sweep);
            (!decides, case.plan.cost.bytes().max(case.plan.cost.flops as u64))
        });
        let forecast = &mut Forecast::default();
        self.measure_all(&grid, forecast)?;

        if self.run.machine.has_gpu() {
            for _ in 0..MOST_REFINEMENTS {
                let points = sweeps.iter().filter_map(|sweep| self.next_point(sweep).transpose());
                let points = points.collect::<Result<Vec<_>>>()?;
                self.measure_all(&points, forecast)?;
            }
        }
        Ok(())
    }

    fn measure_all(&mut self, cases: &[PlannedCase], forecast: &mut Forecast) -> Result<()> {
        for (index, planned) in cases.iter().enumerate() {
            let start = Instant::now();
            let allowed =
                self.deadline.map_or(f64::INFINITY, |deadline| (deadline - start).as_secs_f64());
            let fits = forecast.seconds(planned, &self.run.machine) <= allowed;
            if planned.refined && !fits {
                continue;
            }
            let left: f64 =
                cases[index..].iter().map(|case| forecast.seconds(case, &self.run.machine)).sum();
            let mut result = planned.empty_result();
            self.progress.starting(&result.case, left.min(allowed));
            if fits {
                let (bench, machine) = (&self.run.benches[planned.bench], &self.run.machine);
                result = measure_case(self.crew, bench, planned, machine, self.deadline)?;
                // A hang says nothing of how long the next case will take.
                if result.series.iter().all(|series| series.status != Status::Failed) {
                    forecast.learn(planned, machine, &result, start.elapsed());
                }
            } else {
                for series in result.series.iter_mut().filter(|series| series.is_ok()) {
                    series.abandon(Status::Skipped, "it would not fit the time limit");
                }
            }
            self.store.add_case(&self.run.info.id, &result)?;
            self.progress.finished(&result, start.elapsed());
            self.run.cases.push(result);
            self.watch.look(self.run, self.store)?;
        }
        Ok(())
    }

    /// The point most worth adding to the sweep that `member` belongs to.
    fn next_point(&mut self, member: &PlannedCase) -> Result<Option<PlannedCase>> {
        let bench = &self.run.benches[member.bench];
        let in_sweep = |result: &&CaseResult| {
            result.case.bench == bench.name() && result.sweep_params == member.sweep_params
        };
        let measured: Vec<_> = self.run.cases.iter().filter(in_sweep).collect();
        let Some(point) = analysis::next_points(bench, &measured).into_iter().next() else {
            return Ok(None);
        };
        let case = member.case.clone().with(&bench.sweep, point);
        match PlannedCase::new(
            self.crew,
            &self.run.benches,
            member.bench,
            &member.sweep_params,
            case,
        ) {
            // An op need not accept every point between two that it accepts.
            Err(error) if Crew::refused(&error) => Ok(None),
            planned => Ok(Some(PlannedCase { refined: true, ..planned? })),
        }
    }
}
