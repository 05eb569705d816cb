//! `word_count`: how often each word occurs in a text.
//!
//! The result is `groups`, as `group_by` has it, in which a word's key is any place in the text
//! where it starts. Words are told apart by their bytes, never by a hash alone.

mod cpu;
#[cfg(feature = "gpu")]
mod gpu;

use anyhow::{Context, Result, bail, ensure};
use hashbrown::{HashMap, HashSet};
use rand::SeedableRng;
use rayon::prelude::*;

use super::groups::{Group, groups_in};
use super::text::{in_word, words};
use crate::data::generate::{self, Rng, mix};
use crate::data::{Array, Data, Dtype, Files};
use crate::model::{Case, Checked, Cost, Facts, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source};

/// A word and its space take about so many bytes.
const TYPICAL_BYTES: usize = 6;

const ANSWERED: usize = 10;

pub fn register(registry: &mut Registry) {
    let op = registry.add(WordCount);
    op.cpu("tables", "Finds words by vector compares; a table for each thread", cpu::Tables);
    #[cfg(feature = "gpu")]
    op.gpu("map_reduce", "Counts, scans and emits the words; then groups them", gpu::MapReduce);
}

/// Frequent words are short, and a few are longer than any register.
fn spell(rank: u32, word: &mut Vec<u8>) {
    let (mut noise, mut rest) = (mix(rank.into()), rank);
    let padding =
        if noise.is_multiple_of(200) { 16 } else { noise % u64::from(rank.max(1).ilog2() / 3 + 3) };
    for _ in 0..padding {
        noise = mix(noise);
        word.push(b'a' + (noise % 13) as u8);
    }
    // The rank, in letters that the padding does not use.
    loop {
        word.push(b'n' + (rest % 13) as u8);
        rest /= 13;
        if rest == 0 {
            return word.push(b' ');
        }
    }
}

fn generated(case: &Case) -> Result<Array> {
    const LINE: usize = 1 << 12;
    let rank = generate::ranks(case.count("words")?, case.number("skew")?)?;
    let mut text = Array::zeroed(Dtype::U8, &[case.count("size")?]);
    text.bytes_mut().par_chunks_mut(LINE).enumerate().for_each_init(
        Vec::new,
        |words, (index, line)| {
            let (mut rng, mut end) = (Rng::seed_from_u64(mix(case.seed) ^ index as u64), 0);
            words.clear();
            while words.len() < line.len() {
                end = words.len();
                spell(rank(&mut rng), words);
            }
            line[..end].copy_from_slice(&words[..end]);
            line[end..].fill(b'\n');
        },
    );
    Ok(text)
}

/// The word of each group, with its count.
fn spelled<'a>(text: &'a [u8], groups: &[Group]) -> Result<Vec<(&'a [u8], u32)>> {
    let word = |group: &Group| {
        let at = group.key as usize;
        let starts =
            text.get(at).is_some_and(|&it| in_word(it)) && (at == 0 || !in_word(text[at - 1]));
        let word = starts.then(|| words(&text[at..]).next()).flatten();
        Ok((word.with_context(|| format!("no word starts at byte {at}"))?, group.count))
    };
    groups.par_iter().map(word).collect()
}

struct WordCount;

impl Op for WordCount {
    fn info(&self) -> OpInfo {
        OpInfo::new("word_count", "How often each word occurs in a text", "Bytes")
            .param("words", ParamKind::Count { min: 1 }, 100_000, "The distinct words to draw from")
            .param(
                "skew",
                ParamKind::Number { min: Some(0.0) },
                1,
                "The Zipf exponent of the draws",
            )
            .input(InputInfo::stored("text", InputKind::Text, "The text"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        let Some(file) = files.get("text") else { return Ok(()) };
        for name in ["size", "words", "skew"] {
            ensure!(!case.has(name), "`{name}` shapes generated text, not files; remove it");
        }
        case.params.insert("size".into(), file.array.len().into());
        Ok(())
    }

    fn plan(&self, case: &Case, files: &Files) -> Result<Cost> {
        let size = case.count("size")?;
        ensure!(size <= 1 << 31, "places in the text have 32 bits; keep it to 2 GiB");
        ensure!(u32::try_from(case.count("words")?).is_ok(), "keep `words` below 2^32");
        let distinct = match files.get("text") {
            Some(file) => words(file.array.bytes()).collect::<HashSet<_>>().len(),
            None => case.count("words")?.min(size / TYPICAL_BYTES),
        };
        Ok(Cost {
            result_grows: false,
            scattered: true,
            ..Cost::of_map(size, distinct * size_of::<Group>(), size)
        })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        Ok(match source.files.get("text") {
            Some(file) => Data::new().with("text", file.array.clone()),
            None => Data::new().with("text", generated(case)?),
        })
    }

    /// The groups, in the order of their words.
    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        let (text, mut counts) = (inputs.slice::<u8>("text")?, HashMap::<&[u8], u32>::new());
        words(text).for_each(|word| *counts.entry(word).or_default() += 1);
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.par_sort_unstable();
        let group = |&(word, count): &(&[u8], u32)| Group {
            key: (word.as_ptr().addr() - text.as_ptr().addr()) as u32,
            count,
            sum: 0,
        };
        let groups: Vec<_> = counts.iter().map(group).collect();
        Ok(Data::new().with("groups", Array::from_slice::<u32>(bytemuck::cast_slice(&groups))))
    }

    fn check(&self, _: &Case, inputs: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let text = inputs.slice("text")?;
        // A peer's words are in a text of its own.
        let (expected, mut found) = (
            spelled(text, groups_in(reference)?)?,
            spelled(got.slice("text").unwrap_or(text), groups_in(got)?)?,
        );
        found.par_sort_unstable();
        let shown = |entry: Option<&(&[u8], u32)>| {
            entry.map_or("no more".into(), |(word, count)| {
                format!("{count} of `{:.40}`", String::from_utf8_lossy(word))
            })
        };
        if let Some(at) =
            (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at))
        {
            bail!(
                "in the order of the words, it has {} where {} are right",
                shown(found.get(at)),
                shown(expected.get(at))
            );
        }
        let tokens: u64 = found.iter().map(|entry| u64::from(entry.1)).sum();
        found.par_sort_by_key(|entry| std::cmp::Reverse(entry.1));
        let top = found
            .iter()
            .take(ANSWERED)
            .map(|(word, count)| (format!("{:.40}", String::from_utf8_lossy(word)), *count));
        let (top_words, top_counts): (Vec<_>, Vec<_>) = top.unzip();
        Ok(Checked::default()
            .answer("tokens", tokens)
            .answer("distinct", found.len())
            .answer("top_words", top_words)
            .answer("top_counts", top_counts))
    }

    fn facts(&self, _: &Case, _: &Data, reference: &Data) -> Result<Facts> {
        Ok(Facts::from([("distinct_words".into(), groups_in(reference)?.len().into())]))
    }
}
