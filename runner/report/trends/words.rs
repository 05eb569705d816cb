//! Findings in words, the same on the page and in a terminal.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::history::{Finding, Line, Standing, Trends};
use crate::model::{Occasion, units};
use crate::report::text::{clip, plural, shell_word, slug};

#[derive(Serialize)]
pub struct Account {
    pub title: String,
    pub rows: Vec<Row>,
    pub remarks: Vec<String>,
    pub link: Option<String>,
    pub command: Option<String>,
    pub is_open: bool,
}

#[derive(Serialize)]
pub struct Row {
    pub standing: &'static str,
    pub size: String,
    pub series: String,
    pub remark: String,
    pub anchor: String,
}

pub fn headline(trends: &Trends) -> String {
    let machines: BTreeSet<_> = trends.lines.iter().map(|line| &line.trend.machine_id).collect();
    let open = trends.findings.iter().filter(|finding| finding.is_open).count();
    format!(
        "{} series on {}: {}, {open} with a slow-down that nobody has accepted.",
        trends.lines.len(),
        plural(machines.len(), "machine"),
        plural(trends.findings.len(), "finding"),
    )
}

impl Account {
    pub fn new(trends: &Trends, finding: &Finding, most_rows: usize) -> Self {
        let [before, at, after] =
            [finding.before, finding.at, finding.after].map(|at| &trends.occasions[at]);
        let (from, to) = (short(before), short(after));
        let title = match finding.is_drift {
            true => format!("Drift from {from} to {to}"),
            false => {
                let subject = at.commit.as_ref().map_or("", |commit| &commit.subject);
                let parts = [&*short(at), date(at), &clip(subject, 80)];
                Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("  ")
            }
        };

        let members: Vec<_> = finding.members(trends).collect();
        let mut remarks = Vec::new();
        if members.len() > most_rows {
            remarks.push(format!("And {} more series.", members.len() - most_rows));
        }
        remarks.extend(match finding.commits {
            _ if finding.is_drift => None,
            _ if before.commit.is_some() && before.name() == after.name() => {
                Some("It came between runs of one commit, so the machine is the cause.".into())
            }
            Some(1) => None,
            Some(commits) => Some(format!("It is one of the {commits} commits in {from}..{to}.")),
            None if finding.at == finding.after
                && members.iter().any(|(_, it)| it.step.span[0] == it.step.span[1]) =>
            {
                Some(format!("The point before it is {from}."))
            }
            None => Some(format!("It came after {from}, and by {to}.")),
        });
        remarks.extend(finding.environment.iter().cloned());

        let (worst, _) = members[0];
        let can_narrow = finding.commits > Some(1) && worst.trend.measured.is_some();
        let command = (finding.is_open && can_narrow && !finding.is_drift).then(|| {
            format!("breakeven bisect {from} {to} --only {}", shell_word(&worst.trend.bench))
        });
        let rows = members.iter().take(most_rows).map(|(line, shift)| {
            let reason = if let Standing::Accepted(reason) = &shift.standing { reason } else { "" };
            let machine = &trends.occasion(line, shift.step.at).machine;
            let parts = [machine, reason].into_iter().filter(|part| !part.is_empty());
            Row {
                standing: shift.standing.name(),
                size: size(shift.step.ratio),
                series: line.name.clone(),
                remark: Vec::from_iter(parts.map(|part| format!("[{}]", clip(part, 200))))
                    .join(" "),
                anchor: anchor(line),
            }
        });
        Self {
            title,
            rows: rows.collect(),
            remarks,
            link: finding.link.clone(),
            command,
            is_open: finding.is_open,
        }
    }
}

/// `+12.3%`, or `3.1×` where a percentage would be hard to read.
pub fn size(ratio: f64) -> String {
    if ratio >= 2.0 { units::ratio(ratio) } else { format!("{:+.1}%", 100.0 * (ratio - 1.0)) }
}

/// A hash is abbreviated, and any other name stays whole.
pub fn short(occasion: &Occasion) -> String {
    match occasion.name() {
        "" => "no commit".into(),
        hash if hash.bytes().all(|byte| byte.is_ascii_hexdigit()) => format!("{hash:.10}"),
        name => clip(name, 40),
    }
}

/// Empty if it is not known.
pub fn date(occasion: &Occasion) -> &str {
    let committed = occasion.commit.as_ref().and_then(|commit| commit.time.get(..10));
    committed.or(occasion.started.get(..10)).unwrap_or_default()
}

pub fn anchor(line: &Line) -> String {
    slug(&line.name, &format!("{:?}", line.trend))
}
