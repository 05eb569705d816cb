//! `wand`: each query's `k` best documents by BM25, as `rows` and `distances`, best first.
//!
//! A distance is a score negated, so that lists are those of `knn`. Term `t` has the postings from
//! `offsets[t]` to `offsets[t + 1]` of `documents` and `scores`, and none scores above `bounds[t]`.
//! A variant that may miss documents says so with the output `approximate`.

mod block_max;
mod collection;
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
mod max_score;
mod oracle;

use anyhow::{Result, ensure};

use self::collection::Collection;
use super::text::documents;
use crate::data::{Data, Files};
use crate::kernels::neighbours::MOST_NEIGHBOURS;
use crate::model::{Case, Checked, Cost, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source};

/// Pads a query's terms.
const NO_TERM: u32 = u32::MAX;

/// A GPU's workgroup keeps them in its own memory.
const MOST_TERMS: usize = 64;

/// Bounds are added in `f32`, so one counts as reaching a score that is this much above it.
const SLACK: f32 = 1.0 + 1e-5;

pub fn register(registry: &mut Registry) {
    let op = registry.add(Wand);
    cpu::register(op);
    #[cfg(feature = "gpu")]
    gpu::register(op);
}

fn needs_all(case: &Case) -> Result<bool> {
    Ok(case.text("match")? == "and")
}

struct Wand;

impl Op for Wand {
    fn info(&self) -> OpInfo {
        let positive = || ParamKind::Count { min: 1 };
        OpInfo::new("wand", "The best documents for each query, by BM25", "Documents")
            .param("queries", positive(), 64, "Queries in a call")
            .param("terms", positive(), 4, "Terms in a generated query")
            .param(
                "match",
                ParamKind::choice(&["or", "and"]),
                "or",
                "Whether a document needs every term",
            )
            .param("k", positive(), 10, "Documents for each query, up to 1,024")
            .input(InputInfo::stored("collection", InputKind::Text, "The documents"))
            .input(InputInfo::per_call("queries", InputKind::Text, "The queries"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        let has_collection = files.contains_key("collection") || files.is_empty();
        ensure!(
            has_collection,
            "`queries` is a file, so `collection` must be too; add `inputs.collection`"
        );
        for (input, param) in [("collection", "size"), ("queries", "queries")] {
            let Some(file) = files.get(input) else { continue };
            let earlier =
                case.params.insert(param.into(), documents(file.array.bytes()).count().into());
            ensure!(earlier.is_none(), "`{param}` comes from {}; remove it", file.origin);
        }
        let has_both = files.contains_key("queries") && case.has("terms");
        ensure!(!has_both, "`terms` shapes generated queries, not files; remove it");
        Ok(())
    }

    fn plan(&self, case: &Case, files: &Files) -> Result<Cost> {
        let (queries, k) = (case.count("queries")?, case.count("k")?);
        ensure!(k <= MOST_NEIGHBOURS, "`k` must be from 1 to {MOST_NEIGHBOURS}, not {k}");
        ensure!(queries < 1 << 16, "a call takes 65,535 queries at most");
        ensure!(
            case.count("size")? <= 1 << 25,
            "postings are numbered in 32 bits; keep `size` to 32Mi"
        );
        let collection = Collection::of(case, files)?;
        let (lengths, terms) = (collection.lengths(), collection.queries(case, files)?);
        let postings: usize = lengths.iter().sum();
        ensure!(postings < 1 << 32, "the collection has 2^32 postings or more");
        let picked: usize =
            terms.cast::<u32>().iter().filter_map(|&term| lengths.get(term as usize)).sum();
        Ok(Cost {
            picked_bytes: Some(8 * picked as u64),
            ships_all: true,
            per_call_bytes: 4 * terms.len() as u64,
            result_grows: false,
            scattered: true,
            ..Cost::of_map(8 * (postings + lengths.len()), 8 * queries * k, picked)
        })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let collection = Collection::of(case, source.files)?;
        Ok(collection.index(case.seed).with("queries", collection.queries(case, source.files)?))
    }

    fn generate_call(&self, case: &Case, source: &Source) -> Result<Data> {
        Ok(Data::new()
            .with("queries", Collection::of(case, source.files)?.queries(case, source.files)?))
    }

    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        oracle::reference(case, inputs)
    }

    fn check(&self, case: &Case, inputs: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        oracle::check(case, inputs, reference, got)
    }
}

/// The stored inputs.
#[derive(Clone, Copy)]
struct Index<'a> {
    offsets: &'a [u32],
    documents: &'a [u32],
    scores: &'a [f32],
    bounds: &'a [f32],
}

impl<'a> Index<'a> {
    fn of(inputs: &'a Data) -> Result<Self> {
        let (offsets, documents) = (inputs.slice("offsets")?, inputs.slice("documents")?);
        Ok(Self {
            offsets,
            documents,
            scores: inputs.slice("scores")?,
            bounds: inputs.slice("bounds")?,
        })
    }

    fn postings(&self, term: u32) -> std::ops::Range<usize> {
        self.offsets[term as usize] as usize..self.offsets[term as usize + 1] as usize
    }
}

/// Each query's terms.
fn queries(inputs: &Data) -> Result<Vec<&[u32]>> {
    let all = inputs.array("queries")?;
    let each = all.cast::<u32>().chunks(all.width());
    Ok(each.map(|terms| &terms[..terms.partition_point(|&term| term != NO_TERM)]).collect())
}
