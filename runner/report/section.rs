//! One sweep's part of a report: its verdict, and the cases behind it.

use super::text::slug;
use crate::analysis::{self, summarize};
use crate::model::{
    AdapterClass, Bench, CaseResult, Crossover, Duel, OpInfo, Regime, Run, Series, SeriesId, Side,
    Summary, Verdict, VerdictKind, describe_params, units,
};

pub struct Section<'a> {
    pub run: &'a Run,
    pub bench: &'a Bench,
    pub verdict: Verdict,
    pub title: String,
    /// Names its anchor and its files.
    pub slug: String,
    /// In order along the sweep axis.
    pub points: Vec<Measured<'a>>,
}

pub struct Measured<'a> {
    pub at: f64,
    pub result: &'a CaseResult,
    /// The series that have a time.
    pub timed: Vec<(&'a Series, Summary)>,
    duels: Vec<Duel>,
}

impl<'a> Section<'a> {
    pub fn all(run: &'a Run) -> Vec<Self> {
        let section = |verdict: Verdict| {
            let bench = run.benches.iter().find(|bench| bench.name() == verdict.bench)?;
            Some(Self::new(run, bench, verdict))
        };
        analysis::verdicts(run).into_iter().filter_map(section).collect()
    }

    fn new(run: &'a Run, bench: &'a Bench, verdict: Verdict) -> Self {
        let cases = analysis::sweep_cases(run, bench, &verdict.params);
        let title = format!("{} {}", verdict.bench, describe_params(&verdict.params));
        let identity = serde_json::json!([verdict.bench, verdict.params]).to_string();
        Self {
            slug: slug(&title, &identity),
            title: title.trim_end().into(),
            points: cases.into_iter().map(|result| Measured::new(result, bench)).collect(),
            run,
            bench,
            verdict,
        }
    }

    pub fn cases(&self) -> impl Iterator<Item = &'a CaseResult> {
        self.points.iter().map(|point| point.result)
    }

    pub fn op(&self) -> Option<&OpInfo> {
        self.run.ops.iter().find(|op| op.name == self.verdict.op)
    }

    pub fn adapter_class(&self) -> Option<AdapterClass> {
        self.run.machine.adapter.as_ref().map(|adapter| adapter.class)
    }

    /// Whether anything may be said about a GPU.
    pub fn claims(&self) -> bool {
        self.verdict.verdict != VerdictKind::NoGpu
    }

    pub fn side_name(&self, side: Side) -> &'static str {
        match side {
            Side::Cpu => "CPU",
            Side::Gpu if self.claims() => "GPU",
            Side::Gpu => "adapter",
            Side::Hybrid => "CPU and the GPU",
        }
    }

    pub fn crossovers(&self) -> &[Crossover] {
        if self.claims() { &self.verdict.crossovers } else { &[] }
    }

    /// An op that reads its own file may have no position on the axis.
    fn has_positions(&self) -> bool {
        self.points.iter().any(|point| analysis::position(self.bench, point.result).is_some())
    }

    /// `16Ki`.
    pub fn tick(&self, at: f64) -> String {
        if self.has_positions() { units::count(at) } else { "as given".into() }
    }

    /// `size 16Ki`.
    pub fn place(&self, at: f64) -> String {
        format!("{} {}", self.verdict.sweep, self.tick(at))
    }

    pub fn fits_cache(&self, result: &CaseResult) -> bool {
        let place = |series| analysis::roofline(&self.run.machine, result, series);
        result.series.iter().filter_map(place).any(|place| place.in_cache)
    }
}

impl<'a> Measured<'a> {
    fn new(result: &'a CaseResult, bench: &Bench) -> Self {
        let duel = |regime: &Regime| analysis::duel(result, *regime, bench.margin);
        Self {
            at: analysis::position(bench, result).unwrap_or(0.0),
            result,
            timed: result.series.iter().filter_map(|one| Some((one, summarize(one)?))).collect(),
            duels: Regime::GPU.iter().filter_map(duel).collect(),
        }
    }

    pub fn duel(&self, regime: Regime) -> Option<&Duel> {
        self.duels.iter().find(|duel| duel.gpu.regime == regime)
    }

    pub fn fastest(&self, among: impl Fn(&SeriesId) -> bool) -> Option<&(&'a Series, Summary)> {
        let candidates = self.timed.iter().filter(|(series, _)| among(&series.id));
        candidates.min_by(|a, b| a.1.median_ns.total_cmp(&b.1.median_ns))
    }

    /// The series that stands for a regime: the one that the verdict judged, or else the fastest.
    pub fn best(&self, regime: Regime) -> Option<&(&'a Series, Summary)> {
        let judged = match regime {
            Regime::Host => self.duel(Regime::Resident).map(|duel| &duel.cpu),
            Regime::HostUnprepared => self.duel(Regime::Transfer).map(|duel| &duel.cpu),
            _ => self.duel(regime).map(|duel| &duel.gpu),
        };
        let counts = |id: &SeriesId| {
            let is_admitted = |series: &Series| series.id == *id && self.result.case.admits(series);
            id.regime == regime
                && id.side != Side::Hybrid
                && self.result.series.iter().any(is_admitted)
        };
        self.fastest(|id| judged.map_or(counts(id), |judged| id == judged))
    }
}
