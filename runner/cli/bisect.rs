//! `breakeven bisect`.

use anyhow::{Context, Result, anyhow, ensure};

use super::exit::{Exit, Outcome, failed};
use super::past::{Past, Ready, describe, or_step_over};
use super::selection::{Planned, Selection};
use crate::baseline::Layout;
use crate::history::Bisection;
use crate::measure::paired::{self, Findings, Host, Sides, Terms};
use crate::measure::{Launch, PlannedCase};
use crate::model::{Bench, Change, Commit, SeriesChange, describe_params};
use crate::report::text::{one_line, percent, plural};

/// A commit that is neither clearly good nor clearly bad is compared this many times in all.
const MOST_COMPARISONS: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// A commit that is fast
    good: String,

    /// A later commit that is slow
    bad: String,

    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args) -> Outcome {
    let _machine = super::take_machine()?;
    let past = Past::open(&args.selection)?;
    let commit = |revision: &str| past.project.baseline(Some(revision));
    let mut hashes = past.project.range(&format!("{}..{}", args.good, args.bad))?;
    hashes.insert(0, commit(&args.good)?.hash);

    let mut bad = past.ready(&commit(&args.bad)?)?;
    let (benches, _) = past.benches(&bad)?;
    let mut good = past.ready(&commit(&args.good)?)?;
    let judge = Judge { past: &past, benches };
    let changes = judge.compare(Sides { baseline: &mut good, candidate: &mut bad }, None)?;
    let lead = surest_regression(changes).with_context(|| {
        format!(
            "nothing to bisect: no series is confirmed slower at {} than at {}",
            args.bad, args.good
        )
    })?;
    let name =
        one_line(&format!("{} {} {}", lead.bench, describe_params(&lead.params), lead.series));
    super::note(&format!("Following {name}, which is {} slower", slower_by(&lead)));

    // Always against the first good commit, so that errors do not add up.
    let mut bisection = Bisection::new(hashes.len());
    let mut latest_good = None;
    while let Some(at) = bisection.next_commit() {
        let commit = commit(&hashes[at])?;
        super::note(&format!(
            "{} left: trying {}",
            plural(bisection.suspects().len(), "suspect"),
            describe(&commit)
        ));
        let tried = past
            .ready(&commit)
            .and_then(|mut version| Ok((judge.is_bad(&mut good, &mut version, &lead)?, version)));
        let tried = or_step_over(&commit, tried)?;
        bisection.record(at, tried.as_ref().map(|(is_bad, _)| *is_bad));
        match tried {
            Some((true, version)) => bad = version,
            Some((false, version)) => latest_good = Some(version),
            None => {}
        }
    }

    let baseline = latest_good.as_mut().unwrap_or(&mut good);
    let step = judge.change(Sides { baseline, candidate: &mut bad }, &lead)?;
    let suspects = hashes[bisection.suspects()].iter().map(|hash| commit(hash));
    conclude(&name, &lead, &step, &suspects.collect::<Result<Vec<_>>>()?)
}

/// `step` compares the two sides of the suspects, on fresh rounds.
fn conclude(name: &str, whole: &SeriesChange, step: &SeriesChange, suspects: &[Commit]) -> Outcome {
    if step.outcome != Change::Regressed {
        return Err(failed(anyhow!(
            "{name} is {} slower, but no one commit is confirmed to have done it; it may have come \
             slowly, which `breakeven backfill` would show. It was half there by {}",
            slower_by(whole),
            describe(&suspects[suspects.len() - 1])
        )));
    }
    let heading = match suspects {
        [_] => "The first slow commit is",
        _ => "The first slow commit is one of these, of which only the last can be measured",
    };
    let list: String =
        suspects.iter().map(|it| format!("  {} {}\n", it.hash, one_line(&it.subject))).collect();
    let phase = step.phase.as_ref().map(|phase| format!(", mostly in {phase}")).unwrap_or_default();
    super::print(&format!(
        "{heading}:\n{list}It makes {name} {} slower{phase}. The whole range makes it {} slower.",
        slower_by(step),
        slower_by(whole)
    ));
    Ok(Exit::Done)
}

