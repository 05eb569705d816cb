//! `op = "custom"`: the parameters, buffers and reference of an op that the suite defines.

use std::path::PathBuf;

use super::fault::{Faults, Parsed};
use super::node::{self, Entry, Node, Place, Value};
use super::{formula, inputs, kernel, keys, param};
use crate::model::{BufferRole, CustomBuffer, CustomOp, OpInfo, ParamKind, Reference, Tolerance};

pub const KEYS: [&str; 5] = ["params", "buffers", "reference", "tolerance", "flops"];

const TYPES: [&str; 3] = ["f32", "i32", "u32"];
const BUFFER_EXAMPLE: &str = r#"buffers.x = { length = "size" }"#;

/// Gives the op the bench's own parameters. Returns their values.
pub fn add_params(op: &mut OpInfo, keys: &[Entry], faults: &mut Faults) -> Vec<Entry> {
    let entries = node::table(keys, "params", "params = { columns = 128 }", faults);
    for entry in entries {
        let Some(name) = faults.keep(formula::identifier(entry)) else { continue };
        if keys::BENCH_KEYS.contains(&name) || KEYS.contains(&name) {
            faults.add(entry.place.fault(format!("`{name}` is a key of a bench")).label("rename"));
        } else if op.params.iter().all(|known| known.name != name) {
            *op = std::mem::take(op).optional(name, ParamKind::Number { min: None }, "");
        }
    }
    entries.into()
}

