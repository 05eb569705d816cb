//! The best scores, by scoring every document; and the check of a variant's lists against them.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::{Index, needs_all, queries};
use crate::data::{Array, Data};
use crate::kernels::neighbours::NO_ROW;
use crate::model::{Case, Checked};
use crate::ops::vectors::ANSWERED;

const TOLERANCE: f64 = 1e-5;

/// Each query's `k` best scores, padded with zeros.
pub fn reference(case: &Case, inputs: &Data) -> Result<Data> {
    let (index, k, needs_all) = (Index::of(inputs)?, case.count("k")?, needs_all(case)?);
    let best = queries(inputs)?.into_par_iter().flat_map_iter(|terms| {
        let postings = terms.iter().flat_map(|&term| index.postings(term));
        let mut postings: Vec<_> =
            postings.map(|at| (index.documents[at], index.scores[at])).collect();
        postings.sort_by_key(|posting| posting.0);
        let matches = postings
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|own| !needs_all || own.len() == terms.len());
        let mut scores: Vec<f64> =
            matches.map(|own| own.iter().map(|it| f64::from(it.1)).sum()).collect();
        scores.extend(vec![0.0; k + 1]);
        scores.select_nth_unstable_by(k, |a, b| b.total_cmp(a));
        scores.truncate(k);
        scores.sort_by(|a, b| b.total_cmp(a));
        scores
    });
    Ok(Data::new().with("scores", Array::from_slice(&best.collect::<Vec<_>>())))
}

/// Nothing if the document does not match.
fn score(index: &Index, terms: &[u32], document: u32, needs_all: bool) -> Option<f64> {
    let scores = terms.iter().filter_map(|&term| {
        let postings = index.postings(term);
        let at = index.documents[postings.clone()].binary_search(&document).ok()?;
        Some(f64::from(index.scores[postings.start + at]))
    });
    let (count, sum) = scores.fold((0, 0.0), |(count, sum), score| (count + 1, sum + score));
    (count > 0 && (!needs_all || count == terms.len())).then_some(sum)
}

pub fn check(case: &Case, inputs: &Data, reference: &Data, got: &Data) -> Result<Checked> {
    let (index, k, needs_all) = (Index::of(inputs)?, case.count("k")?, needs_all(case)?);
    let (rows, distances, best) = (
        got.slice::<u32>("rows")?,
        got.slice::<f32>("distances")?,
        reference.slice::<f64>("scores")?,
    );
    ensure!(
        rows.len() == best.len() && distances.len() == best.len(),
        "it must have {k} rows and distances for each query"
    );
    let is_approximate = got.scalar::<u32>("approximate").is_ok_and(|flag| flag == 1);
    let mut hits = 0;
    for (query, terms) in queries(inputs)?.into_iter().enumerate() {
        let (rows, distances, best) =
            (&rows[query * k..][..k], &distances[query * k..][..k], &best[query * k..][..k]);
        let (wanted, mut found) = (best.partition_point(|&score| score > 0.0), Vec::new());
        ensure!(distances.is_sorted(), "query {query} has its documents out of order");
        for (&row, &distance) in rows.iter().zip(distances).filter(|(row, _)| **row != NO_ROW) {
            let right = score(&index, terms, row, needs_all);
            let right =
                right.with_context(|| format!("document {row} does not match query {query}"))?;
            // An approximate variant may have missed some of a document's terms.
            let (own, error) = (-f64::from(distance), TOLERANCE * right);
            let is_right =
                own <= right + error && own >= if is_approximate { 0.0 } else { right - error };
            ensure!(is_right, "document {row} scores {own} for query {query}, not {right}");
            ensure!(
                is_approximate || right >= best[found.len()] - error && best[found.len()] > 0.0,
                "query {query} has document {row} in place of a better one"
            );
            if right + error >= best[wanted.max(1) - 1] {
                found.push(row);
            }
        }
        found.sort_unstable();
        found.dedup();
        ensure!(
            is_approximate || found.len() == wanted,
            "query {query} has {} documents, not {wanted}",
            found.len()
        );
        hits += found.len().min(wanted);
    }
    let shown = rows.chunks(k).zip(distances.chunks(k)).take(ANSWERED).map(|(rows, distances)| {
        let real = rows.iter().zip(distances).take(10).filter(|(row, _)| **row != NO_ROW);
        real.map(|(&row, &distance)| (row, -distance)).unzip::<_, _, Vec<_>, Vec<_>>()
    });
    let (documents, scores): (Vec<_>, Vec<_>) = shown.unzip();
    let wanted = best.iter().filter(|&&score| score > 0.0).count();
    let checked = Checked::default().answer("documents", documents).answer("scores", scores);
    Ok(if is_approximate { checked.with_recall(hits, wanted) } else { checked })
}
