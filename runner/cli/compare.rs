//! `breakeven compare`.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, anyhow};

use super::exit::{Exit, Outcome, bad_input, failed};
use super::lineup::{Choice, Lineup};
use super::progress::Display;
use super::report::Places;
use super::run::new_info;
use super::selection::{Planned, Selection};
use crate::baseline::Layout;
use crate::measure::paired::{self, Findings, Host, Sides, Terms};
use crate::measure::{self, Launch, PlannedCase, Watch};
use crate::model::{Change, Comparison, Run};
use crate::store::Store;
use crate::{report, suite};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,

    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    places: Places,

    /// Stop after this long, builds aside, as in `5m`; what is not settled is inconclusive
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    time_limit: Option<Duration>,

    /// Exit 4 if a gated series is inconclusive
    #[arg(long)]
    strict: bool,
}

pub fn run(args: &Args) -> Outcome {
    let Args { choice, selection, places, .. } = args;
    let _machine = super::take_machine()?;
    measure::catch_interrupts()?;
    let (start, info) = (Instant::now(), new_info(SystemTime::now(), selection));
    let acceptances = suite::accepted::read(Path::new("")).map_err(bad_input)?;
    let mut lineup = Lineup::choose(choice, selection.adapter.launch()?, places)?;
    report::check_folder(&places.out).map_err(bad_input)?;
    let mut store = Store::open(&places.db).map_err(bad_input)?;

    // The candidate's ops say whether the suites are right, so it is built first.
    let candidate = lineup.candidate(Layout::First)?;
    let Planned { mut crew, mut machine, ops, benches, cases } =
        selection.plan_with(candidate.clone())?;
    let is_shard = selection.shard().is_some_and(|(_, parts)| parts > 1);
    if !is_shard {
        lineup.check_comparable(&benches)?;
    }
    if lineup.is_declared_only() {
        super::note("With no `build` in breakeven.toml, only kernels and peers are compared");
    }
    let programs = Sides { baseline: lineup.baseline(Layout::First)?, candidate };
    let catalogs =
        Sides { baseline: lineup.catalog(&programs.baseline)?, candidate: crew.catalog()? };
    let (baseline_benches, notices) =
        lineup.baseline_benches(selection, &machine, &catalogs, &benches);
    let acceptances = lineup.in_force(acceptances);
    let is_left_to_other_shards =
        benches.is_empty() || is_shard && lineup.has_code_in(&baseline_benches);

    let display = Display::start(&machine, cases.len());
    machine.ceilings = crew.ceilings().map_err(failed)?;
    drop(crew);
    let terms = Terms {
        machine: &machine,
        benches: &benches,
        cases: &cases,
        baseline_benches: &baseline_benches,
        declared_only: lineup.is_declared_only(),
        has_second_layout: lineup.builds_both(),
        acceptances: &acceptances,
        time_limit: args.time_limit,
    };
    let mut run =
        Run { info, machine: machine.clone(), ops, benches: benches.clone(), ..Run::default() };
    store.begin_run(&run)?;
    let blank = Comparison { notices, ..lineup.comparison.clone() };
    let watch = Watch::default();
    let recorder = &mut Recorder {
        lineup,
        display,
        watch,
        store: &mut store,
        run: &mut run,
        blank,
        has_gaps: false,
        is_premature: false,
    };
    let measured = paired::compare(&programs, terms, recorder);
    recorder.display.finish();
    let shortfall = recorder.shortfall(is_left_to_other_shards);

    // Whatever finished is stored and reported, however the comparison ended.
    run.info.complete = measured.is_ok() && shortfall.is_none();
    run.info.seconds = start.elapsed().as_secs_f64();
    let stored = store.finish_run(&run.info);
    let published = places.publish(&run);
    measured.and(stored).and(published).map_err(failed)?;
    exit(&run, args.strict, shortfall)
}

struct Recorder<'a> {
    lineup: Lineup,
    display: Display,
    watch: Watch,
    store: &'a mut Store,
    run: &'a mut Run,
    /// The comparison before anything is found.
    blank: Comparison,
    /// These two are of the latest findings.
    has_gaps: bool,
    is_premature: bool,
}

impl Recorder<'_> {
    /// Why finding no slow-down would prove nothing. `may_lack_pairs`: the series that run on both
    /// sides may all be in other shards.
    fn shortfall(&self, may_lack_pairs: bool) -> Option<&'static str> {
        let is_empty = self.run.comparison.as_ref().is_none_or(Comparison::compared_nothing);
        if self.is_premature {
            Some(
                "the time ran out while a gated series seemed slower, or had under four rounds; \
                 raise --time-limit, or narrow the suite with --only or --shard",
            )
        } else if is_empty && (self.has_gaps || !may_lack_pairs) {
            Some("nothing to compare: no series was timed on both sides")
        } else {
            None
        }
    }
}

impl Host for Recorder<'_> {
    fn preparing(&mut self, case: &PlannedCase) {
        self.display.doing(format!("making inputs: {}", case.case));
    }

    fn starting(&mut self, number: u32, open: usize, all: usize) -> Result<()> {
        self.display.round(number, open, all);
        self.watch.look(self.run, self.store)
    }

    fn found(&mut self, findings: Findings) -> Result<()> {
        let Findings { cases, changes, gaps, is_premature } = findings;
        (self.has_gaps, self.is_premature) = (!gaps.is_empty(), is_premature);
        let mut comparison =
            Comparison { baseline_cases: cases.baseline, changes, ..self.blank.clone() };
        comparison.notices.extend(gaps);
        let stored = std::mem::replace(&mut self.run.cases, cases.candidate);
        let comparison = self.run.comparison.insert(comparison);
        for (index, case) in self.run.cases.iter().enumerate() {
            if stored.get(index) != Some(case) {
                self.store.add_case(&self.run.info.id, case)?;
            }
        }
        self.store.set_comparison(&self.run.info.id, comparison)
    }

    fn second_layout(&mut self) -> Result<Sides<Launch>> {
        self.display.aside(|| {
            super::note("A small change on the CPU must show in a second code layout too");
            let baseline = self.lineup.baseline(Layout::Second)?;
            Ok(Sides { baseline, candidate: self.lineup.candidate(Layout::Second)? })
        })
    }
}

fn exit(run: &Run, strict: bool, shortfall: Option<&str>) -> Outcome {
    let changes = || run.comparison.iter().flat_map(|comparison| &comparison.changes);
    Ok(if changes().any(|change| change.outcome == Change::Failed) {
        Exit::Failed
    } else if changes().any(|change| change.blocks()) {
        if run.comparison.as_ref().is_some_and(|comparison| !comparison.self_test) {
            super::note("If it is intended, run `breakeven accept --reason TEXT`.");
        }
        Exit::Regressed
    } else if let Some(shortfall) = shortfall {
        return Err(failed(anyhow!("{shortfall}")));
    } else if strict && changes().any(|it| it.gated && it.outcome == Change::Inconclusive) {
        Exit::Inconclusive
    } else {
        Exit::Done
    })
}
