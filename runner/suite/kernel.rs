//! `kernels.NAME`: shaders, their dispatches and their buffers.

use std::collections::BTreeMap;

use super::fault::{Faults, Parsed};
use super::node::{self, Entry, Node, Place, Value};
use super::{formula, param, source};
use crate::gpu::reflect::Module;
use crate::model::{DeclaredKernel, Formula, Pass, Scratch};

pub const EXAMPLE: &str =
    r#"kernels.mine = { shader = "mine.wgsl", workgroups = "ceil(size / 256)" }"#;

/// A pass takes from its kernel those that it lacks.
const PASS_KEYS: [&str; 5] = ["shader", "entry", "workgroups", "bind", "params"];
const KERNEL_KEYS: [&str; 4] = ["passes", "constants", "scratch", "bounds_checks"];

/// Each is compiled, checked and timed as a variant.
const MOST_SETTINGS: usize = 64;

pub fn read(node: &Node, within: &str, faults: &mut Faults) -> Option<DeclaredKernel> {
    let own = faults.keep(node.table(EXAMPLE))?;
    if faults.unknown_keys(own, &[&PASS_KEYS[..], &KERNEL_KEYS].concat(), within) {
        return None;
    }
    let tables = match node::get(own, "passes") {
        Some(passes) => faults.keep(passes.items("passes"))?.iter().map(Some).collect(),
        None => vec![None],
    };
    let read = |table: Option<&Node>| {
        let example = r#"passes = [{ entry = "first", workgroups = 64 }, ...]"#;
        let entries = faults.keep(table.map_or(Ok(&[][..]), |table| table.table(example)))?;
        let misspelled = faults.unknown_keys(entries, &PASS_KEYS, &format!("a pass of {within}"));
        let place = &table.unwrap_or(node).place;
        (!misspelled).then(|| read_pass([own, entries], place, within, faults))?
    };
    let passes: Vec<_> = tables.into_iter().map(read).collect();
    let (passes, modules): (Vec<_>, Vec<_>) = passes.into_iter().collect::<Option<_>>()?;
    check_names(own, &modules, within, faults);

    let checked = node::get(own, "bounds_checks").and_then(|node| faults.keep(param::flag(node)));
    Some(DeclaredKernel {
        passes,
        constants: constants(own, &modules, within, faults),
        scratch: scratch(own, faults),
        unchecked: checked == Some(false),
    })
}

