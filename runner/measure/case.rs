//! Measuring one case: in several processes, with its series taking turns in each.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::planning::setup_timeout;
use super::{Crew, Interrupted, PlannedCase};
use crate::analysis;
use crate::data::generate::{self, Rng};
use crate::model::{Bench, Block, CaseResult, Checked, Machine, Status};
use crate::protocol::{Materialized, Profile, Request};

/// Every series is measured in this many processes, and those in doubt in up to the most.
pub(super) const PROCESSES: u32 = 3;
const MOST_PROCESSES: u32 = 8;

/// The turns that a series gets in a process, with the longest call that gets each.
const TURNS_NS: [f32; 3] = [f32::INFINITY, 10e6, 3e6];

/// Fails only if the run is interrupted: any other failure is a series' result.
pub fn measure_case(
    crew: &mut Crew,
    bench: &Bench,
    planned: &PlannedCase,
    machine: &Machine,
    deadline: Option<Instant>,
) -> Result<CaseResult> {
    let mut case = Measuring { crew, bench, planned, machine, result: planned.empty_result() };
    let Some((_folder, made)) = case.make_inputs()? else { return Ok(case.result) };
    case.check_exactly(&made)?;
    for process in 0..MOST_PROCESSES {
        let mut series = case.running();
        if process >= PROCESSES {
            let worthwhile =
                machine.has_gpu() && deadline.is_none_or(|deadline| Instant::now() < deadline);
            let in_doubt = analysis::in_doubt(&case.result, bench.margin);
            series.retain(|&index| worthwhile && in_doubt.contains(&case.result.series[index].id));
        }
        if series.is_empty() {
            break;
        }
        Visit::new(&mut case, process, &made.versions, series).measure()?;
    }
    Ok(case.result)
}

pub(super) struct Measuring<'a> {
    pub crew: &'a mut Crew,
    pub bench: &'a Bench,
    pub planned: &'a PlannedCase,
    pub machine: &'a Machine,
    pub result: CaseResult,
}

impl Measuring<'_> {
    /// They last as long as their folder. Nothing if no series is left to run.
    pub fn make_inputs(&mut self) -> Result<Option<(TempDir, Materialized)>> {
        let running = self.running();
        if running.is_empty() {
            return Ok(None);
        }
        let (folder, case) = (self.crew.case_folder()?, self.planned.case.clone());
        let request = Request::Materialize { case, folder: folder.path().into() };
        match self.crew.ask::<Materialized>(Crew::FIRST, &request, setup_timeout(self.bench)) {
            Ok(made) => {
                self.result.facts.clone_from(&made.facts);
                Ok(Some((folder, made)))
            }
            Err(error) => {
                self.fail(&running, error.context("cannot make the inputs")).map(|()| None)
            }
        }
    }

    pub fn check_exactly(&mut self, made: &Materialized) -> Result<()> {
        let Some(exact) = made.exact.clone() else { return Ok(()) };
        let running = self.running();
        let mut visit = Visit::new(self, Crew::FIRST, &[exact], running);
        visit.check("on inputs with an exact answer")?;
        visit.unload()
    }

    /// The series that are neither skipped nor failed.
    fn running(&self) -> Vec<usize> {
        (0..self.result.series.len()).filter(|&index| self.result.series[index].is_ok()).collect()
    }

    /// A variant that fails in one regime is trusted in none.
    fn fail(&mut self, series: &[usize], error: anyhow::Error) -> Result<()> {
        if error.is::<Interrupted>() {
            return Err(error);
        }
        let all = &mut self.result.series;
        let variants: Vec<_> = series.iter().map(|&index| all[index].id.variant.clone()).collect();
        for series in
            all.iter_mut().filter(|series| series.is_ok() && variants.contains(&series.id.variant))
        {
            series.abandon(Status::Failed, format!("{error:#}"));
        }
        Ok(())
    }
}

/// Drops what one process measured.
pub(super) fn forget(result: &mut CaseResult, process: u32) {
    for series in &mut result.series {
        series.blocks.retain(|block| block.process != process);
    }
}

/// One process's share of a case.
pub(super) struct Visit<'a, 'm> {
    case: &'a mut Measuring<'m>,
    process: u32,
    load: Request,
    loaded: bool,
    series: Vec<usize>,
}

impl<'a, 'm> Visit<'a, 'm> {
    pub fn new(
        case: &'a mut Measuring<'m>,
        process: u32,
        versions: &[PathBuf],
        series: Vec<usize>,
    ) -> Self {
        let load = case.planned.load_request(versions, case.machine);
        Self { case, process, load, loaded: false, series }
    }

    pub fn measure(mut self) -> Result<()> {
        // A failure replaces the process, and what the old one measured proves nothing.
        while !self.try_measure()? {
            forget(&mut self.case.result, self.process);
        }
        self.unload()
    }

    /// Returns whether one process lasted from the first check to the last.
    fn try_measure(&mut self) -> Result<bool> {
        Ok(self.check("before sampling")?
            && self.take_turns()?
            && self.profile()?
            && self.check("after sampling")?)
    }

