//! Annotations for GitHub Actions, which reads them from a step's output.

use std::path::Path;

use super::overview::Overview;
use super::section::Section;
use super::text::{clip, one_line};
use crate::model::{Bench, Change, Run};

/// GitHub shows no more annotations of one level for a step.
const MOST_OF_A_LEVEL: usize = 10;
const LONGEST_MESSAGE: usize = 2000;

struct Annotation<'a> {
    level: &'static str,
    bench: Option<&'a Bench>,
    title: String,
    message: String,
}

/// A line for each, worst first. They point at the benches of suites under `workspace`.
pub fn annotations(run: &Run, workspace: &Path) -> String {
    let overview = Overview::new(run, &Section::all(run));
    let mut all = Vec::new();
    let mut add = |level, bench: Option<&str>, title: String, message: &str| {
        let bench = run.benches.iter().find(|each| Some(each.name()) == bench);
        all.push(Annotation { level, bench, title, message: message.into() });
    };
    if let Some(compared) = &overview.comparison {
        let level = if compared.fails { "error" } else { "notice" };
        add(level, None, "breakeven".into(), &compared.headline());
        compared.notices.iter().for_each(|it| add("warning", None, "breakeven".into(), it));
        for row in &compared.rows {
            let level = match row.outcome {
                _ if row.fails => "error",
                Change::Regressed | Change::Removed => "warning",
                _ => continue,
            };
            add(level, Some(&row.bench), format!("{}: {}", row.case, row.series), &row.sentence());
        }
    }
    for failure in &overview.failures {
        let title = format!("{}: {}", failure.case, failure.series);
        add("error", Some(&failure.bench), title, &failure.reason);
    }
    for warning in overview.notices.iter().chain(&overview.warnings) {
        add("warning", None, "breakeven".into(), warning);
    }
    let shown = ["error", "warning", "notice"].into_iter().flat_map(|level| {
        all.iter().filter(move |annotation| annotation.level == level).take(MOST_OF_A_LEVEL)
    });
    shown.map(|annotation| annotation.line(workspace)).collect()
}

/// Text in which no name can pass for a command to the runner.
pub fn inert(text: &str) -> String {
    let token = uuid::Uuid::now_v7().simple();
    format!("::stop-commands::{token}\n{}\n::{token}::\n", text.trim_end())
}

impl Annotation<'_> {
    fn line(&self, workspace: &Path) -> String {
        let place = self.bench.and_then(|bench| {
            // An embedded suite is no file.
            let file = Path::new(&bench.suite).canonicalize().ok().filter(|it| it.is_file())?;
            let file = file.strip_prefix(workspace.canonicalize().ok()?).ok()?.to_str()?;
            Some(format!("file={},line={},", property(file), bench.line))
        });
        let (level, place, title) = (self.level, place.unwrap_or_default(), property(&self.title));
        format!("::{level} {place}title={title}::{}\n", data(&self.message))
    }
}

fn data(text: &str) -> String {
    let text = clip(text, LONGEST_MESSAGE).replace('%', "%25");
    text.lines().map(one_line).collect::<Vec<_>>().join("%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
