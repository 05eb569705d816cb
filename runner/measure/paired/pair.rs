//! One case as both sides have it: which series face each other, and their timings so far.

use std::collections::BTreeSet;
use std::mem;

use anyhow::Result;
use tempfile::TempDir;

use super::turns::{self, Readings};
use super::{Crews, Sides, Terms};
use crate::analysis::{Round, Subject, Trial};
use crate::measure::case::{Measuring, PROCESSES, Visit, forget};
use crate::measure::{Crew, Interrupted, PlannedCase};
use crate::model::{Accepted, Bench, Case, CaseResult, Series, SeriesId, Side};
use crate::protocol::{Materialized, Plan};

pub struct CasePair<'a> {
    pub terms: Terms<'a>,
    pub planned: Sides<PlannedCase>,
    pub results: Sides<CaseResult>,
    /// Why the baseline lacks some or all of the case's series.
    pub refusal: Option<String>,
    pub pairs: Vec<Pair>,
    inputs: Option<(TempDir, Materialized)>,
}

/// A series that both sides plan to run.
#[derive(Clone, Copy)]
pub struct Pair {
    /// Its place in the trial.
    pub subject: usize,
    /// Its place in each side's result.
    pub series: Sides<usize>,
}

impl<'a> CasePair<'a> {
    /// Asks the baseline what it makes of the case, and adds what both run to `subjects`.
    pub fn plan(
        baseline: &mut Crew,
        candidate: &PlannedCase,
        terms: Terms<'a>,
        subjects: &mut Vec<Subject>,
    ) -> Result<Self> {
        let (baseline, refusal) = match plan_baseline(baseline, candidate, terms) {
            Ok(planned) => planned,
            Err(error) if error.is::<Interrupted>() => return Err(error),
            Err(error) => {
                let plan = Plan { series: Vec::new(), ..candidate.plan.clone() };
                (PlannedCase { plan, ..candidate.clone() }, Some(error.root_cause().to_string()))
            }
        };
        let planned = Sides { baseline, candidate: candidate.clone() };
        let results = planned.as_ref().map(PlannedCase::empty_result);
        let mut case = Self { terms, planned, results, refusal, pairs: Vec::new(), inputs: None };
        for (candidate, series) in case.results.candidate.series.iter().enumerate() {
            if let Some(baseline) = position(&case.results.baseline, &series.id)
                && series.is_ok()
                && case.results.baseline.series[baseline].is_ok()
            {
                let pair = Pair { subject: subjects.len(), series: Sides { baseline, candidate } };
                subjects.push(Subject {
                    threshold: case.bench().threshold,
                    accepted_ratio: case.accepted(&series.id).ratio,
                    layout_sensitive: terms.has_second_layout
                        && series.id.side == Side::Cpu
                        && !case.planned.candidate.case.declares(&series.id.variant),
                });
                case.pairs.push(pair);
            }
        }
        Ok(case)
    }

