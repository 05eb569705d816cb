//! One value, read as the kind that its key takes.

use super::count::{self, BadCount};
use super::fault::{Fault, Parsed};
use super::node::{self, Entry, Node, Value};
use crate::model::{Param, ParamKind};

const COUNT_FORMS: &str = r#"write 4096, "100K" (1,000s), "16Ki" (1,024s), "2^20" or "1e6""#;

pub fn read(key: &str, kind: &ParamKind, node: &Node) -> Parsed<Param> {
    match kind {
        ParamKind::Count { min } => count(key, node, *min).map(Param::Int),
        ParamKind::Fraction => fraction(key, node).map(Param::Float),
        ParamKind::Number { min } => number(key, node, *min),
        ParamKind::Choice(names) => choice(key, node, names).map(|at| names[at].as_str().into()),
        ParamKind::Flag => flag(node).map(Param::Flag),
        ParamKind::Text => node.text("text").map(Param::from),
    }
}

pub fn is_numeric(kind: &ParamKind) -> bool {
    matches!(kind, ParamKind::Count { .. } | ParamKind::Fraction | ParamKind::Number { .. })
}

pub fn count(key: &str, node: &Node, min: u64) -> Parsed<i64> {
    let parsed = match &node.value {
        Value::Number(text) | Value::Text(text) => count::parse(text),
        _ => Err(BadCount::Malformed),
    };
    let fault = |cause| bad_value(key, node, cause);
    Err(match parsed {
        Ok(count) if count as u64 >= min => return Ok(count),
        Ok(_) | Err(BadCount::Negative) => out_of_range(key, node, &format!("{min} or more")),
        Err(BadCount::TooLarge) => out_of_range(key, node, "less than 2^63"),
        Err(BadCount::Fractional) => fault("is not a whole number").note(COUNT_FORMS),
        Err(BadCount::Malformed) => fault("is not a count").note(COUNT_FORMS),
        Err(BadCount::Ambiguous) => fault("is ambiguous")
            .label("the point may mark decimals or thousands")
            .note(COUNT_FORMS),
    })
}

/// A whole number stays whole, and so exact.
pub fn number(key: &str, node: &Node, min: Option<f64>) -> Parsed<Param> {
    let parsed = match &node.value {
        Value::Number(text) if text.contains(['.', 'e', 'E']) => finite(text).map(Param::Float),
        Value::Number(text) => text.parse().ok().map(Param::Int),
        Value::Text(text) => count::parse(text).ok().map(Param::Int),
        _ => None,
    };
    let number = parsed.ok_or_else(|| {
        let fault = bad_value(key, node, "is not a usable number");
        fault.label("expected a finite decimal or a 64-bit integer, without quotes")
    })?;
    match min {
        Some(min) if number.as_number() < Some(min) => {
            Err(out_of_range(key, node, &format!("{min} or more")))
        }
        _ => Ok(number),
    }
}

fn fraction(key: &str, node: &Node) -> Parsed<f64> {
    const EXPECTED: &str = "a fraction from 0 to 1";
    let value = match &node.value {
        Value::Number(text) => finite(text),
        _ => percentage(node),
    };
    match value.ok_or_else(|| node.expected(&format!("{EXPECTED}, such as 0.5")))? {
        value @ 0.0..=1.0 => Ok(value),
        value @ 1.0..=100.0 => {
            let meant = format!("{value}e-2").parse().unwrap_or(value);
            Err(out_of_range(key, node, EXPECTED).note(format!("for {value}%, write {meant}")))
        }
        _ => Err(out_of_range(key, node, EXPECTED)),
    }
}

/// `"3%"` as 0.03.
pub fn percentage(node: &Node) -> Option<f64> {
    let Value::Text(text) = &node.value else { return None };
    // Dividing by 100 would round a second time.
    finite(&format!("{}e-2", text.trim().strip_suffix('%')?.trim_end()))
}

fn finite(text: &str) -> Option<f64> {
    // Adding zero turns -0 into 0, so that the two make one case.
    text.parse::<f64>().ok().filter(|value| value.is_finite()).map(|value| value + 0.0)
}

pub fn flag(node: &Node) -> Parsed<bool> {
    match node.value {
        Value::Flag(flag) => Ok(flag),
        _ => Err(node.expected("true or false").label("write it in lower case, without quotes")),
    }
}

pub fn flag_or(entries: &[Entry], key: &str, default: bool) -> Parsed<bool> {
    node::get(entries, key).map_or(Ok(default), flag)
}

/// Which of `names` the node holds.
pub fn choice(key: &str, node: &Node, names: &[impl AsRef<str>]) -> Parsed<usize> {
    let given = match &node.value {
        Value::Text(text) | Value::Number(text) => text.clone(),
        _ => node.place.excerpt(),
    };
    names.iter().position(|name| name.as_ref() == given).ok_or_else(|| {
        node.place.fault(format!("unknown {key} `{given}`")).among(&given, "accepted", names)
    })
}

pub fn out_of_range(key: &str, node: &Node, expected: &str) -> Fault {
    bad_value(key, node, "is out of range").label(format!("expected {expected}"))
}

pub fn bad_value(key: &str, node: &Node, cause: &str) -> Fault {
    node.place.fault(format!("{key} {} {cause}", node.place.excerpt()))
}
