//! Values that may be arithmetic on a case's parameters, and the names that such arithmetic uses.

use super::count;
use super::fault::Parsed;
use super::node::{Entry, Node, Value};
use crate::declared::formula::check_syntax;
use crate::model::Formula;

pub fn read(node: &Node) -> Parsed<Formula> {
    let (Value::Number(text) | Value::Text(text)) = &node.value else {
        return Err(node.expected(r#"a number, or a formula such as "ceil(size / 256)""#));
    };
    let Err(error) = check_syntax(text) else { return Ok(text.trim().into()) };
    // `"4Ki"`, which is a count everywhere else in a suite.
    count::parse(text).map(|count| count.to_string()).map_err(|_| {
        let fault = node.place.fault(format!("{} is not a formula", node.place.excerpt()));
        fault.label(error.to_string())
    })
}

/// One formula, or a list of them.
pub fn read_all(key: &str, node: &Node) -> Parsed<Vec<Formula>> {
    node.items(key)?.iter().map(read).collect()
}

/// A key that a formula, a shader and a file name can all spell.
pub fn identifier(Entry { key, place, .. }: &Entry) -> Parsed<&str> {
    let is_word = key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_word && key.starts_with(|first: char| !first.is_ascii_digit()) {
        return Ok(key);
    }
    let fault = place.fault(format!("`{key}` cannot be a name"));
    Err(fault.label("use letters, digits and `_`, and start with a letter"))
}
