//! The first screen, in words that the page, the summary and the terminal share.

use serde::Serialize;

use super::comparison::Compared;
use super::section::Section;
use super::text::plural;
use crate::analysis;
use crate::model::{
    AdapterClass, Change, Machine, Regime, Run, RunInfo, SeriesId, Side, Status, VerdictKind, units,
};

#[derive(Serialize)]
pub struct Overview {
    pub hardware: String,
    pub run: String,
    /// What a reader must know before trusting anything else.
    pub notices: Vec<String>,
    pub warnings: Vec<String>,
    pub comparison: Option<Compared>,
    /// Those that the comparison does not list.
    pub failures: Vec<Failure>,
    /// `3 go, 1 no-go`.
    pub tally: String,
    pub rows: Vec<Row>,
}

/// The series of one case that failed for one reason.
#[derive(Serialize)]
pub struct Failure {
    pub bench: String,
    pub case: String,
    pub series: String,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Row {
    pub title: String,
    pub slug: String,
    pub verdict: VerdictKind,
    /// The adapter is virtual, which is said beside every verdict.
    pub is_virtual: bool,
    pub range: String,
    pub speedup: String,
    pub opponent: String,
    pub reason: String,
    /// The gist of the reason or, where nothing is claimed about a GPU, the best times.
    pub brief: String,
    pub caveats: Vec<String>,
}

impl Overview {
    pub fn new(run: &Run, sections: &[Section]) -> Self {
        let notices = notices(run);
        let mut rows: Vec<Row> = sections.iter().map(row).collect();
        rows.iter_mut().for_each(|row| row.caveats.retain(|caveat| !notices.contains(caveat)));
        let tally = VerdictKind::ALL.iter().filter_map(|kind| {
            let count = rows.iter().filter(|row| row.verdict == *kind).count();
            (count > 0).then(|| format!("{count} {kind}"))
        });
        Self {
            hardware: hardware(&run.machine),
            run: run_line(&run.info),
            notices,
            comparison: run.comparison.as_ref().map(|it| Compared::new(run, it)),
            warnings: run.machine.environment.warnings.clone(),
            failures: failures(run),
            tally: tally.collect::<Vec<_>>().join(", "),
            rows,
        }
    }
}

/// The two sides, in a line.
pub fn hardware(machine: &Machine) -> String {
    let adapter = machine.adapter.as_ref().map_or("no adapter".into(), |adapter| {
        let (name, backend) = (&adapter.name, &adapter.backend);
        match adapter.class {
            AdapterClass::Hardware => format!("{name} ({backend})"),
            class => format!("{name} ({backend}, {class} adapter)"),
        }
    });
    format!("{} ({}) · {adapter}", machine.cpu.model, plural(machine.cpu.threads, "thread"))
}

/// When, and at which commit.
pub fn run_line(info: &RunInfo) -> String {
    let commit = info.commit.as_ref().map(|commit| {
        let changes = if info.dirty { " with uncommitted changes" } else { "" };
        format!(" · commit {:.10}{changes}", commit.hash)
    });
    let incomplete = if info.complete { "" } else { " · incomplete run" };
    format!("{}{}{incomplete}", info.started, commit.unwrap_or_default())
}

fn notices(run: &Run) -> Vec<String> {
    let incomplete = (!run.info.complete).then_some(
        "This run is incomplete: it stopped early, and shows only the cases that finished.",
    );
    let adapter = match run.machine.adapter.as_ref().map(|adapter| adapter.class) {
        Some(AdapterClass::Hardware | AdapterClass::Virtual) => None,
        Some(AdapterClass::Software) => Some(
            "The adapter is software that runs on the CPU: its timings say nothing about a GPU.",
        ),
        None => Some("No adapter was found: only the CPU side was measured."),
    };
    let notices = [incomplete, adapter].into_iter().flatten().map(String::from);
    notices.chain(analysis::virtual_adapter(&run.machine)).collect()
}

fn failures(run: &Run) -> Vec<Failure> {
    let mut failures: Vec<Failure> = Vec::new();
    let changes = run.comparison.iter().flat_map(|comparison| &comparison.changes);
    let listed: Vec<_> = changes.filter(|change| change.outcome == Change::Failed).collect();
    for result in &run.cases {
        let (bench, params) = (&result.case.bench, &result.case.params);
        let is_listed = |id: &SeriesId| {
            listed.iter().any(|it| (&it.bench, &it.params, &it.series) == (bench, params, id))
        };
        let failed = result.series.iter().filter(|series| series.status == Status::Failed);
        for series in failed.filter(|series| !is_listed(&series.id)) {
            let (case, reason) =
                (result.case.to_string(), series.reason.clone().unwrap_or_default());
            match failures.iter_mut().find(|seen| seen.case == case && seen.reason == reason) {
                Some(seen) => seen.series += &format!(", {}", series.id),
                None => failures.push(Failure {
                    bench: bench.clone(),
                    case,
                    series: series.id.to_string(),
                    reason,
                }),
            }
        }
    }
    failures
}

fn row(section: &Section) -> Row {
    let verdict = &section.verdict;
    let speedup = verdict.best_speedup.filter(|_| section.claims()).map(|speedup| {
        let at = verdict.best_at.map(|at| format!(" at {}", units::count(at)));
        let regime = verdict.regime.map(|regime| format!(", {regime}"));
        format!("{}{}{}", units::ratio(speedup), at.unwrap_or_default(), regime.unwrap_or_default())
    });
    let opponent = verdict.opponent.as_ref().filter(|_| section.claims()).map(|name| {
        let threads =
            verdict.opponent_threads.map(|count| format!(", {}", plural(count, "thread")));
        format!("{name}{}", threads.unwrap_or_default())
    });
    let brief = match verdict.verdict {
        VerdictKind::NoGpu => best_times(section),
        VerdictKind::Inconclusive => None,
        _ => verdict.limits.clone(),
    };
    Row {
        title: section.title.clone(),
        slug: section.slug.clone(),
        verdict: verdict.verdict,
        is_virtual: section.adapter_class() == Some(AdapterClass::Virtual),
        range: verdict.range.clone(),
        speedup: speedup.unwrap_or_default(),
        opponent: opponent.unwrap_or_default(),
        reason: verdict.reason.clone(),
        brief: brief.unwrap_or_else(|| verdict.reason.clone()),
        caveats: verdict.caveats.clone(),
    }
}

/// Each side's best time, at the last position where the most sides were timed.
fn best_times(section: &Section) -> Option<String> {
    let sides = [(Side::Cpu, Regime::Host), (Side::Gpu, Regime::Resident)];
    let timed = section.points.iter().map(|point| {
        let times = sides.iter().filter_map(|&(side, regime)| {
            let (series, summary) = point.best(regime)?;
            let time = units::nanoseconds(summary.median_ns);
            Some(format!("{} {time} by {}", section.side_name(side), series.id))
        });
        (point.at, times.collect::<Vec<_>>())
    });
    let (at, times) = timed.max_by_key(|(_, times)| times.len())?;
    (!times.is_empty()).then(|| format!("At {}: {}.", section.place(at), times.join("; ")))
}
