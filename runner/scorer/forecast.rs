//! What a call would take by each route, from the policy's times around it.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::Policy;
use crate::kernels::neighbours::{Method, Search};
use crate::model::{Case, Side};
use crate::ops::knn;

/// One way to run a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Route {
    pub side: Side,
    pub method: Method,
    pub threads: usize,
}

/// Nanoseconds by padded queries, and then by the rows that each query is measured against.
type Surface = BTreeMap<usize, BTreeMap<usize, f64>>;

/// What the points of one table share, beyond the vectors' dimension, type and metric.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    k: usize,
    /// For calls with candidates: the vectors that those were drawn from.
    drawn_from: Option<usize>,
}

/// The part of a policy that is about one scorer's vectors.
#[derive(Default)]
pub struct Forecast(BTreeMap<Kind, BTreeMap<Route, Surface>>);

impl Forecast {
    /// Keeps the points that have the dimension, type and metric of `stored`.
    pub fn new(policy: &Policy, stored: &Search) -> Result<Self> {
        let mut forecast = Self::default();
        let nature = |search: &Search| (search.shape.dim, search.dtype, search.metric);
        for point in &policy.points {
            let search = knn::search(&Case { params: point.params.clone(), ..Case::default() })?;
            if nature(&search) != nature(stored) || search.scored_rows() * search.shape.queries == 0
            {
                continue;
            }
            let kind =
                Kind { k: search.k, drawn_from: search.candidates.map(|_| search.shape.rows) };
            let table = forecast.0.entry(kind).or_default();
            for time in &point.times {
                ensure!(
                    time.ns > 0.0 && time.threads > 0,
                    "a time or a thread count is not positive"
                );
                // The scorer cannot run a declared kernel or a peer.
                let named = |method: &Method| method.variant(time.side) == time.variant;
                let Some(method) = Method::ALL.into_iter().find(named) else { continue };
                let route = Route { side: time.side, method, threads: time.threads };
                let queries = method.padded_queries(time.side, search.shape);
                let curve = table.entry(route).or_default().entry(queries).or_default();
                curve.insert(search.scored_rows(), time.ns);
            }
        }
        Ok(forecast)
    }

    /// A side's fastest route and its nanoseconds, if calls of this kind were measured there.
    pub fn fastest(&self, search: &Search, side: Side) -> Option<(Route, f64)> {
        let gap = |a: usize, b: usize| (a.max(b) as f64) / (a.min(b) as f64);
        let gaps = |kind: &Kind| {
            (
                gap(kind.k, search.k),
                kind.drawn_from.map_or(1.0, |rows| gap(rows, search.shape.rows)),
            )
        };
        let is_alike = |kind: &Kind| kind.drawn_from.is_some() == search.candidates.is_some();
        let tables = self.0.iter().filter(|(kind, _)| is_alike(kind));
        let (_, table) = tables.reduce(|a, b| if gaps(b.0) < gaps(a.0) { b } else { a })?;
        let routes =
            table.iter().filter(|(route, _)| route.side == side && route.method.suits(search));
        let times = routes.map(|(&route, surface)| {
            let at_rows = |curve: &_| interpolate(curve, search.scored_rows(), |&ns| ns);
            (route, interpolate(surface, route.method.padded_queries(side, search.shape), at_rows))
        });
        times.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// A time is a fixed cost and a cost for each unit, so points are joined by straight lines.
/// Before the first the time is level. After the last it goes on rising, and since noise can
/// flatten the last stretch, by at least a quarter of what proportion would give.
fn interpolate<T>(points: &BTreeMap<usize, T>, x: usize, time: impl Fn(&T) -> f64) -> f64 {
    let point = |(&x, value): (&usize, &T)| (x as f64, time(value));
    let slope = |a: (f64, f64), b: (f64, f64)| (b.1 - a.1) / (b.0 - a.0);
    let mut below = points.range(..x).rev().map(point);
    let (from, slope) = match (below.next(), points.range(x..).next().map(point)) {
        (Some(low), Some(high)) => (low, slope(low, high)),
        (Some(last), None) => {
            let stretch = slope(below.next().unwrap_or((0.0, 0.0)), last);
            (last, stretch.max(last.1 / last.0 / 4.0))
        }
        (None, first) => (first.expect("a curve has a point"), 0.0),
    };
    from.1 + slope * (x as f64 - from.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_joined_and_extended_by_lines() {
        let at = |points: &[(usize, f64)], x| {
            interpolate(&points.iter().copied().collect(), x, |&ns| ns)
        };
        let rising = [(10, 60.0), (20, 70.0), (40, 110.0)];
        assert_eq!(
            [1, 10, 15, 20, 30, 50].map(|x| at(&rising, x)),
            [60.0, 60.0, 65.0, 70.0, 90.0, 130.0]
        );
        assert_eq!(at(&[(10, 90.0), (20, 80.0)], 120), 180.0);
        assert_eq!(at(&[(10, 90.0)], 20), 180.0);
    }
}
