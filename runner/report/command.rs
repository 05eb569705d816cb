//! Shell commands that measure something again.

use super::text::shell_word;
use crate::model::{Bench, Comparison, Run};

pub fn run(run: &Run, bench: &Bench) -> String {
    line(run, "run", [suite(bench)].into_iter().chain(only(bench)))
}

/// Narrowed to `benches`, if there are any.
pub fn compare(run: &Run, comparison: &Comparison, benches: &[&Bench]) -> String {
    let all: Vec<_> = run.benches.iter().collect();
    let sources = if benches.is_empty() { &all } else { benches };
    let mut words: Vec<_> = sources.iter().map(|bench| suite(bench)).collect();
    words.dedup();
    words.extend(comparison.flags.iter().cloned());
    words.extend(benches.iter().flat_map(|bench| only(bench)));
    line(run, "compare", words.into_iter())
}

fn line(run: &Run, verb: &str, words: impl Iterator<Item = String>) -> String {
    let words = words.chain(run.info.flags.iter().cloned()).map(|word| shell_word(&word));
    format!("breakeven {verb} {}", words.collect::<Vec<_>>().join(" "))
}

/// A word that starts with a dash would be read as a flag.
fn suite(bench: &Bench) -> String {
    let suite = &bench.suite;
    if suite.starts_with('-') { format!("./{suite}") } else { suite.clone() }
}

fn only(bench: &Bench) -> Vec<String> {
    let name = glob::Pattern::escape(bench.name());
    if name.starts_with('-') { vec![format!("--only={name}")] } else { vec!["--only".into(), name] }
}