/// `layers` are the kernel's keys and the pass's own.
fn read_pass(
    layers: [&[Entry]; 2],
    place: &Place,
    within: &str,
    faults: &mut Faults,
) -> Option<(Pass, Module)> {
    let get = |key| layers.iter().rev().find_map(|entries| node::get(entries, key));
    let required = |key| {
        let fault = || place.fault(format!("{within} has no `{key}`"));
        get(key).ok_or_else(|| fault().note(format!("for example: {EXAMPLE}")))
    };
    let workgroups = faults.keep(required("workgroups").and_then(workgroups));
    let shader = faults.keep(required("shader"))?;
    let (mut pass, module) = faults.keep(read_shader(shader))?;
    pass.entry = faults.keep(entry_point(get("entry"), shader, &module))?;
    pass.workgroups = workgroups?;
    for entries in layers {
        for Entry { key, node, .. } in node::table(entries, "bind", r#"bind.xs = "values""#, faults)
        {
            let buffer = faults.keep(node.text("a buffer's name"));
            pass.bind.extend(buffer.map(|buffer| (key.clone(), buffer.into())));
        }
        for Entry { key, node, .. } in
            node::table(entries, "params", r#"params.n = "size""#, faults)
        {
            pass.params.extend(faults.keep(formula::read(node)).map(|it| (key.clone(), it)));
        }
    }
    check_names(layers[1], std::slice::from_ref(&module), &format!("a pass of {within}"), faults);
    Some((pass, module))
}

fn workgroups(node: &Node) -> Parsed<Vec<Formula>> {
    let counts = formula::read_all("workgroups", node)?;
    if counts.len() > 3 { Err(node.expected("X, [X, Y] or [X, Y, Z]")) } else { Ok(counts) }
}

fn read_shader(node: &Node) -> Parsed<(Pass, Module)> {
    let path = node.place.source.folder.join(node.text("a path")?);
    let source = source::read(&path).map_err(|fault| fault.at(&node.place))?;
    let module = Module::parse(&source.text).map_err(|error| {
        let fault = Place::new(&source, error.span).fault(error.message).label(error.label);
        error.notes.into_iter().fold(fault, |fault, note| fault.note(note))
    })?;
    Ok((Pass { path: source.name.clone(), wgsl: source.text.clone(), ..Pass::default() }, module))
}

fn entry_point(named: Option<&Node>, shader: &Node, module: &Module) -> Parsed<String> {
    let (points, file) = (module.entry_points(), shader.place.excerpt());
    match (named, &points[..]) {
        (_, []) => Err(shader.place.fault(format!("{file} has no `@compute` function"))),
        (Some(name), _) => Ok(points[param::choice("entry point", name, &points)?].into()),
        (None, [only]) => Ok((*only).into()),
        (None, _) => {
            let fault = shader.place.fault(format!("{file} has several entry points"));
            Err(fault.note(format!("name one with `entry`: {}", points.join(", "))))
        }
    }
}

/// Faults the keys of `bind` and `params` that none of the shaders declares.
fn check_names(entries: &[Entry], modules: &[Module], within: &str, faults: &mut Faults) {
    let variables: Vec<_> = modules.iter().flat_map(Module::bindable).collect();
    let fields: Vec<_> = modules.iter().flat_map(Module::fields).collect();
    for (key, names) in [("bind", variables), ("params", fields)] {
        if let Some(Node { value: Value::Table(table), .. }) = node::get(entries, key) {
            faults.unknown_keys(table, &names, &format!("`{key}` of {within}"));
        }
    }
}

fn constants(
    own: &[Entry],
    modules: &[Module],
    within: &str,
    faults: &mut Faults,
) -> BTreeMap<String, Vec<Formula>> {
    let overrides: Vec<_> = modules.iter().flat_map(Module::overrides).collect();
    let names: Vec<_> = overrides.iter().map(|constant| &*constant.name).collect();
    let (mut constants, mut settings) = (BTreeMap::new(), 1_usize);
    for Entry { key, place, node } in node::table(own, "constants", "constants.WG = 64", faults) {
        if !names.contains(&&**key) {
            let fault = place.fault(format!("no shader of {within} has `override {key}`"));
            faults.add(fault.among(key, "overrides", &names));
        }
        let values = faults.keep(constant_values(key, node)).unwrap_or_default();
        settings = settings.saturating_mul(values.len());
        if settings > MOST_SETTINGS {
            let fault = place.fault(format!("{within} has more than {MOST_SETTINGS} settings"));
            faults.add(fault.note("lists multiply: shorten some"));
            break;
        }
        constants.insert(key.clone(), values);
    }
    constants
}

fn constant_values(key: &str, node: &Node) -> Parsed<Vec<Formula>> {
    let mut values = Vec::new();
    for item in node.items(key)? {
        let value = match item.value {
            Value::Flag(flag) => u8::from(flag).to_string(),
            _ => formula::read(item)?,
        };
        if !values.contains(&value) {
            values.push(value);
        }
    }
    Ok(values)
}

fn scratch(own: &[Entry], faults: &mut Faults) -> BTreeMap<String, Scratch> {
    const EXAMPLE: &str = r#"scratch.partials = { length = "ceil(size / 256)" }"#;
    let entries = node::table(own, "scratch", EXAMPLE, faults);
    let read = |Entry { key, place, node }: &Entry| {
        let (table, within) = (faults.keep(node.table(EXAMPLE))?, format!("scratch `{key}`"));
        if faults.unknown_keys(table, &["length", "zeroed"], &within) {
            return None;
        }
        let missing = || place.fault(format!("{within} has no `length`, in 32-bit words"));
        let length = node::get(table, "length").ok_or_else(missing).and_then(formula::read);
        let zeroed = faults.keep(param::flag_or(table, "zeroed", false));
        Some((key.clone(), Scratch { length: faults.keep(length)?, zeroed: zeroed? }))
    };
    entries.iter().filter_map(read).collect()
}
