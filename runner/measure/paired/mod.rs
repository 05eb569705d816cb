//! The conductor of a comparison: rounds, each with one fresh pair of workers for all its series.
//!
//! The two workers of a pair are asked the same things, so that their code is all that differs.
//! Making inputs, and series that only one side has, are left to other workers.

mod outcome;
mod pair;
mod sides;
mod turns;

use std::time::{Duration, Instant};

use anyhow::Result;

use self::pair::CasePair;
pub use self::sides::Sides;
use super::{Crew, Launch, PlannedCase};
use crate::analysis::{Round, Trial};
use crate::model::{Acceptance, Bench, CaseResult, Machine, SeriesChange};

/// Findings are handed over this often, so that a kill loses little.
const CHECKPOINT: Duration = Duration::from_secs(10);

/// What two programs are compared on.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub machine: &'a Machine,
    /// The candidate's benches, and its plan of them.
    pub benches: &'a [Bench],
    pub cases: &'a [PlannedCase],
    /// The benches whose declared code the baseline runs, matched by name.
    pub baseline_benches: &'a [Bench],
    /// Both sides are one program, so only code that the suites declare is compared.
    pub declared_only: bool,
    /// Whether [`Host::second_layout`] has programs to give.
    pub has_second_layout: bool,
    pub acceptances: &'a [Acceptance],
    /// Builds aside.
    pub time_limit: Option<Duration>,
}

/// Whoever asked for a comparison.
pub trait Host {
    fn preparing(&mut self, case: &PlannedCase);
    /// Round `number`, from 1, is to measure `open` of `all` series. No worker is busy.
    fn starting(&mut self, number: u32, open: usize, all: usize) -> Result<()>;
    /// Called now and then, and always at the end, however that comes.
    fn found(&mut self, findings: Findings) -> Result<()>;
    /// Both sides again, with their code elsewhere. Asked for once at most.
    fn second_layout(&mut self) -> Result<Sides<Launch>>;
}

pub struct Findings {
    pub cases: Sides<Vec<CaseResult>>,
    /// A series that is not settled yet is inconclusive.
    pub changes: Vec<SeriesChange>,
    /// What is not compared although it should be, a sentence each.
    pub gaps: Vec<String>,
    /// To stop now would let a gated series through unjudged.
    pub is_premature: bool,
}

/// Fails if it is interrupted or the host fails. A worker's failure is a series' outcome.
pub fn compare(programs: &Sides<Launch>, terms: Terms, host: &mut dyn Host) -> Result<()> {
    let mut crews = Crews::new(programs)?;
    let deadline = terms.time_limit.and_then(|limit| Instant::now().checked_add(limit));

    let (mut cases, mut subjects) = (Vec::new(), Vec::new());
    for planned in terms.cases {
        cases.push(CasePair::plan(&mut crews.paired.baseline, planned, terms, &mut subjects)?);
    }
    let all = subjects.len();
    let trial = Trial::new(subjects);
    let mut conductor =
        Conductor { programs, second_layout: None, crews, cases, trial, all, deadline };
    let measured = conductor.prepare(host).and_then(|()| conductor.measure(host));
    measured.and(host.found(conductor.findings()))
}

struct Crews {
    paired: Sides<Crew>,
    /// For the series that only one side has.
    apart: Sides<Crew>,
}

impl Crews {
    fn new(programs: &Sides<Launch>) -> Result<Self> {
        let first = Crew::new(programs.candidate.clone())?;
        let crews = || programs.as_ref().map(|launch| first.beside(launch));
        Ok(Self { paired: crews(), apart: crews() })
    }
}

struct Conductor<'a> {
    programs: &'a Sides<Launch>,
    second_layout: Option<Sides<Launch>>,
    // Before the cases, so that no worker outlives its inputs.
    crews: Crews,
    cases: Vec<CasePair<'a>>,
    trial: Trial,
    all: usize,
    deadline: Option<Instant>,
}

impl Conductor<'_> {
    fn prepare(&mut self, host: &mut dyn Host) -> Result<()> {
        for case in &mut self.cases {
            if is_past(self.deadline) {
                break;
            }
            host.preparing(&case.planned.candidate);
            case.prepare(&mut self.crews.paired)?;
            case.abandon_failures(&mut self.trial);
        }
        Ok(())
    }

    fn measure(&mut self, host: &mut dyn Host) -> Result<()> {
        let mut handed_over = None::<Instant>;
        for process in 0.. {
            let round = self
                .trial
                .next_round()
                .unwrap_or(Round { series: Vec::new(), second_layout: false });
            let unfinished = self.cases.iter().any(CasePair::has_lone_series_to_measure);
            if is_past(self.deadline) || round.series.is_empty() && !unfinished {
                break;
            }
            self.renew_workers(round.second_layout, host)?;
            host.starting(process + 1, round.series.len(), self.all)?;
            let measured = self.measure_round(process, &round);
            self.trial.end_round();
            measured?;
            if handed_over.is_none_or(|last| last.elapsed() > CHECKPOINT) {
                host.found(self.findings())?;
                handed_over = Some(Instant::now());
            }
        }
        Ok(())
    }

    fn renew_workers(&mut self, second_layout: bool, host: &mut dyn Host) -> Result<()> {
        if second_layout && self.second_layout.is_none() {
            host.found(self.findings())?;
            let start = Instant::now();
            self.second_layout = Some(host.second_layout()?);
            self.deadline = self.deadline.map(|deadline| deadline + start.elapsed());
        }
        let programs = self.second_layout.as_ref().filter(|_| second_layout);
        let renew = |(crew, launch): (&mut Crew, &Launch)| crew.renew(launch);
        self.crews.paired.as_mut().zip(programs.unwrap_or(self.programs).as_ref()).map(renew);
        self.crews.apart.as_mut().zip(self.programs.as_ref()).map(renew);
        Ok(())
    }

    fn measure_round(&mut self, process: u32, round: &Round) -> Result<()> {
        for case in &mut self.cases {
            if is_past(self.deadline) {
                break;
            }
            for (subject, log_ratio) in case.measure(&mut self.crews, process, round)? {
                self.trial.record(subject, log_ratio);
            }
            case.abandon_failures(&mut self.trial);
        }
        Ok(())
    }

    fn findings(&self) -> Findings {
        let (baseline, candidate) =
            self.cases.iter().map(|case| outcome::results(case).into()).unzip();
        let changes = self.cases.iter().flat_map(|case| outcome::changes(case, &self.trial));
        Findings {
            cases: Sides { baseline, candidate },
            changes: changes.collect(),
            gaps: outcome::gaps(&self.cases),
            is_premature: self.cases.iter().any(|it| outcome::awaits_judgement(it, &self.trial)),
        }
    }
}

fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}
