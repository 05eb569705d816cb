//! Posting lists with their BM25 scores, from text or by Zipf's law; and queries for them.

use anyhow::{Result, ensure};
use hashbrown::HashMap;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::{MOST_TERMS, NO_TERM};
use crate::data::generate::{Rng, mix, stream};
use crate::data::{Array, Data, Dtype, Files};
use crate::model::Case;
use crate::ops::text::{documents, words};

const K1: f64 = 1.2;
const B: f64 = 0.75;

/// Of a generated collection: its terms, and the mean number of words in a document.
const VOCABULARY: usize = 50_000;
const MEAN_LENGTH: f64 = 60.0;

/// Queries leave out so many of the most frequent terms, as engines do.
const STOP_WORDS: usize = 10;

/// Each document that has a term, with how often.
type Postings = Vec<(u32, u32)>;

/// Terms are numbered from the most frequent down. A last one, with no postings, stands for every
/// word that no document has.
pub enum Collection<'a> {
    Generated { size: usize },
    Read { lengths: Vec<usize>, terms: Vec<(&'a [u8], Postings)> },
}

/// How often a generated term occurs in a document, on average.
fn rate(term: usize) -> f64 {
    MEAN_LENGTH / ((term + 1) as f64 * ((VOCABULARY as f64).ln() + 0.577))
}

impl<'a> Collection<'a> {
    pub fn of(case: &Case, files: &'a Files) -> Result<Self> {
        let Some(file) = files.get("collection") else {
            return Ok(Self::Generated { size: case.count("size")? });
        };
        let (mut lengths, mut postings) = (Vec::new(), HashMap::<_, Postings>::new());
        for (document, text) in (0..).zip(documents(file.array.bytes())) {
            lengths.push(words(text).count());
            for word in words(text) {
                let list = postings.entry(word).or_default();
                match list.last_mut().filter(|last| last.0 == document) {
                    Some((_, count)) => *count += 1,
                    None => list.push((document, 1)),
                }
            }
        }
        let mut terms: Vec<_> = postings.into_iter().collect();
        terms.sort_unstable_by_key(|(word, list)| (std::cmp::Reverse(list.len()), *word));
        Ok(Self::Read { lengths, terms })
    }

    /// Of the posting lists.
    pub fn lengths(&self) -> Vec<usize> {
        let mut lengths: Vec<_> = match self {
            Self::Generated { size } => (0..VOCABULARY)
                .map(|term| (*size as f64 * -(-rate(term)).exp_m1()) as usize)
                .collect(),
            Self::Read { terms, .. } => terms.iter().map(|(_, list)| list.len()).collect(),
        };
        lengths.push(0);
        lengths
    }

    /// The stored inputs.
    pub fn index(&self, seed: u64) -> Data {
        let lengths = self.lengths();
        let ends =
            lengths.iter().scan(0, |end, &len| Some(std::mem::replace(end, *end + len as u32)));
        let total: usize = lengths.iter().sum();
        let offsets: Vec<u32> = ends.chain([total as u32]).collect();
        let (mut documents, mut scores) =
            (Array::zeroed(Dtype::U32, &[total]), Array::zeroed(Dtype::F32, &[total]));
        let mut rest = (documents.cast_mut::<u32>(), scores.cast_mut::<f32>());
        let lists: Vec<_> = lengths
            .iter()
            .filter_map(|&len| rest.0.split_off_mut(..len).zip(rest.1.split_off_mut(..len)))
            .collect();
        let (size, mean_length) = match self {
            Self::Generated { size } => (*size as f64, 1.0),
            Self::Read { lengths, .. } => {
                (lengths.len() as f64, lengths.iter().sum::<usize>() as f64 / lengths.len() as f64)
            }
        };
        let bounds =
            lists.into_par_iter().with_max_len(4).enumerate().map(|(term, (documents, scores))| {
                let holding = documents.len() as f64;
                let weight = ((size - holding + 0.5) / (holding + 0.5)).ln_1p() * (K1 + 1.0);
                let mut places = documents.iter_mut().zip(&mut *scores);
                self.each_posting(term, holding as usize, seed, |document, count, length| {
                    let (place, score) = places.next().expect("there are as many postings");
                    *place = document;
                    *score = (weight * count / (count + K1 * (1.0 - B + B * length / mean_length)))
                        as f32;
                });
                scores.iter().copied().fold(0.0, f32::max)
            });
        let bounds = Array::from_slice(&bounds.collect::<Vec<f32>>());
        Data::new()
            .with("offsets", Array::from_slice(&offsets))
            .with("documents", documents)
            .with("scores", scores)
            .with("bounds", bounds)
    }

    /// Gives `visit` each of `len` documents in order, how often it has the term, and its length.
    fn each_posting(
        &self,
        term: usize,
        len: usize,
        seed: u64,
        mut visit: impl FnMut(u32, f64, f64),
    ) {
        let size = match self {
            Self::Generated { size } => *size,
            Self::Read { lengths, terms } => {
                let list = terms.get(term).into_iter().flat_map(|(_, list)| list);
                return list
                    .for_each(|&(at, count)| visit(at, count.into(), lengths[at as usize] as f64));
            }
        };
        // Sums of exponential gaps, scaled to fit, are sorted uniform draws.
        let gaps = || {
            let mut rng = Rng::seed_from_u64(mix(seed) ^ term as u64);
            std::iter::repeat_with(move || -f64::from((1.0 - rng.random::<f32>()).ln()))
        };
        let (scale, mut sum) =
            ((size - len) as f64 / gaps().take(len + 1).sum::<f64>().max(1e-9), 0.0);
        for (at, gap) in gaps().take(len).enumerate() {
            sum += gap;
            let document = (at + ((sum * scale) as usize).min(size - len)) as u32;
            // Lengths are from a quarter of the mean to 2.5 times it. Repeats grow rarer by thirds.
            let length = 0.25
                + 2.25
                    * ((mix(seed ^ u64::from(document)) >> 40) as f64 / (1 << 24) as f64).powi(2);
            let luck = mix(gap.to_bits() ^ u64::from(document)).leading_zeros() * 2 / 3;
            visit(document, f64::from(1 + luck) + (rate(term) * length).floor(), length);
        }
    }

    /// A row of distinct terms for each query.
    pub fn queries(&self, case: &Case, files: &Files) -> Result<Array> {
        let mut queries: Vec<Vec<u32>> = match (self, files.get("queries")) {
            (Self::Read { terms, .. }, Some(file)) => {
                let known: HashMap<_, _> = terms.iter().map(|term| term.0).zip(0..).collect();
                let term = |word| known.get(word).copied().unwrap_or(terms.len() as u32);
                documents(file.array.bytes()).map(|text| words(text).map(term).collect()).collect()
            }
            _ => self.drawn_queries(case)?,
        };
        for terms in &mut queries {
            terms.sort_unstable();
            terms.dedup();
        }
        let width = queries.iter().map(Vec::len).max().unwrap_or(0).max(1);
        ensure!(
            width <= MOST_TERMS,
            "a query has {width} distinct words, and the most is {MOST_TERMS}"
        );
        queries.iter_mut().for_each(|terms| terms.resize(width, NO_TERM));
        Ok(Array::from_slice(&queries.concat()).into_rows(width))
    }

    /// Terms are drawn as often as they occur.
    fn drawn_queries(&self, case: &Case) -> Result<Vec<Vec<u32>>> {
        let vocabulary = if let Self::Read { terms, .. } = self { terms.len() } else { VOCABULARY };
        let (terms, mut rng) =
            (case.count("terms")?, Rng::seed_from_u64(stream(case.seed, "queries")));
        ensure!(terms <= MOST_TERMS, "a query has {MOST_TERMS} terms at most");
        let first = STOP_WORDS.min(vocabulary / 2).max(1) as f64;
        let mut draw = || (first * (vocabulary as f64 / first).powf(rng.random())) as u32;
        Ok((0..case.count("queries")?)
            .map(|_| (0..terms).map(|_| draw().min(vocabulary as u32)).collect())
            .collect())
    }
}
