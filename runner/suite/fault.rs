//! What is wrong with a suite: the place, the cause and the fix.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anyhow::{Result, bail};

use super::node::{Entry, Place};

/// A file with more faults than this is probably no suite at all.
const MAX_FAULTS: usize = 50;

pub type Parsed<T> = Result<T, Fault>;

#[derive(PartialEq)]
pub struct Fault {
    title: String,
    place: Option<Place>,
    /// Goes beside the place.
    label: Option<String>,
    notes: Vec<String>,
}

impl Fault {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), place: None, label: None, notes: Vec::new() }
    }

    pub fn at(self, place: &Place) -> Self {
        Self { place: Some(place.clone()), ..self }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Lists the names that would do in place of `given`, and suggests the closest.
    pub fn among(mut self, given: &str, heading: &str, names: &[impl AsRef<str>]) -> Self {
        let mut unique = Vec::new();
        for name in names.iter().map(AsRef::as_ref) {
            if !unique.contains(&name) {
                unique.push(name);
            }
        }
        self.label = closest(given, &unique).map(|name| format!("did you mean `{name}`?"));
        let list = if unique.is_empty() { "none".into() } else { unique.join(", ") };
        self.note(format!("{heading}: {list}"))
    }

    fn render(&self) -> String {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.title));
        let mut notes: Vec<_> = self.notes.iter().collect();
        match &self.place {
            Some(Place { source, span }) => {
                let mark = AnnotationKind::Primary.span(span.clone()).label(self.label.as_deref());
                let snippet = Snippet::source(&source.text).path(&source.name).annotation(mark);
                group = group.element(snippet);
            }
            None => notes.extend(&self.label),
        }
        let notes = notes.into_iter().map(|note| Level::NOTE.no_name().message(note));
        Renderer::plain().render(&[group.elements(notes)])
    }
}

fn closest<'a>(given: &str, names: &[&'a str]) -> Option<&'a str> {
    let given = given.to_lowercase();
    let slips = given.len().div_ceil(3);
    let near = names.iter().filter(|name| name.len().abs_diff(given.len()) <= slips);
    let scored = near.map(|&name| (strsim::osa_distance(&given, &name.to_lowercase()), name));
    scored.filter(|&(distance, _)| distance <= slips).min().map(|(_, name)| name)
}

#[derive(Default)]
pub struct Faults(Vec<Fault>);

impl Faults {
    /// A fault in a default is met once for each bench, and kept once.
    pub fn add(&mut self, fault: Fault) {
        if !self.is_full() && !self.0.contains(&fault) {
            self.0.push(fault);
        }
    }

    pub fn keep<T>(&mut self, parsed: Parsed<T>) -> Option<T> {
        parsed.map_err(|fault| self.add(fault)).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_FAULTS
    }

    /// Faults each key that is not `accepted`, and says whether there was one.
    pub fn unknown_keys(&mut self, entries: &[Entry], accepted: &[&str], within: &str) -> bool {
        let unknown = entries.iter().filter(|entry| !accepted.contains(&entry.key.as_str()));
        let mut found = false;
        for Entry { key, place, .. } in unknown.take(MAX_FAULTS) {
            let fault = place.fault(format!("unknown key `{key}` in {within}"));
            self.add(fault.among(key, "accepted keys", accepted));
            found = true;
        }
        found
    }

    pub fn into_result(mut self) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        self.0.sort_by_key(|fault| {
            fault.place.as_ref().map(|place| (place.source.name.clone(), place.span.start))
        });
        let rendered: Vec<_> = self.0.iter().map(Fault::render).collect();
        let text = rendered.join("\n\n");
        // Whoever prints an error puts the first `error: ` back.
        let text = text.strip_prefix("error: ").unwrap_or(&text);
        bail!("{text}\n\n{}; nothing was run or recorded.", self.tally())
    }

    /// `2 errors in suites/scan.toml`.
    fn tally(&self) -> String {
        let count = match self.0.len() {
            1 => "1 error".into(),
            MAX_FAULTS => format!("{MAX_FAULTS} or more errors"),
            count => format!("{count} errors"),
        };
        let places = self.0.iter().filter_map(|fault| fault.place.as_ref());
        let mut names: Vec<_> = places.map(|place| place.source.name.as_str()).collect();
        names.dedup();
        if names.is_empty() { count } else { format!("{count} in {}", names.join(", ")) }
    }
}