    /// Returns whether all passed. Only the first process is held to every version of the inputs,
    /// which for small cases takes longer than the sampling.
    pub fn check(&mut self, when: &str) -> Result<bool> {
        let (mut passed, brief) = (true, !self.is_first());
        for index in self.running() {
            let series = self.case.result.series[index].id.clone();
            match self.ask::<Checked>(index, &Request::Check { series, brief }, when)? {
                Some(Checked { answer, mut metrics }) => {
                    let own = &mut self.case.result.series[index].checked;
                    // Those of a brief check are from one version of the inputs.
                    metrics.retain(|name, _| !brief || !own.metrics.contains_key(name));
                    own.metrics.extend(metrics);
                    own.answer = answer;
                }
                None => passed = false,
            }
        }
        Ok(passed)
    }

    fn take_turns(&mut self) -> Result<bool> {
        let name = format!("{} {}", self.case.planned.case, self.process);
        let mut rng = Rng::seed_from_u64(generate::stream(self.case.planned.case.seed, &name));
        for longest_ns in TURNS_NS {
            let mut order = self.running();
            order.retain(|&index| self.is_within(index, longest_ns));
            order.shuffle(&mut rng);
            for index in order {
                if !self.turn(index)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Whether a series' calls are this short, for all that is known.
    pub fn is_within(&self, index: usize, longest_ns: f32) -> bool {
        let last = self.case.result.series[index].blocks.last();
        last.is_none_or(|block| block.samples_ns.iter().any(|&sample| sample <= longest_ns))
    }

    /// Returns whether the series survived it.
    pub fn turn(&mut self, index: usize) -> Result<bool> {
        let series = self.case.result.series[index].id.clone();
        let request = Request::Sample { series, brief: false };
        let Some(block) = self.ask(index, &request, "while sampling")? else { return Ok(false) };
        self.case.result.series[index].blocks.push(Block { process: self.process, ..block });
        Ok(true)
    }

    /// Whether a series reads so much that two workers would evict each other from the CPU's cache.
    pub fn crowds_the_cache(&self, index: usize) -> bool {
        let Measuring { planned, machine, result, .. } = &*self.case;
        !result.series[index].id.regime.is_on_device()
            && planned.plan.cost.bytes() > machine.cpu.cache_bytes.unwrap_or(16 << 20) / 4
    }

    /// The log of a call's time in a brief turn; nothing if the series failed. A process's brief
    /// turns join its last block.
    pub fn glance(&mut self, index: usize) -> Result<Option<f64>> {
        let series = self.case.result.series[index].id.clone();
        let request = Request::Sample { series, brief: true };
        let Some(block) = self.ask::<Block>(index, &request, "while sampling")? else {
            return Ok(None);
        };
        let log = analysis::median(block.samples_ns.iter().map(|&ns| f64::from(ns).ln()));
        let blocks = &mut self.case.result.series[index].blocks;
        match blocks.last_mut().filter(|last| last.process == self.process) {
            Some(last) => last.samples_ns.extend(block.samples_ns),
            None => blocks.push(Block { process: self.process, ..block }),
        }
        Ok(log)
    }

    pub fn is_first(&self) -> bool {
        self.process == Crew::FIRST
    }

    /// The log of a call's time, by this process's turns.
    pub fn log_time(&self, index: usize) -> Option<f64> {
        analysis::process_log(&self.case.result.series[index], self.process)
    }

    pub fn profile(&mut self) -> Result<bool> {
        for index in if self.is_first() { self.running() } else { Vec::new() } {
            let request = Request::Profile { series: self.case.result.series[index].id.clone() };
            let Some(profile) = self.ask::<Profile>(index, &request, "while timing its kernels")?
            else {
                return Ok(false);
            };
            let series = &mut self.case.result.series[index];
            let Profile { kernel_ns, compile_ns, settings, metrics } = profile;
            (series.kernel_ns, series.compile_ns, series.settings) =
                (kernel_ns, compile_ns, settings);
            series.checked.metrics.extend(metrics);
        }
        Ok(true)
    }

    /// Asks on behalf of one series, which fails if the request does.
    fn ask<T: DeserializeOwned>(
        &mut self,
        index: usize,
        request: &Request,
        when: &str,
    ) -> Result<Option<T>> {
        let Measuring { crew, bench, result, .. } = &mut *self.case;
        let series = &result.series[index];
        if !series.is_ok() {
            return Ok(None);
        }
        if !self.loaded
            && let Err(error) = crew.ask::<()>(self.process, &self.load, setup_timeout(bench))
        {
            self.case.fail(&self.series, error.context("cannot load the inputs"))?;
            return Ok(None);
        }
        let reply = crew.ask(self.process, request, bench.timeout);
        self.loaded = reply.is_ok();
        match reply {
            Ok(reply) => Ok(Some(reply)),
            Err(error) => {
                let place = format!("in `{}`, {when}", series.id.regime);
                self.case.fail(&[index], error.context(place)).map(|()| None)
            }
        }
    }

    fn running(&self) -> Vec<usize> {
        self.series
            .iter()
            .copied()
            .filter(|&index| self.case.result.series[index].is_ok())
            .collect()
    }

    pub fn unload(self) -> Result<()> {
        let Measuring { crew, bench, .. } = self.case;
        // A worker that cannot unload is replaced. Its answers were checked before that.
        match self.loaded.then(|| crew.ask::<()>(self.process, &Request::Unload, bench.timeout)) {
            Some(Err(error)) if error.is::<Interrupted>() => Err(error),
            _ => Ok(()),
        }
    }
}
