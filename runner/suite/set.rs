//! `--set KEY=VALUE`, read into the entry that a suite would have held.

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use toml::de::DeValue;

use super::custom;
use super::fault::Parsed;
use super::node::{Entry, Node, Place, Value};
use super::source::Source;

/// The longest key is `inputs.NAME.file`.
const MAX_KEY_PARTS: usize = 3;

/// Relative paths start from `folder`, which is empty for the current one.
pub fn parse(argument: &str, folder: &Path) -> Parsed<Entry> {
    let source = Source::new("--set", argument, folder);
    let blank = |text: &str| text.trim().is_empty();
    let Some((key, _)) = argument.split_once('=').filter(|it| !blank(it.0) && !blank(it.1)) else {
        let fault = Place::new(&source, 0..argument.len()).fault("--set takes KEY=VALUE");
        return Err(fault.note("for example: --set size=1Mi,4Mi"));
    };
    let place = Place::new(&source, 0..key.len());
    let mut node = value(&source, key, key.len() + 1..argument.len())?;
    let parts: Vec<_> = key.splitn(MAX_KEY_PARTS, '.').map(str::trim).collect();
    if ["name", "op", "software", "kernels"].contains(&parts[0]) || custom::KEYS.contains(&parts[0])
    {
        let fault = place.fault(format!("--set cannot change `{}`", parts[0]));
        return Err(fault.note("pick benches with --only, and set their parameters directly"));
    }
    for &inner in parts[1..].iter().rev() {
        let entry = Entry { key: inner.into(), place: place.clone(), node };
        node = Node { value: Value::Table(vec![entry]), place: place.clone() };
    }
    Ok(Entry { key: parts[0].into(), place, node })
}

fn value(source: &Rc<Source>, key: &str, span: Range<usize>) -> Parsed<Node> {
    let place = Place::new(source, span.clone());
    let text = source.text[span.clone()].trim();
    if text.starts_with(['[', '{']) {
        return toml_value(source, span).map_err(|error| {
            let fault = place.fault("this is not a valid TOML value").label(error.message());
            fault.note(r#"inside brackets, text needs quotes: ["1Mi", "4Mi"]"#)
        });
    }
    if !text.contains(',') || toml_value(source, span.clone()).is_ok() {
        return Ok(word(source, span));
    }
    if may_be_one_number(text) {
        let list: Vec<_> = text.split(',').map(without_leading_zeros).collect();
        return Err(place
            .fault(format!("{key}={text} is ambiguous"))
            .label("the commas may mark thousands or separate values")
            .note(format!("for one number, write {key}={}", text.replace(',', "")))
            .note(format!("for a list, write '{key}=[{}]'", list.join(","))));
    }
    let mut start = span.start;
    let items = source.text[span].split(',').map(|item| {
        let span = start..start + item.len();
        start = span.end + 1;
        word(source, span)
    });
    Ok(Node { value: Value::List(items.collect()), place })
}

/// A TOML value, or else the text itself.
fn word(source: &Rc<Source>, span: Range<usize>) -> Node {
    toml_value(source, span.clone()).unwrap_or_else(|_| Node {
        value: Value::Text(source.text[span.clone()].trim().into()),
        place: Place::new(source, span),
    })
}

fn toml_value(source: &Rc<Source>, span: Range<usize>) -> Result<Node, toml::de::Error> {
    let text = source.text[span.clone()].trim_start();
    Ok(Node::new(&DeValue::parse(text.trim_end())?, source, span.end - text.len()))
}

/// `1,000`, `16,384` or `1,000K`. Powers of two, as in `64,128`, are plainly a list.
fn may_be_one_number(text: &str) -> bool {
    let groups: Vec<_> = text.trim_end_matches(char::is_alphabetic).split(',').collect();
    let digits = |group: &&str| group.bytes().all(|byte| byte.is_ascii_digit());
    let power_of_two =
        |group: &&str| !group.starts_with('0') && group.parse().is_ok_and(u32::is_power_of_two);
    let first = groups[0].strip_prefix('-').unwrap_or(groups[0]);
    let grouped = (1..=3).contains(&first.len())
        && digits(&first)
        && !first.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3 && digits(group));
    grouped && !groups.iter().all(power_of_two)
}

fn without_leading_zeros(group: &str) -> String {
    group.parse::<i64>().map_or_else(|_| format!("\"{group}\""), |number| number.to_string())
}
