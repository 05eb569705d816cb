//! The verdicts as plain text.

use super::overview::{Overview, Row};
use super::section::Section;
use super::text::{one_line, wrap};
use crate::model::Run;

const WIDTH: usize = 100;
/// A longer cell pushes its own row along, and leaves the others aligned.
const WIDEST_COLUMN: usize = 44;
const HEADINGS: [&str; 5] = ["bench", "verdict", "range", "best speed-up", "against"];

/// The verdicts, each with its range and reason, and then the failures. It ends in a newline.
pub fn terminal(run: &Run) -> String {
    let overview = Overview::new(run, &Section::all(run));
    let mut heading = vec![one_line(&overview.hardware)];
    heading.extend(overview.notices.iter().flat_map(|notice| hanging("note: ", notice)));
    heading.extend(overview.warnings.iter().flat_map(|warning| hanging("warning: ", warning)));
    let failures = overview.failures.iter().flat_map(|failure| {
        let what = one_line(&format!("failed: {}: {}", failure.case, failure.series));
        [what].into_iter().chain(failure.reason.lines().flat_map(|line| hanging("    ", line)))
    });
    let parts = [heading, verdicts(&overview.rows), failures.collect()];
    let parts = parts.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n") + "\n");
    parts.collect::<Vec<_>>().join("\n")
}

fn verdicts(rows: &[Row]) -> Vec<String> {
    if rows.is_empty() {
        return vec!["Nothing was measured.".into()];
    }
    let table: Vec<[String; 5]> = rows.iter().map(cells).collect();
    let used = |column: usize| table.iter().any(|cells| !cells[column].is_empty());
    let headings = std::array::from_fn(|column| if used(column) { HEADINGS[column] } else { "" });
    let headings: [String; 5] = headings.map(String::from);
    let widths: [usize; 5] = std::array::from_fn(|column| {
        let lengths = table.iter().chain([&headings]).map(|cells| cells[column].chars().count());
        lengths.filter(|length| *length <= WIDEST_COLUMN).max().unwrap_or(0)
    });
    let align = |cells: &[String; 5]| {
        let padded = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        padded.collect::<Vec<_>>().join("  ").trim_end().to_string()
    };

    let mut lines = vec![align(&headings)];
    for (row, cells) in rows.iter().zip(&table) {
        lines.push(align(cells));
        lines.extend(hanging("    ", &row.brief));
        lines.extend(row.caveats.iter().flat_map(|caveat| hanging("    ! ", caveat)));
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
