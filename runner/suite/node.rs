//! TOML values that remember where they were written.

use std::ops::Range;
use std::rc::Rc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::fault::{Fault, Faults, Parsed};
use super::source::Source;

/// The most that a list or a range may hold.
pub const MAX_VALUES: usize = 1_000;

#[derive(Clone)]
pub struct Place {
    pub source: Rc<Source>,
    pub span: Range<usize>,
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.source, &other.source) && self.span == other.span
    }
}

impl Place {
    pub fn new(source: &Rc<Source>, span: Range<usize>) -> Self {
        Self { source: source.clone(), span }
    }

    pub fn line(&self) -> usize {
        self.source.line(self.span.start)
    }

    pub fn fault(&self, title: impl Into<String>) -> Fault {
        Fault::new(title).at(self)
    }

    /// The start of what was written here, short enough for a title.
    pub fn excerpt(&self) -> String {
        let text = self.source.text.get(self.span.clone()).unwrap_or_default();
        let start: String = text.lines().next().unwrap_or_default().chars().take(40).collect();
        if start.len() < text.len() { start + "..." } else { start }
    }
}

#[derive(Clone)]
pub enum Value {
    Flag(bool),
    /// In decimal, and still text, so that nothing has been rounded.
    Number(String),
    Text(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
    /// A date, or a hexadecimal number beyond all use. No key takes one.
    Other,
}

#[derive(Clone)]
pub struct Node {
    pub value: Value,
    pub place: Place,
}

#[derive(Clone)]
pub struct Entry {
    pub key: String,
    /// Of the key.
    pub place: Place,
    pub node: Node,
}

impl Node {
    /// `value` was parsed from the part of `source` that starts at `offset`.
    pub fn new(value: &Spanned<DeValue>, source: &Rc<Source>, offset: usize) -> Self {
        let place = shifted(source, value.span(), offset);
        let value = match value.get_ref() {
            DeValue::Boolean(flag) => Value::Flag(*flag),
            DeValue::Integer(int) if int.radix() == 10 => Value::Number(int.as_str().into()),
            DeValue::Integer(int) => u128::from_str_radix(int.as_str(), int.radix())
                .map_or(Value::Other, |int| Value::Number(int.to_string())),
            DeValue::Float(float) => Value::Number(float.as_str().into()),
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Datetime(_) => Value::Other,
            DeValue::Array(items) => {
                Value::List(items.iter().map(|item| Self::new(item, source, offset)).collect())
            }
            DeValue::Table(table) => Value::Table(entries(table, source, offset)),
        };
        Self { value, place }
    }

    pub fn expected(&self, what: &str) -> Fault {
        self.place.fault(format!("expected {what}, found {}", self.place.excerpt()))
    }

    pub fn too_many(&self, key: &str) -> Fault {
        self.place.fault(format!("`{key}` has more than {MAX_VALUES} values")).label("give fewer")
    }

    pub fn text(&self, what: &str) -> Parsed<&str> {
        match &self.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.expected(&format!("{what} in quotes"))),
        }
    }

    pub fn table(&self, example: &str) -> Parsed<&[Entry]> {
        match &self.value {
            Value::Table(entries) => Ok(entries),
            _ => Err(self.expected("a table").note(format!("for example: {example}"))),
        }
    }

    /// The items of a list, where a lone value is a list of one.
    pub fn items(&self, key: &str) -> Parsed<&[Self]> {
        match &self.value {
            Value::List(items) if items.is_empty() => {
                let fault = self.place.fault(format!("`{key}` is an empty list"));
                Err(fault.label("give at least one value, or leave the key out"))
            }
            Value::List(items) if items.len() > MAX_VALUES => Err(self.too_many(key)),
            Value::List(items) => Ok(items),
            _ => Ok(std::slice::from_ref(self)),
        }
    }
}

pub fn get<'a>(entries: &'a [Entry], key: &str) -> Option<&'a Node> {
    entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node)
}

/// The entries of the table under `key`; none if it is absent or at fault.
pub fn table<'a>(
    entries: &'a [Entry],
    key: &str,
    example: &str,
    faults: &mut Faults,
) -> &'a [Entry] {
    get(entries, key).and_then(|node| faults.keep(node.table(example))).unwrap_or_default()
}

/// The top table of a file, unless its syntax is at fault.
pub fn parse(source: &Rc<Source>, faults: &mut Faults) -> Option<Vec<Entry>> {
    let (table, errors) = DeTable::parse_recoverable(&source.text);
    let mut last_line = None;
    for error in &errors {
        let place = Place::new(source, error.span().unwrap_or_default());
        // One slip upsets the rest of its line.
        if last_line.replace(place.line()) != Some(place.line()) {
            let fault = place.fault("this is not valid TOML").label(error.message());
            let line = source.text.lines().nth(place.line() - 1).unwrap_or_default();
            faults.add(match line.chars().find(|&c| is_typographic(c)) {
                Some(c) => fault.note(format!(
                    "the line has U+{:04X}, as pasted text often does; type a plain space or quote",
                    u32::from(c)
                )),
                None => fault,
            });
        }
    }
    errors.is_empty().then(|| entries(table.get_ref(), source, 0))
}

/// A space or quote that looks like TOML's own.
fn is_typographic(c: char) -> bool {
    (c.is_whitespace() && !c.is_ascii()) || "‘’“”\u{200b}".contains(c)
}

fn entries(table: &DeTable, source: &Rc<Source>, offset: usize) -> Vec<Entry> {
    let entries = table.iter().map(|(key, value)| Entry {
        key: key.get_ref().to_string(),
        place: shifted(source, key.span(), offset),
        node: Node::new(value, source, offset),
    });
    entries.collect()
}

fn shifted(source: &Rc<Source>, span: Range<usize>, offset: usize) -> Place {
    Place::new(source, span.start + offset..span.end + offset)
}
