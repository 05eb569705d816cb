//! What a history looks like: a page, JSON and plain text.

mod charts;
mod json;
mod page;
mod words;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::json::json;
use self::words::Account;
use super::folder;
use super::text::one_line;
use crate::history::Trends;

pub const PAGE: &str = "history.html";

const MOST_FINDINGS: usize = 20;
const MOST_ROWS: usize = 6;

/// Writes the page alone, and gives its path.
pub fn write(trends: &Trends, dir: &Path) -> Result<PathBuf> {
    folder::add(dir, PAGE, page::html(trends)?.as_bytes())?;
    Ok(dir.join(PAGE))
}

pub fn terminal(trends: &Trends) -> String {
    let mut text = String::new();
    let mut say = |line: &str| _ = writeln!(text, "{}", one_line(line));
    say(&words::headline(trends));
    trends.notes.iter().for_each(|note| say(note));
    for finding in trends.findings.iter().take(MOST_FINDINGS) {
        let account = Account::new(trends, finding, MOST_ROWS);
        say("");
        say(&account.title);
        for row in &account.rows {
            let line =
                format!("  {:9} {:>7}  {}  {}", row.standing, row.size, row.series, row.remark);
            say(line.trim_end());
        }
        let rest = account.remarks.iter().chain(&account.link).chain(&account.command);
        rest.for_each(|line| say(&format!("  {line}")));
    }
    if trends.findings.len() > MOST_FINDINGS {
        say("");
        say(&format!(
            "And {} more: see --only, --json or --out.",
            trends.findings.len() - MOST_FINDINGS
        ));
    }
    text
}
