//! What a run looks like to people and to scripts: a page, plots, Markdown, JSON and plain text.

pub(crate) mod change;
mod command;
mod comparison;
mod draw;
mod folder;
pub mod github;
mod json;
mod overview;
mod page;
mod plots;
mod section;
mod table;
mod terminal;
pub(crate) mod text;
pub mod trends;

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

pub use folder::check_folder;
pub use terminal::terminal;

use crate::history::Trends;
use crate::model::Run;
use overview::Overview;
use section::Section;

const PAGE: &str = "index.html";
const SUMMARY: &str = "summary.md";
const RESULTS: &str = "results.json";
const DOCUMENTS: [&str; 3] = [PAGE, SUMMARY, RESULTS];

/// The text of `summary.md`.
pub fn summary(run: &Run) -> Result<String> {
    page::markdown(&Overview::new(run, &Section::all(run)))
}

/// Writes `index.html`, `summary.md`, `results.json` and a PNG per plot, in place of the folder's
/// previous report. Nothing there changes until all of them are ready.
pub fn write(run: &Run, dir: &Path) -> Result<()> {
    write_linked(run, None, dir)
}

/// As [`write`], with the trends page beside the report and a link to it.
pub fn write_with_trends(run: &Run, trends: &Trends, dir: &Path) -> Result<()> {
    trends::write(trends, dir)?;
    write_linked(run, Some(trends::PAGE), dir)
}

fn write_linked(run: &Run, trends: Option<&str>, dir: &Path) -> Result<()> {
    let sections = Section::all(run);
    let plots: Vec<_> = sections.par_iter().map(plots::render).collect::<Result<_>>()?;
    let overview = Overview::new(run, &sections);
    let documents = [
        (PAGE, page::html(run, &overview, &sections, &plots, trends)?),
        (SUMMARY, page::markdown(&overview)?),
        (RESULTS, json::results(run, &sections, &plots)?),
    ];
    let pictures = plots.into_iter().flatten().map(|plot| (plot.file, plot.png));
    let documents = documents.map(|(name, text)| (name.to_string(), text.into_bytes()));
    folder::publish(dir, &pictures.chain(documents).collect::<Vec<_>>())
}