/// `keys` are the bench's, and `place` is where it starts.
pub fn read(keys: &[Entry], place: &Place, faults: &mut Faults) -> Option<CustomOp> {
    let missing = |what: &str, example: &str| {
        let fault = place.fault(format!("this custom op has no {what}"));
        fault.note(format!("for example: {example}"))
    };
    let entries = node::table(keys, "buffers", BUFFER_EXAMPLE, faults);
    let buffers: Vec<_> = entries.iter().map(|entry| buffer(entry, faults)).collect();
    let reference = node::get(keys, "reference")
        .ok_or_else(|| missing("`reference`", r#"reference = { file = "expected.npy" }"#));
    let reference = faults.keep(reference);
    let tolerance = tolerance(keys, faults);
    let flops = faults.keep(node::get(keys, "flops").map(formula::read).transpose());

    let buffers: Vec<_> = buffers.into_iter().collect::<Option<_>>()?;
    if !buffers.iter().any(CustomBuffer::is_output) {
        faults.add(missing("output", r#"buffers.result = { length = "size" }"#));
        return None;
    }
    let reference = read_reference(reference?, &buffers, faults)?;
    Some(CustomOp { buffers, reference, tolerance, flops: flops? })
}

/// Only how answers are checked: the op has no buffers, and its reference's file need not exist.
pub fn read_check(keys: &[Entry]) -> Option<CustomOp> {
    // Only the candidate's check is run, and `read` reports its faults.
    let faults = &mut Faults::default();
    let node = node::get(keys, "reference")?;
    let reference = match node::get(node.table("").ok()?, "file") {
        Some(file) => {
            let written = file.place.source.folder.join(file.text("a path").ok()?);
            Reference::File(one_file(file).unwrap_or(written))
        }
        None => read_reference(node, &[], faults)?,
    };
    let tolerance = tolerance(keys, faults);
    Some(CustomOp { buffers: Vec::new(), reference, tolerance, flops: None })
}

fn buffer(entry: &Entry, faults: &mut Faults) -> Option<CustomBuffer> {
    let name = faults.keep(formula::identifier(entry))?;
    let table = faults.keep(entry.node.table(BUFFER_EXAMPLE))?;
    let is_output = faults.keep(param::flag_or(table, "output", name == "result"))?;
    let (kind, own): (_, &[_]) = match (is_output, node::get(table, "file")) {
        (true, _) => ("output", &["zeroed"]),
        (false, Some(_)) => ("input from a file", &["file", "per_call"]),
        (false, None) => ("input", &["range", "file", "per_call"]),
    };
    let accepted = [&["type", "length", "output"], own].concat();
    if faults.unknown_keys(table, &accepted, &format!("the {kind} `{name}`")) {
        return None;
    }
    faults.keep(describe_buffer(entry, table, is_output))
}

fn describe_buffer(entry: &Entry, table: &[Entry], is_output: bool) -> Parsed<CustomBuffer> {
    let name = entry.key.clone();
    if name == "params" {
        return Err(entry.place.fault("`params` is the uniform; give the buffer another name"));
    }
    let dtype = node::get(table, "type").map(|node| param::choice("type", node, &TYPES));
    let dtype = TYPES[dtype.transpose()?.unwrap_or(0)];
    let role = match (node::get(table, "file"), node::get(table, "range")) {
        _ if is_output => BufferRole::Output { zeroed: param::flag_or(table, "zeroed", false)? },
        (Some(file), _) => BufferRole::File(one_file(file)?),
        (None, Some(range)) => {
            let ends = formula::read_all("range", range)?.try_into();
            BufferRole::Random { range: ends.map_err(|_| range.expected("[FROM, TO]"))? }
        }
        (None, None) => {
            let to = if dtype == "f32" { "1" } else { "1024" };
            BufferRole::Random { range: ["0".into(), to.into()] }
        }
    };
    let length = node::get(table, "length").map(formula::read).transpose()?;
    if length.is_none() && !matches!(role, BufferRole::File(_)) {
        let fault = entry.place.fault(format!("buffer `{name}` has no `length`"));
        return Err(fault.note(format!("for example: {BUFFER_EXAMPLE}")));
    }
    let per_call = param::flag_or(table, "per_call", false)?;
    Ok(CustomBuffer { name, dtype: dtype.into(), length, per_call, role })
}

fn one_file(node: &Node) -> Parsed<PathBuf> {
    let [path] = inputs::find_files(node)?.try_into().map_err(|_| node.expected("one file"))?;
    Ok(path)
}

fn read_reference(node: &Node, buffers: &[CustomBuffer], faults: &mut Faults) -> Option<Reference> {
    let example = r#"reference = { shader = "plain.wgsl", workgroups = "ceil(size / 64)" }"#;
    let table = faults.keep(node.table(example))?;
    let Some(file) = node::get(table, "file") else {
        return kernel::read(node, "the reference", faults).map(Reference::Kernel);
    };
    faults.unknown_keys(table, &["file"], "a reference from a file");
    let is_random = |buffer: &&CustomBuffer| matches!(buffer.role, BufferRole::Random { .. });
    faults.keep(if let Some(CustomBuffer { name, .. }) = buffers.iter().find(is_random) {
        let fault = file.place.fault(format!("no file can hold the answer for a random `{name}`"));
        Err(fault.note(format!("give `{name}` a `file` too, or make the reference a kernel")))
    } else if buffers.iter().filter(|buffer| buffer.is_output()).count() > 1 {
        Err(file.place.fault("a file holds one output").note("make the reference a kernel"))
    } else {
        one_file(file).map(Reference::File)
    })
}

/// A bare number is relative.
fn tolerance(keys: &[Entry], faults: &mut Faults) -> Tolerance {
    let (relative, absolute) = match node::get(keys, "tolerance") {
        Some(Node { value: Value::Table(table), .. }) => {
            faults.unknown_keys(table, &["relative", "absolute"], "`tolerance`");
            (node::get(table, "relative"), node::get(table, "absolute"))
        }
        bare => (bare, None),
    };
    let [relative, absolute] = [relative, absolute].map(|node| {
        let number = node.and_then(|node| faults.keep(param::number("tolerance", node, Some(0.0))));
        number.and_then(|number| number.as_number()).unwrap_or(0.0)
    });
    Tolerance { relative, absolute }
}
