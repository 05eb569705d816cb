//! A parameter's values: one, a list, or a range.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::iter::successors;

use super::fault::{Fault, Faults, Parsed};
use super::node::{self, Entry, MAX_VALUES, Node, Value};
use super::param;
use crate::model::{Param, ParamInfo, ParamKind};

const RANGE_FORMS: &str =
    "write { from = 1, to = 64, factor = 4 } or { from = 0, to = 8, step = 2 }";

/// The distinct values, in the order written. Those at fault are left out.
pub fn read(info: &ParamInfo, node: &Node, faults: &mut Faults) -> Vec<Param> {
    let values = match &node.value {
        Value::Table(entries) if param::is_numeric(&info.kind) => {
            range(info, node, entries, faults)
        }
        _ => list(info, node, faults),
    };
    distinct(values.unwrap_or_default())
}

/// The distinct numbers, ascending.
pub fn sorted(values: Vec<Param>) -> Vec<Param> {
    let mut values = distinct(values);
    values.sort_by(compare);
    values
}

/// Tells apart whole numbers that round to one `f64`.
fn compare(left: &Param, right: &Param) -> Ordering {
    let whole = |param: &Param| match *param {
        Param::Int(value) => i128::from(value),
        _ => number(param) as i128,
    };
    number(left).total_cmp(&number(right)).then(whole(left).cmp(&whole(right)))
}

fn number(param: &Param) -> f64 {
    param.as_number().unwrap_or_default()
}

fn distinct(mut values: Vec<Param>) -> Vec<Param> {
    let mut seen = HashSet::new();
    values.retain(|value| match value {
        // Without a suffix, so that 1000 and 1000.0 are spelled alike.
        Param::Int(whole) => seen.insert(whole.to_string()),
        _ => seen.insert(value.to_string()),
    });
    values
}

fn list(info: &ParamInfo, node: &Node, faults: &mut Faults) -> Option<Vec<Param>> {
    let items = faults.keep(node.items(&info.name))?;
    let read = |item| faults.keep(param::read(&info.name, &info.kind, item));
    Some(items.iter().filter_map(read).collect())
}

fn range(
    info: &ParamInfo,
    node: &Node,
    entries: &[Entry],
    faults: &mut Faults,
) -> Option<Vec<Param>> {
    if faults.unknown_keys(entries, &["from", "to", "factor", "step"], "a range") {
        return None;
    }
    let broken = |cause: &str| -> Fault {
        node.place.fault(format!("the range of `{}` {cause}", info.name)).note(RANGE_FORMS)
    };
    let [from, to] = ["from", "to"].map(|key| {
        let end = node::get(entries, key).ok_or_else(|| broken(&format!("has no `{key}`")));
        faults.keep(end.and_then(|end| param::read(&info.name, &info.kind, end)))
    });
    let stride = faults.keep(match (node::get(entries, "factor"), node::get(entries, "step")) {
        (Some(factor), None) => above("factor", factor, 1.0).map(Stride::Factor),
        (None, Some(step)) => read_step(&info.kind, step).map(Stride::Step),
        _ => Err(broken("needs either `factor` or `step`")),
    });
    let (from, to, stride) = (from?, to?, stride?);
    faults.keep(if compare(&from, &to).is_gt() {
        Err(broken("ends before it starts"))
    } else if matches!(stride, Stride::Factor(_)) && number(&from) <= 0.0 {
        Err(broken("must start above 0 to grow by a factor"))
    } else {
        let values = stride.walk(&info.kind, &from, &to);
        if values.len() > MAX_VALUES { Err(node.too_many(&info.name)) } else { Ok(values) }
    })
}

fn read_step(kind: &ParamKind, node: &Node) -> Parsed<Param> {
    match kind {
        ParamKind::Count { .. } => param::count("step", node, 1).map(Param::Int),
        _ => above("step", node, 0.0),
    }
}

fn above(key: &str, node: &Node, floor: f64) -> Parsed<Param> {
    let value = param::number(key, node, None)?;
    if number(&value) <= floor {
        return Err(param::out_of_range(key, node, &format!("more than {floor}")));
    }
    Ok(value)
}

enum Stride {
    Factor(Param),
    Step(Param),
}

impl Stride {
    /// The points up to `to`, stopping one past the limit.
    fn walk(&self, kind: &ParamKind, from: &Param, to: &Param) -> Vec<Param> {
        let points = successors(Some((0, from.clone())), |(index, last)| {
            Some((index + 1, self.point(kind, from, last, index + 1)?))
        });
        let within = points.map(|(_, point)| point).take_while(|point| compare(point, to).is_le());
        within.take(MAX_VALUES + 1).collect()
    }

    /// Point number `index`, which follows `last`, unless it overflows.
    fn point(&self, kind: &ParamKind, from: &Param, last: &Param, index: i32) -> Option<Param> {
        let value = match (self, last) {
            (&Self::Factor(Param::Int(factor)), Param::Int(last)) => {
                return last.checked_mul(factor).map(Param::Int);
            }
            (&Self::Step(Param::Int(step)), Param::Int(last)) => {
                return last.checked_add(step).map(Param::Int);
            }
            (Self::Factor(factor), _) => {
                let value = number(from) * number(factor).powi(index);
                without_residue(value, value)?
            }
            (Self::Step(step), _) => {
                let travelled = number(step) * f64::from(index);
                without_residue(number(from) + travelled, number(from).abs().max(travelled))?
            }
        };
        match kind {
            ParamKind::Count { .. } => (value.round() as i128).try_into().ok().map(Param::Int),
            _ => Some(Param::Float(value)),
        }
    }
}

/// Keeps 14 digits of `scale`, so that 0.1 + 0.2 is the 0.3 that the suite means.
fn without_residue(value: f64, scale: f64) -> Option<f64> {
    let decimals = (13.0 - scale.log10().floor()).max(0.0) as usize;
    format!("{value:.decimals$}").parse().ok().map(|value: f64| value + 0.0)
}
