//! The neighbours by `f64` distances, and the judgement of a variant's.

use std::iter::zip;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::data::{Array, Data, Dtype, Half};
use crate::kernels::distance::{LEAST_NORM, Metric, Shape, TOLERANCE};
use crate::kernels::neighbours::{NO_ROW, Search};
use crate::model::Checked;
use crate::ops::vectors::{ANSWERED, UNDERFLOW, wide_sum};

/// The neighbours of each query that make the answer.
const ANSWERED_RANKS: usize = 10;

/// Rows that are measured against all the queries while they are in a cache.
const CHUNK_ROWS: usize = 1 << 10;

/// A distance and its row. The order of tuples sends ties to the lower row.
type Neighbour = (f64, u32);

pub struct Oracle<'a> {
    search: Search,
    vectors: &'a Array,
    queries: Vec<f64>,
    candidates: Option<&'a [u32]>,
}

impl<'a> Oracle<'a> {
    pub fn new(search: Search, inputs: &'a Data) -> Result<Self> {
        Ok(Self {
            search,
            vectors: inputs.array("vectors")?,
            queries: inputs.slice::<f32>("queries")?.iter().map(|&value| value.into()).collect(),
            candidates: search.candidates.map(|_| inputs.slice("candidates")).transpose()?,
        })
    }

    /// The true `rows` and `distances`, and the greatest length of a vector that was measured.
    pub fn reference(&self) -> Data {
        let Search { shape: Shape { rows, queries, .. }, k, .. } = self.search;
        let (lists, longest): (Vec<_>, f64) = if self.candidates.is_some() {
            let list = |query| self.nearest(self.candidates_of(query), query..query + 1);
            let (lists, lengths): (Vec<_>, Vec<_>) = (0..queries).into_par_iter().map(list).unzip();
            (lists.concat(), lengths.into_iter().fold(0.0, f64::max))
        } else {
            let chunks = (0..rows as u32).into_par_iter().chunks(CHUNK_ROWS);
            chunks.map(|rows| self.nearest(&rows, 0..queries)).reduce(
                || (vec![Vec::new(); queries], 0.0),
                |(a, a_longest), (b, b_longest)| {
                    let lists = zip(a, b).map(|(a, b)| least([a, b].concat(), k));
                    (lists.collect(), a_longest.max(b_longest))
                },
            )
        };
        let entry = |at: usize| lists[at / k].get(at % k).copied().unwrap_or((f64::MAX, NO_ROW));
        Data::new()
            .with("distances", Array::from_fn(queries * k, |at| entry(at).0))
            .with("rows", Array::from_fn(queries * k, |at| entry(at).1))
            .with("longest", Array::from_slice(&[longest]))
    }

    /// Any rows will do whose true distances are, rank by rank, within rounding of the least.
    pub fn check(&self, reference: &Data, got: &Data) -> Result<Checked> {
        let Search { shape: Shape { queries, .. }, k, .. } = self.search;
        let (rows, distances) = (got.slice::<u32>("rows")?, got.slice::<f32>("distances")?);
        for (name, len) in [("rows", rows.len()), ("distances", distances.len())] {
            ensure!(len == queries * k, "there are {len} {name}, not {}", queries * k);
        }
        let (true_rows, least) = (reference.slice("rows")?, reference.slice("distances")?);
        let longest = reference.scalar("longest")?;
        let check_query = |query: usize| {
            let at = query * k..(query + 1) * k;
            let got =
                zip(&distances[at.clone()], &rows[at.clone()]).map(|(&d, &row)| (d.into(), row));
            let wanted = zip(&least[at.clone()], &true_rows[at]).map(|(&d, &row)| (d, row));
            self.check_list(query, &got.collect::<Vec<_>>(), &wanted.collect::<Vec<_>>(), longest)
                .with_context(|| format!("query {query}"))
        };
        let found: Vec<_> = (0..queries).into_par_iter().map(check_query).collect();
        let found = found.into_iter().sum::<Result<usize>>()?;
        let wanted = true_rows.iter().filter(|&&row| row != NO_ROW).count();
        let listed =
            |rows: &[u32]| rows.iter().take(ANSWERED_RANKS).filter(|&&row| row != NO_ROW).count();
        let answered = || zip(rows.chunks(k), distances.chunks(k)).take(ANSWERED);
        Ok(Checked::default()
            .answer(
                "neighbours",
                answered().map(|(rows, _)| &rows[..listed(rows)]).collect::<Vec<_>>(),
            )
            .answer(
                "distances",
                answered().map(|(rows, all)| &all[..listed(rows)]).collect::<Vec<_>>(),
            )
            .metric("same_rows", if wanted == 0 { 1.0 } else { found as f64 / wanted as f64 }))
    }

