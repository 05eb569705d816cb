//! The flags that choose what to measure and on what, and the plan that they lead to.

use anyhow::{Context, anyhow};

use super::exit::{Outcome, bad_input, failed};
use crate::measure::{self, Crew, Launch, PlannedCase};
use crate::model::{Bench, Catalog, Machine};
use crate::suite;

#[derive(clap::Args)]
pub struct AdapterChoice {
    /// Use the adapter whose name contains NAME; `none` runs the CPU side alone
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,

    /// Exit 3 if there is no GPU, or only a software one
    #[arg(long)]
    require_gpu: bool,
}

impl AdapterChoice {
    /// How to start this program as a worker.
    pub fn launch(&self) -> Outcome<Launch> {
        let program = std::env::current_exe().context("cannot find this program")?;
        Ok(Launch { program, adapter: self.adapter.clone(), stamp: None, python_path: None })
    }

    /// Starts a worker, and asks it what machine this is.
    pub fn start(&self) -> Outcome<(Crew, Machine)> {
        self.start_with(self.launch()?)
    }

    fn start_with(&self, launch: Launch) -> Outcome<(Crew, Machine)> {
        measure::catch_interrupts()?;
        let mut crew = Crew::new(launch)?;
        let machine = match crew.fingerprint() {
            Err(error) if self.adapter.is_none() => return Err(failed(error)),
            machine => machine?,
        };
        if self.require_gpu && !machine.has_gpu() {
            let found = machine
                .adapter
                .map_or("no adapter".into(), |adapter| format!("only {}", adapter.name));
            return Err(failed(anyhow!(
                "--require-gpu, but there is {found}; see `breakeven doctor`"
            )));
        }
        Ok((crew, machine))
    }
}

#[derive(clap::Args)]
pub struct Selection {
    /// Suite files, or built-in suites such as `core` and `smoke` [default: those in breakeven.toml, else core]
    #[arg(value_name = "SUITE")]
    pub suites: Vec<String>,

    /// Keep the benches whose name or op matches; `*` stands for any text
    #[arg(long, value_name = "PATTERN")]
    only: Vec<String>,

    /// Override a key in every bench that has it, as in `size=1Mi,16Mi`
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// Keep one share of the benches, as in `2/4`
    #[arg(long, value_name = "N/OF")]
    shard: Option<String>,

    #[command(flatten)]
    pub adapter: AdapterChoice,
}

/// Suites that are known to be good, with the workers that will run them.
pub struct Planned {
    pub crew: Crew,
    pub machine: Machine,
    pub ops: Catalog,
    pub benches: Vec<Bench>,
    pub cases: Vec<PlannedCase>,
}

impl Selection {
    pub fn plan(&self) -> Outcome<Planned> {
        self.plan_with(self.adapter.launch()?)
    }

    pub fn plan_with(&self, launch: Launch) -> Outcome<Planned> {
        let (mut crew, machine) = self.adapter.start_with(launch)?;
        let mut ops = crew.catalog()?;
        let options = self.options(&machine);
        let benches = suite::load(&self.suites, &ops, &options).map_err(bad_input)?;
        ops.retain(|op| benches.iter().any(|bench| bench.template.op == op.name));
        let cases = measure::plan_benches(&mut crew, &benches)?;
        Ok(Planned { crew, machine, ops, benches, cases })
    }

    pub fn options(&self, machine: &Machine) -> suite::Options {
        suite::Options {
            set: self.set.clone(),
            only: self.only.clone(),
            shard: self.shard.clone(),
            software_adapter: machine.adapter.is_some() && !machine.has_gpu(),
        }
    }

    /// Which part of how many, if `--shard` names one.
    pub fn shard(&self) -> Option<(usize, usize)> {
        let shard = suite::Shard::parse(self.shard.as_ref()?).ok()?;
        Some((shard.part, shard.parts))
    }

    /// What must be given again, beside a suite and a bench, to repeat a measurement.
    pub fn flags(&self) -> Vec<String> {
        let sets = self.set.iter().map(|set| ("--set", set));
        let flags = sets.chain(self.adapter.adapter.iter().map(|name| ("--adapter", name)));
        flags.flat_map(|(flag, value)| [flag.into(), value.clone()]).collect()
    }
}
