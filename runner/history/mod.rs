//! Trends: each series in the order of its commits, with the changes in it.

mod detect;
mod findings;
mod renames;
mod search;
mod standing;
mod timeline;

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

pub use self::findings::Finding;
pub use self::search::{Bisection, coarse_to_fine};
pub use self::standing::Standing;
pub use self::timeline::Timeline;
use crate::baseline::Mainline;
use crate::model::{
    Acceptance, Direction, History, KeptSteps, Occasion, Point, Step, Trend, VerdictPoint,
    describe_params,
};
use crate::suite::Only;

pub struct Trends {
    pub occasions: Vec<Occasion>,
    /// By bench, with each series' machines together.
    pub lines: Vec<Line>,
    /// Those that nobody has accepted first, then the newest.
    pub findings: Vec<Finding>,
    /// The verdicts of each sweep, by its name and then its machine's id, oldest first.
    pub verdicts: BTreeMap<String, BTreeMap<String, Vec<VerdictPoint>>>,
    /// A sentence on each thing that the trends leave out or had to assume.
    pub notes: Vec<String>,
}

/// One series on one machine.
pub struct Line {
    pub name: String,
    pub trend: Trend,
    /// Oldest first, and never empty.
    pub points: Vec<Point>,
    /// In order.
    pub shifts: Vec<Shift>,
}

#[derive(Clone, Debug)]
pub struct Shift {
    pub step: Step,
    /// It came slowly, over all of the step's span.
    pub is_drift: bool,
    pub standing: Standing,
}

pub struct Inquiry<'a> {
    pub mainline: &'a Mainline,
    pub acceptances: &'a [Acceptance],
    pub only: &'a Only,
}

impl Trends {
    /// `kept` saves searching again the points that were searched before, and is brought up to date.
    pub fn new(history: History, inquiry: &Inquiry, kept: &mut KeptSteps) -> Self {
        let History { mut trends, occasions, mut verdicts } = history;
        let timeline = Timeline::new(&occasions, inquiry.mainline);
        renames::apply(&timeline, &mut trends, &mut verdicts);
        let all = trends.len();
        trends.retain(|(trend, _)| {
            let op = trend.measured.as_ref().map_or(&trend.bench, |measured| &measured.op);
            inquiry.only.picks(&trend.bench, op)
        });
        let is_narrowed = trends.len() < all;

        let mut notes = timeline.notes();
        let mut lines = arrange(trends, &timeline, &mut notes);
        let found: Vec<_> =
            lines.par_iter().map(|line| detect::changes(&line.points, kept)).collect();
        if !is_narrowed {
            kept.clear();
        }
        let judge = standing::Judge::new(&timeline, inquiry.acceptances);
        for (line, found) in lines.iter_mut().zip(found) {
            kept.extend(found.windows);
            line.shifts = judge.shifts(line, &found.steps, &found.drifts);
        }
        let benches: HashSet<_> = lines.iter().map(|line| &line.trend.bench).collect();
        verdicts.retain(|it| benches.contains(&it.bench));
        let verdicts = by_sweep(verdicts, &timeline);
        let findings = findings::group(&lines, &timeline);
        Self { occasions, lines, findings, verdicts, notes }
    }

    pub fn occasion(&self, line: &Line, point: usize) -> &Occasion {
        &self.occasions[line.points[point].occasion]
    }

    /// Whether a slow-down stands that nobody has accepted.
    pub fn fails(&self) -> bool {
        self.findings.iter().any(|finding| finding.is_open)
    }

    /// What `history --accept` records: an entry for each finding that is open.
    pub fn acceptances(&self, reason: &str) -> Vec<Acceptance> {
        let open = self.findings.iter().filter(|finding| finding.is_open);
        open.flat_map(|finding| standing::acceptances(self, finding, reason)).collect()
    }
}

impl Line {
    /// A ratio of its values, turned so that more than 1 is worse.
    pub fn worsening(&self, ratio: f64) -> f64 {
        if self.trend.direction == Direction::Higher { 1.0 / ratio } else { ratio }
    }
}

fn arrange(
    trends: Vec<(Trend, Vec<Point>)>,
    timeline: &Timeline,
    notes: &mut Vec<String>,
) -> Vec<Line> {
    let (mut lines, mut left_off) = (Vec::new(), 0);
    for (trend, mut points) in trends {
        let all = points.len();
        timeline.arrange(&mut points);
        left_off += if trend.measured.is_none() { all - points.len() } else { 0 };
        if !points.is_empty() {
            lines.push(Line { name: trend.name(), trend, points, shifts: Vec::new() });
        }
    }
    if left_off > 0 {
        notes.push(format!(
            "Imported points that are dirty or off the main line, and left out: {left_off}."
        ));
    }
    let mut first_seen = BTreeMap::new();
    for line in &lines {
        let place = first_seen.len();
        first_seen.entry(line.name.clone()).or_insert(place);
    }
    lines.sort_by_cached_key(|line| (line.trend.bench.clone(), first_seen[&line.name]));
    lines
}

fn by_sweep(
    mut verdicts: Vec<VerdictPoint>,
    timeline: &Timeline,
) -> BTreeMap<String, BTreeMap<String, Vec<VerdictPoint>>> {
    verdicts.retain(|verdict| timeline.place(verdict.occasion).is_some());
    verdicts.sort_by_key(|verdict| timeline.place(verdict.occasion));
    let mut sweeps = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for verdict in verdicts {
        let name = format!("{} {}", verdict.bench, describe_params(&verdict.params));
        let machine = timeline.occasions[verdict.occasion].machine_id.clone();
        sweeps.entry(name.trim_end().into()).or_default().entry(machine).or_default().push(verdict);
    }
    sweeps
}