    /// Returns how many of the true rows are there.
    fn check_list(
        &self,
        query: usize,
        got: &[Neighbour],
        wanted: &[Neighbour],
        longest: f64,
    ) -> Result<usize> {
        let count = wanted.iter().take_while(|(_, row)| *row != NO_ROW).count();
        let (got, padding) = got.split_at(count);
        ensure!(
            padding.iter().all(|(_, row)| *row == NO_ROW),
            "there are only {count} rows to list"
        );
        let (components, mut vector) = (self.query(query), Vec::new());
        let allowed = self.allowance(length(components) * longest);
        for (rank, (&(distance, row), &(least, true_row))) in zip(got, wanted).enumerate() {
            ensure!((row as usize) < self.search.shape.rows, "rank {rank} has no row: {row}");
            self.widen(row, &mut vector);
            let exact = self.distance(&vector, components);
            ensure!(
                (distance - exact).abs() <= allowed(exact),
                "the distance to row {row} is {:?}, not {:?}",
                distance as f32,
                exact as f32
            );
            ensure!(
                exact - allowed(exact) <= least + allowed(least),
                "rank {rank} is row {row}, at {:?}, but row {true_row} is at {:?}",
                exact as f32,
                least as f32
            );
        }
        ensure!(got.is_sorted_by_key(|(distance, _)| distance), "the nearest are not first");
        let mut rows: Vec<_> = got.iter().map(|&(_, row)| row).collect();
        rows.sort_unstable();
        ensure!(rows.windows(2).all(|pair| pair[0] < pair[1]), "a row is listed twice");
        let is_listed = |row: &u32| rows.binary_search(row).is_ok();
        if self.candidates.is_some() {
            let among = self.candidates_of(query).iter().filter(|row| is_listed(row)).count();
            ensure!(among == count, "a row is not among the candidates");
        }
        Ok(wanted.iter().filter(|(_, row)| is_listed(row)).count())
    }

    /// The error allowed in a distance. `lengths` bounds the product of the two vectors' lengths.
    fn allowance(&self, lengths: f64) -> impl Fn(f64) -> f64 {
        let (metric, underflow) = (self.search.metric, f64::from(UNDERFLOW));
        // Twice the most that a sum of `dim` products errs by, in any order.
        let rounding = (self.search.shape.dim + 8) as f64 * f64::from(f32::EPSILON);
        move |distance| match metric {
            Metric::L2 => f64::from(TOLERANCE) * distance + underflow,
            Metric::Dot => rounding * lengths + underflow,
            Metric::Cosine => rounding,
        }
    }

    /// The nearest of `rows` to each of `queries`, and the greatest length among them.
    fn nearest(&self, rows: &[u32], queries: std::ops::Range<usize>) -> (Vec<Vec<Neighbour>>, f64) {
        let (mut lists, mut vector, mut longest) =
            (vec![Vec::new(); queries.len()], Vec::new(), 0.0);
        for &row in rows.iter().filter(|&&row| row != NO_ROW) {
            self.widen(row, &mut vector);
            longest = length(&vector).max(longest);
            for (list, query) in zip(&mut lists, queries.clone()) {
                list.push((self.distance(&vector, self.query(query)), row));
            }
        }
        (lists.into_iter().map(|list| least(list, self.search.k)).collect(), longest)
    }

    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let dot = |a, b| wide_sum(a, b, |a, b| a * b);
        match self.search.metric {
            Metric::L2 => wide_sum(a, b, |a, b| (a - b) * (a - b)),
            Metric::Dot => -dot(a, b),
            Metric::Cosine => match (dot(a, a), dot(b, b)) {
                (a_norm, b_norm) if a_norm.min(b_norm) <= LEAST_NORM.into() => 1.0,
                (a_norm, b_norm) => 1.0 - dot(a, b) / (a_norm * b_norm).sqrt(),
            },
        }
    }

    fn widen(&self, row: u32, vector: &mut Vec<f64>) {
        let dim = self.search.shape.dim;
        let at = row as usize * dim..(row as usize + 1) * dim;
        vector.clear();
        if self.vectors.dtype() == Dtype::F16 {
            vector.extend(
                self.vectors.cast::<Half>()[at].iter().map(|half| f64::from(half.to_f32())),
            );
        } else {
            vector.extend(self.vectors.cast::<f32>()[at].iter().map(|&value| f64::from(value)));
        }
    }

    fn query(&self, query: usize) -> &[f64] {
        &self.queries[query * self.search.shape.dim..][..self.search.shape.dim]
    }

    fn candidates_of(&self, query: usize) -> &[u32] {
        let count = self.search.scored_rows();
        self.candidates.map_or(&[], |lists| &lists[query * count..][..count])
    }
}

fn length(vector: &[f64]) -> f64 {
    wide_sum(vector, vector, |a, b| a * b).sqrt()
}

/// The `k` least, in order.
fn least(mut list: Vec<Neighbour>, k: usize) -> Vec<Neighbour> {
    let order = |a: &Neighbour, b: &Neighbour| a.partial_cmp(b).expect("components are finite");
    if list.len() > k {
        list.select_nth_unstable_by(k, order);
        list = list[..k].to_vec();
    }
    list.sort_unstable_by(order);
    list
}
