//! `--only` and `--shard`.

use anyhow::{Context, Result};
use glob::Pattern;

use super::fault::{Fault, Faults};
use crate::model::Bench;

pub struct Only(Vec<Pattern>);

impl Only {
    pub fn parse(patterns: &[String]) -> Result<Self> {
        let parse = |text: &String| {
            Pattern::new(text).with_context(|| format!("--only `{text}` is not a valid glob"))
        };
        patterns.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn picks(&self, name: &str, op: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|only| matches(only, name) || matches(only, op))
    }

    /// Faults each pattern that picks none of `benches`.
    pub(super) fn check(&self, benches: &[Bench], faults: &mut Faults) {
        let names: Vec<_> = benches.iter().flat_map(|it| [it.name(), &it.template.op]).collect();
        for pattern in self.0.iter().filter(|only| !names.iter().any(|name| matches(only, name))) {
            let fault = Fault::new(format!("--only `{pattern}` matches no bench"));
            faults.add(fault.among(pattern.as_str(), "benches and their ops", &names));
        }
    }
}

/// A name such as `scan[f32]` also matches itself.
fn matches(pattern: &Pattern, name: &str) -> bool {
    pattern.as_str() == name || pattern.matches(name)
}

pub struct Shard {
    /// From 1.
    pub part: usize,
    pub parts: usize,
}

impl Shard {
    pub fn parse(text: &str) -> Result<Self> {
        let parse = |(part, parts): (&str, &str)| {
            Some(Self { part: part.trim().parse().ok()?, parts: parts.trim().parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse);
        shard.filter(|shard| (1..=shard.parts).contains(&shard.part)).with_context(|| {
            format!("--shard `{text}` names no part; for four parts, write 1/4, 2/4, 3/4 and 4/4")
        })
    }

    /// Benches are dealt out in turn, and never split: a verdict needs its whole sweep.
    pub fn take(&self, benches: Vec<Bench>) -> Vec<Bench> {
        benches.into_iter().skip(self.part - 1).step_by(self.parts).collect()
    }
}