fn slower_by(change: &SeriesChange) -> String {
    percent(change.ratio.unwrap_or(1.0) - 1.0)
}

fn surest_regression(changes: Vec<SeriesChange>) -> Option<SeriesChange> {
    let least = |change: &SeriesChange| change.interval.map_or(0.0, |[low, _]| low);
    let regressed = changes.into_iter().filter(|change| change.outcome == Change::Regressed);
    regressed.max_by(|a, b| least(a).total_cmp(&least(b)))
}

struct Judge<'a> {
    past: &'a Past<'a>,
    benches: Vec<Bench>,
}

impl Judge<'_> {
    /// Whether a version has more than half of the whole slow-down.
    fn is_bad(&self, good: &mut Ready, version: &mut Ready, lead: &SeriesChange) -> Result<bool> {
        let halfway = lead.ratio.unwrap_or(1.0).sqrt();
        let mut lean = 0.0;
        for _ in 0..MOST_COMPARISONS {
            let change =
                self.change(Sides { baseline: &mut *good, candidate: &mut *version }, lead)?;
            let ratio = change.ratio.unwrap_or(halfway);
            if change.interval.is_some_and(|[low, high]| !(low..=high).contains(&halfway)) {
                return Ok(ratio > halfway);
            }
            lean += (ratio / halfway).ln();
        }
        Ok(lean > 0.0)
    }

    fn change(&self, versions: Sides<&mut Ready>, lead: &SeriesChange) -> Result<SeriesChange> {
        let changes = self.compare(versions, Some(lead))?;
        let change = changes.into_iter().find(|change| change.series == lead.series);
        let change = change.context("it lacks the series")?;
        let reason = change.reason.as_deref().unwrap_or("the series has no time");
        ensure!(change.ratio.is_some() && change.outcome != Change::Failed, "{reason}");
        Ok(change)
    }

    /// On every case, or only on that of `lead`.
    fn compare(
        &self,
        versions: Sides<&mut Ready>,
        lead: Option<&SeriesChange>,
    ) -> Result<Vec<SeriesChange>> {
        let mut benches = self.benches.clone();
        benches.retain(|bench| lead.is_none_or(|lead| bench.name() == lead.bench));
        let baseline_benches = self.past.plan(versions.baseline, &benches)?.benches;
        let Planned { crew, machine, benches, mut cases, .. } =
            self.past.plan(versions.candidate, &benches)?;
        drop(crew);
        cases.retain(|case| lead.is_none_or(|lead| case.empty_result().case.params == lead.params));
        let terms = Terms {
            machine: &machine,
            benches: &benches,
            cases: &cases,
            baseline_benches: &baseline_benches,
            declared_only: self.past.is_declared_only(),
            has_second_layout: !self.past.is_declared_only(),
            acceptances: &[],
            time_limit: None,
        };
        let programs = versions.as_ref().map(|ready| ready.launch.clone());
        let mut host = Listener { past: self.past, versions, changes: Vec::new() };
        paired::compare(&programs, terms, &mut host)?;
        Ok(host.changes)
    }
}

struct Listener<'a> {
    past: &'a Past<'a>,
    versions: Sides<&'a mut Ready>,
    changes: Vec<SeriesChange>,
}

impl Host for Listener<'_> {
    fn preparing(&mut self, _: &PlannedCase) {}

    fn starting(&mut self, number: u32, open: usize, all: usize) -> Result<()> {
        if number.is_power_of_two() {
            let commits = self.versions.as_ref().map(|ready| &ready.version.commit.hash);
            let Sides { baseline, candidate } = commits;
            super::note(&format!(
                "  {candidate:.10} against {baseline:.10}, round {number}: {open} of {all} series"
            ));
        }
        Ok(())
    }

    fn found(&mut self, findings: Findings) -> Result<()> {
        self.changes = findings.changes;
        Ok(())
    }

    fn second_layout(&mut self) -> Result<Sides<Launch>> {
        self.versions
            .as_mut()
            .map(|ready| ready.version.program.launch(&self.past.project, Layout::Second))
            .transpose()
    }
}
