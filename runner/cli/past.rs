//! Measuring past commits: today's benches, on each commit's own code.

use anyhow::{Result, anyhow, ensure};

use super::exit::{Outcome, failed};
use super::lineup::{find_project, suites_within};
use super::selection::{Planned, Selection};
use super::version::Version;
use crate::baseline::{Layout, Project};
use crate::measure::{self, Crew, Interrupted, Launch};
use crate::model::{Bench, Commit, CustomOp, Machine};
use crate::report::text::one_line;
use crate::suite;

pub struct Past<'a> {
    pub project: Project,
    selection: &'a Selection,
    this_program: Launch,
}

/// A commit that is ready to be measured.
pub struct Ready {
    pub version: Version,
    pub launch: Launch,
}

impl<'a> Past<'a> {
    pub fn open(selection: &'a Selection) -> Outcome<Self> {
        measure::catch_interrupts()?;
        Ok(Self { project: find_project()?, selection, this_program: selection.adapter.launch()? })
    }

    /// With no `build` and `worker`, this program runs the code that each commit's suites declare.
    pub fn is_declared_only(&self) -> bool {
        self.project.recipe().is_none()
    }

    pub fn ready(&self, commit: &Commit) -> Result<Ready> {
        let mut version = Version::unpack(&self.project, commit, &self.this_program)?;
        Ok(Ready { launch: version.program.launch(&self.project, Layout::First)?, version })
    }

    /// The working tree's benches, as the newest version to be measured reads them.
    pub fn benches(&self, newest: &Ready) -> Outcome<(Vec<Bench>, Machine)> {
        let Planned { mut benches, machine, .. } =
            self.selection.plan_with(newest.launch.clone())?;
        if self.is_declared_only() {
            benches.retain(|bench| bench.template.declares_code());
        }
        if benches.is_empty() {
            return Err(failed(anyhow!(
                "nothing to measure: no bench is chosen whose code a commit holds; that takes \
                 `build` and `worker` in breakeven.toml, or a bench with `kernels` or `peers`"
            )));
        }
        Ok((benches, machine))
    }

    /// Those of `today` that the version can run, with the code that it declares for them.
    pub fn plan(&self, Ready { version, launch }: &Ready, today: &[Bench]) -> Result<Planned> {
        let mut crew = Crew::new(launch.clone())?;
        let (machine, mut ops) = (crew.fingerprint()?, crew.catalog()?);
        let mut benches = today.to_vec();
        if today.iter().any(|bench| bench.template.declares_code()) {
            let options = self.selection.options(&machine);
            let load = |names: Vec<_>| {
                suite::load_declarations(&version.folder, &names, &ops, &options, today)
            };
            let own = suites_within(&self.project, self.selection).map(load).transpose()?;
            let mut own = own.unwrap_or_default();
            suite::lend_programs(&mut own, today).iter().for_each(|notice| super::note(notice));
            for bench in &mut benches {
                bench.template = bench.template.with_code_from(&own);
            }
        }
        benches.retain(|bench| {
            let op = &bench.template.op;
            (op == CustomOp::NAME || ops.iter().any(|known| known.name == *op))
                && (bench.template.declares_code() || !self.is_declared_only())
        });
        ensure!(!benches.is_empty(), "it has none of the benches' code");
        ops.retain(|op| benches.iter().any(|bench| bench.template.op == op.name));
        let cases = measure::plan_benches(&mut crew, &benches)?;
        Ok(Planned { crew, machine, ops, benches, cases })
    }
}

/// Nothing, and a line that says why, if the commit cannot be measured.
pub fn or_step_over<T>(commit: &Commit, attempt: Result<T>) -> Result<Option<T>> {
    match attempt {
        Err(error) if !error.is::<Interrupted>() => {
            let cause = format!("{error:#}");
            let cause = cause.lines().next().unwrap_or_default();
            super::note(&format!("Stepping over {}: {cause}", describe(commit)));
            Ok(None)
        }
        attempt => attempt.map(Some),
    }
}

pub fn describe(commit: &Commit) -> String {
    format!("{:.10} ({})", commit.hash, one_line(&commit.subject))
}
