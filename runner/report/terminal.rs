//! The verdicts as plain text.

use super::comparison::Compared;
use super::overview::{Overview, Row};
use super::section::Section;
use super::text::{one_line, wrap};
use crate::model::Run;

const WIDTH: usize = 100;
/// A longer cell pushes its own row along, and leaves the others aligned.
const WIDEST_COLUMN: usize = 44;
const VERDICT_HEADINGS: [&str; 5] = ["bench", "verdict", "range", "best speed-up", "against"];
const CHANGE_HEADINGS: [&str; 5] = ["outcome", "case", "series", "ratio (95% interval)", "time"];
const MOST_CHANGES: usize = 40;

/// Any comparison, the verdicts with their ranges and reasons, and the failures. It ends in a newline.
pub fn terminal(run: &Run) -> String {
    let overview = Overview::new(run, &Section::all(run));
    let mut heading = vec![one_line(&overview.hardware)];
    heading.extend(overview.notices.iter().flat_map(|notice| hanging("note: ", notice)));
    heading.extend(overview.warnings.iter().flat_map(|warning| hanging("warning: ", warning)));
    let failures = overview.failures.iter().flat_map(|failure| {
        let what = one_line(&format!("failed: {}: {}", failure.case, failure.series));
        [what].into_iter().chain(failure.reason.lines().flat_map(|line| hanging("    ", line)))
    });
    let compared = overview.comparison.as_ref();
    let changes = compared.map(changes).unwrap_or_default();
    // Again at the end, which is what stays on the screen.
    let closing = compared.map(|it| hanging("", &format!("{}: {}.", it.title, it.tally)));
    let verdicts = verdicts(&overview.rows);
    let parts = [heading, changes, verdicts, failures.collect(), closing.unwrap_or_default()];
    let parts = parts.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n") + "\n");
    parts.collect::<Vec<_>>().join("\n")
}

fn changes(compared: &Compared) -> Vec<String> {
    let mut lines = hanging("", &compared.headline());
    lines.extend(compared.notices.iter().flat_map(|notice| hanging("! ", notice)));
    let rows = compared.rows.iter().take(MOST_CHANGES).map(|row| {
        let cells = [&row.label, &row.case, &row.series, &row.ratio, &row.times];
        let detail = row.detail.lines().flat_map(|line| hanging("    ", line));
        (cells.map(|cell| one_line(cell)), detail.collect())
    });
    if !compared.rows.is_empty() {
        lines.push(String::new());
        lines.extend(table(CHANGE_HEADINGS, rows.collect()));
    }
    if compared.rows.len() > MOST_CHANGES {
        lines.push(format!("{} more are in the report.", compared.rows.len() - MOST_CHANGES));
    }
    lines.push(one_line(&format!("To repeat it: {}", compared.command)));
    lines
}

fn verdicts(rows: &[Row]) -> Vec<String> {
    if rows.is_empty() {
        return vec!["Nothing was measured.".into()];
    }
    let rows = rows.iter().map(|row| {
        let mut below = hanging("    ", &row.brief);
        below.extend(row.caveats.iter().flat_map(|caveat| hanging("    ! ", caveat)));
        (cells(row), below)
    });
    table(VERDICT_HEADINGS, rows.collect())
}

/// Each row is its cells and the lines below them. An empty column has no heading.
fn table(headings: [&str; 5], rows: Vec<([String; 5], Vec<String>)>) -> Vec<String> {
    let used = |column: usize| rows.iter().any(|(cells, _)| !cells[column].is_empty());
    let headings: [String; 5] =
        std::array::from_fn(|column| if used(column) { headings[column] } else { "" }.into());
    let widths: [usize; 5] = std::array::from_fn(|column| {
        let all = rows.iter().map(|(cells, _)| cells).chain([&headings]);
        let lengths = all.map(|cells| cells[column].chars().count());
        lengths.filter(|length| *length <= WIDEST_COLUMN).max().unwrap_or(0)
    });
    let align = |cells: &[String; 5]| {
        let padded = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        padded.collect::<Vec<_>>().join("  ").trim_end().to_string()
    };

    let mut lines = vec![align(&headings)];
    for (cells, below) in rows {
        lines.push(align(&cells));
        lines.extend(below);
    }
    lines
}

fn cells(row: &Row) -> [String; 5] {
    let verdict = format!("{}{}", row.verdict, if row.is_virtual { " (virtual)" } else { "" });
    [&row.title, &verdict, &row.range, &row.speedup, &row.opponent].map(|cell| one_line(cell))
}

/// `text` after `label`, wrapped so that its lines start under one another.
fn hanging(label: &str, text: &str) -> Vec<String> {
    let indent = label.len();
    let lines = wrap(&one_line(text), |line| indent + line.chars().count() <= WIDTH);
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    labels.zip(lines).map(|(label, line)| format!("{label:indent$}{line}")).collect()
}