    pub fn bench(&self) -> &'a Bench {
        &self.terms.benches[self.planned.candidate.bench]
    }

    pub fn accepted(&self, series: &SeriesId) -> Accepted {
        let Case { bench, params, .. } = &self.results.candidate.case;
        Accepted::of(self.terms.acceptances, bench, params, series)
    }

    pub fn series(&self, pair: Pair) -> Sides<&Series> {
        self.results.as_ref().zip(pair.series).map(|(result, index)| &result.series[index])
    }

    /// The candidate makes the inputs, and both sides answer those that have an exact answer.
    pub fn prepare(&mut self, crews: &mut Sides<Crew>) -> Result<()> {
        self.inputs = self.measuring(crews, |sides, _| sides.candidate.make_inputs())?;
        self.results.baseline.facts.clone_from(&self.results.candidate.facts);
        let together = self.fit_together();
        self.measuring(crews, |sides, made| {
            let Some(made) = made else { return Ok(()) };
            let check = |side: &mut Measuring| side.check_exactly(made);
            if together { sides.at_once(check) } else { sides.map(check) }.transpose().map(drop)
        })
    }

    /// Gives the log ratio of each of the round's subjects that is here and ran well.
    pub fn measure(
        &mut self,
        crews: &mut Crews,
        process: u32,
        round: &Round,
    ) -> Result<Vec<(usize, f64)>> {
        let wanted = |pair: &&Pair| round.series.binary_search(&pair.subject).is_ok();
        let pairs: Vec<_> = self.pairs.iter().filter(wanted).copied().collect();
        let measured = self
            .measure_lone_series(&mut crews.apart, process)
            .and_then(|()| self.measure_pairs(&mut crews.paired, process, &pairs));
        let reading = |pair: &Pair| {
            Some((pair.subject, *measured.as_ref().ok()?.get(&pair.series.candidate)?))
        };
        let readings = pairs.iter().filter_map(reading).collect();
        // Those times are unchecked, or another build's.
        if measured.is_err() || round.second_layout {
            self.results.as_mut().map(|result| forget(result, process));
        }
        measured.map(|_| readings)
    }

    fn measure_pairs(
        &mut self,
        crews: &mut Sides<Crew>,
        process: u32,
        pairs: &[Pair],
    ) -> Result<Readings> {
        let series: Vec<_> = pairs.iter().map(|pair| pair.series).collect();
        let together = self.fit_together();
        self.measuring(crews, |sides, made| match made {
            Some(made) if together => turns::side_by_side(sides, process, &made.versions, series),
            Some(made) => turns::one_at_a_time(sides, process, &made.versions, &series),
            None => Ok(Readings::new()),
        })
    }

    pub fn has_lone_series_to_measure(&self) -> bool {
        self.lone_series() != Sides::default()
    }

    /// Their times decide no outcome, but verdicts need them, and a wrong answer counts.
    fn measure_lone_series(&mut self, crews: &mut Sides<Crew>, process: u32) -> Result<()> {
        let lone = self.lone_series();
        self.measuring(crews, |sides, made| {
            let Some(made) = made else { return Ok(()) };
            let measure =
                |(side, series)| Visit::new(side, process, &made.versions, series).measure();
            sides.zip(lone).in_order(true).into_iter().try_for_each(measure)
        })
    }

    pub fn abandon_failures(&self, trial: &mut Trial) {
        for &pair in self.pairs.iter().filter(|&&pair| !self.is_running(pair)) {
            trial.abandon(pair.subject);
        }
    }

    fn is_running(&self, pair: Pair) -> bool {
        self.series(pair).map(|it| it.is_ok() && self.planned.candidate.case.admits(it)).both()
    }

    /// The series that face none, and have had fewer processes than a run gives them.
    fn lone_series(&self) -> Sides<Vec<usize>> {
        let mut lone = self.results.as_ref().map(|result| {
            let wants_more = |&index: &usize| {
                let series = &result.series[index];
                let processes: BTreeSet<_> = series.blocks.iter().map(|it| it.process).collect();
                self.inputs.is_some() && series.is_ok() && processes.len() < PROCESSES as usize
            };
            (0..result.series.len()).filter(wants_more).collect::<Vec<_>>()
        });
        for pair in self.pairs.iter().filter(|&&pair| self.is_running(pair)) {
            lone.as_mut().zip(pair.series).map(|(lone, paired)| lone.retain(|&it| it != paired));
        }
        lone
    }

    /// A worker plans for half the machine's memory, and the two must share that half.
    fn fit_together(&self) -> bool {
        let bytes = self.planned.as_ref().map(|planned| planned.plan.memory_bytes);
        bytes.baseline + bytes.candidate <= self.terms.machine.memory_bytes / 2
    }

    fn measuring<T>(
        &mut self,
        crews: &mut Sides<Crew>,
        work: impl FnOnce(Sides<&mut Measuring>, Option<&Materialized>) -> T,
    ) -> T {
        let (bench, machine) = (self.bench(), self.terms.machine);
        let parts = crews.as_mut().zip(self.planned.as_ref()).zip(mem::take(&mut self.results));
        let mut sides = parts.map(|((crew, planned), result)| Measuring {
            crew,
            bench,
            planned,
            machine,
            result,
        });
        let done = work(sides.as_mut(), self.inputs.as_ref().map(|(_, made)| made));
        self.results = sides.map(|side| side.result);
        done
    }
}

/// Threads are left out, so that a change in how many a variant takes is compared like any other.
pub fn position(result: &CaseResult, id: &SeriesId) -> Option<usize> {
    result.series.iter().position(|it| it.id.variant == id.variant && it.id.regime == id.regime)
}

/// Also gives the baseline's refusal, if it took leaving out a kernel or a peer.
fn plan_baseline(
    crew: &mut Crew,
    candidate: &PlannedCase,
    terms: Terms,
) -> Result<(PlannedCase, Option<String>)> {
    let mut plan = |case| {
        PlannedCase::new(crew, terms.benches, candidate.bench, &candidate.sweep_params, case)
    };
    let whole = candidate.case.with_code_from(terms.baseline_benches);
    let (mut planned, refusal) = match plan(whole.clone()) {
        Ok(planned) => (planned, None),
        // One that is broken must not take the others through the gate with it.
        Err(error) => {
            let mut without = whole.kernels.keys().chain(whole.peers.keys()).map(|name| {
                let mut case = whole.clone();
                case.kernels.remove(name);
                case.peers.remove(name);
                case
            });
            let refusal = error.root_cause().to_string();
            (without.find_map(|case| plan(case).ok()).ok_or(error)?, Some(refusal))
        }
    };
    // The inputs will be made with the candidate's defaults.
    let mut case = planned.case.clone();
    for (name, value) in &candidate.plan.complete_params {
        if planned.plan.complete_params.get(name).is_some_and(|own| own != value) {
            case.params.insert(name.clone(), value.clone());
        }
    }
    if case != planned.case {
        planned = plan(case)?;
    }
    planned.plan.params.clone_from(&candidate.plan.params);
    if terms.declared_only {
        planned.plan.series.retain(|series| planned.case.declares(&series.id.variant));
    }
    Ok((planned, refusal))
}
