//! One bench, built up from `[defaults]`, its own table and `--set`.

use std::collections::BTreeMap;

use super::declarations::Declarations;
use super::fault::{Faults, Parsed};
use super::inputs::{self, Input};
use super::node::{Entry, Node, Place, Value};
use super::{axis, keys, param, settings};
use crate::model::{Bench, Case, CustomOp, OpInfo, Param, ParamInfo};

/// Where a key was written. Later layers replace earlier ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Defaults,
    Bench,
    CommandLine,
}

#[derive(Clone)]
struct Axis {
    name: String,
    values: Vec<Param>,
    layer: Layer,
    place: Place,
}

pub struct Draft<'a> {
    op: &'a OpInfo,
    place: Place,
    bench: Bench,
    axes: Vec<Axis>,
    software: Vec<Axis>,
    /// An axis of one value.
    decide: Option<Axis>,
    inputs: BTreeMap<String, Input>,
}

impl<'a> Draft<'a> {
    pub fn new(name: &str, op: &'a OpInfo, place: &Place) -> Self {
        let bench = Bench {
            suite: place.source.name.clone(),
            line: place.line(),
            ..Bench::new(Case { bench: name.into(), ..Case::new(&op.name) })
        };
        let (axes, software, inputs) = Default::default();
        Self { op, place: place.clone(), bench, axes, software, decide: None, inputs }
    }

    /// Takes the keys that suit the op. [`keys::check`] answers for the others.
    pub fn apply(&mut self, entries: &[Entry], layer: Layer, faults: &mut Faults) {
        for entry @ Entry { key, node, .. } in entries {
            match key.as_str() {
                "sweep" => self.set_sweep(node),
                "variants" => self.set_variants(node),
                "inputs" => self.set_inputs(node, layer, faults),
                "decide" => {
                    let decided = self.set_decide(node, layer);
                    faults.keep(decided);
                }
                "software" => {
                    let table = faults.keep(node.table(r#"software = { size = "1Mi" }"#));
                    let entries = table.unwrap_or_default().iter();
                    self.software = entries.filter_map(|it| self.axis(it, layer, faults)).collect();
                }
                _ => match self.axis(entry, layer, faults) {
                    Some(axis) => self.set_axis(axis),
                    None => _ = faults.keep(settings::apply(&mut self.bench, key, node)),
                },
            }
        }
    }

    fn param(&self, name: &str) -> Option<&'a ParamInfo> {
        self.op.params.iter().find(|info| info.name == name)
    }

    fn axis(&self, entry: &Entry, layer: Layer, faults: &mut Faults) -> Option<Axis> {
        let values = axis::read(self.param(&entry.key)?, &entry.node, faults);
        Some(Axis { name: entry.key.clone(), values, layer, place: entry.place.clone() })
    }

    fn set_axis(&mut self, axis: Axis) {
        match self.axes.iter_mut().find(|known| known.name == axis.name) {
            Some(known) => *known = axis,
            None => self.axes.push(axis),
        }
    }

    fn set_sweep(&mut self, node: &Node) {
        if let Value::Text(name) = &node.value
            && self.param(name).is_some_and(|info| param::is_numeric(&info.kind))
        {
            self.bench.sweep.clone_from(name);
        }
    }

    fn set_variants(&mut self, node: &Node) {
        let mut unused = keys::variant_names(self.op);
        let items = node.items("variants").unwrap_or_default().iter();
        let take = |item: &Node| {
            let Value::Text(given) = &item.value else { return None };
            Some(unused.remove(unused.iter().position(|name| name == given)?))
        };
        let names: Vec<_> = items.filter_map(take).collect();
        if !names.is_empty() {
            self.bench.template.variants = names;
        }
    }

    fn set_inputs(&mut self, node: &Node, layer: Layer, faults: &mut Faults) {
        let table = faults.keep(node.table(inputs::EXAMPLE)).unwrap_or_default();
        for entry in table.iter().filter(|it| self.op.input_named(&it.key).is_some()) {
            // `--set inputs.values.file=...` keeps the suite's column.
            let earlier = self.inputs.remove(&entry.key).filter(|_| layer == Layer::CommandLine);
            let mut input = earlier.unwrap_or_else(|| Input::new(&entry.place));
            input.update(entry, faults);
            self.inputs.insert(entry.key.clone(), input);
        }
    }

    fn set_decide(&mut self, node: &Node, layer: Layer) -> Parsed<()> {
        const EXAMPLE: &str = r#"decide = { size = "2M" }"#;
        let [Entry { key, place, node }] = node.table(EXAMPLE)? else {
            let fault = node.place.fault("`decide` takes one point of the sweep axis");
            return Err(fault.note(format!("for example: {EXAMPLE}")));
        };
        if let Some(info) = self.param(key) {
            let values = vec![param::read(key, &info.kind, node)?];
            self.decide = Some(Axis { name: key.clone(), values, layer, place: place.clone() });
        }
        Ok(())
    }

    /// Whether a file supplies the parameter `name`, as its number of rows.
    fn counts_file_rows(&self, name: &str) -> bool {
        let mut given = self.inputs.keys().filter_map(|input| self.op.input_named(input));
        given.any(|info| info.rows.as_deref() == Some(name))
    }

    /// A default would cut a file down to a sample, or ask for more rows than it has.
    fn is_forced_on_file(&self, axis: &Axis) -> bool {
        axis.layer == Layer::Defaults && self.counts_file_rows(&axis.name)
    }

    /// Faults a bench that leaves its size or its sweep axis without a value.
    pub fn check_complete(&self, faults: &mut Faults) {
        let needed = ["size", &self.bench.sweep].into_iter().filter_map(|name| self.param(name));
        for ParamInfo { name, about, default, .. } in needed {
            let decided = self.decide.iter().filter(|axis| axis.name == self.bench.sweep);
            let given = self.axes.iter().chain(decided).any(|axis| axis.name == *name);
            let defaulted = default.is_some() && *name != self.bench.sweep;
            if !(given || defaulted || self.file_supplies(name)) {
                let title = format!("bench \"{}\" has no `{name}`", self.bench.name());
                let fix = format!("give `{name}` its values, or name a file in `inputs`");
                faults.add(self.place.fault(title).label(fix).note(format!("{name}: {about}")));
            }
        }
    }

    /// A size that counts no input's rows, such as a graph's vertices, comes from any file.
    fn file_supplies(&self, name: &str) -> bool {
        let counts_rows = self.op.inputs.iter().any(|info| info.rows.as_deref() == Some(name));
        let template = &self.bench.template;
        // A custom op that is at fault may have had a file.
        let has_files = !self.inputs.is_empty()
            || template.custom.as_ref().map_or(template.op == CustomOp::NAME, |op| op.has_files());
        self.counts_file_rows(name) || (name == "size" && !counts_rows && has_files)
    }

    pub fn declare(&mut self, declarations: &Declarations, faults: &mut Faults) {
        declarations.read(&mut self.bench.template, &self.place, faults);
    }

    pub fn find_files(&mut self, faults: &mut Faults) {
        let inputs = self.inputs.iter();
        let found = inputs.filter_map(|(name, it)| Some((name.clone(), it.resolve(name, faults)?)));
        self.bench.template.files = found.collect();
    }

    pub fn finish(mut self, software_adapter: bool, faults: &mut Faults) -> Bench {
        let written = std::mem::take(&mut self.axes);
        let software = self.software.iter().filter(|_| software_adapter).cloned();
        let (set, suite): (Vec<_>, Vec<_>) =
            written.into_iter().partition(|axis| axis.layer == Layer::CommandLine);
        let layered = suite.into_iter().chain(software).chain(set);
        let layered: Vec<_> = layered.filter(|axis| !self.is_forced_on_file(axis)).collect();
        layered.into_iter().for_each(|axis| self.set_axis(axis));
        self.add_decided_point(faults);

        for Axis { name, values, .. } in self.axes {
            let values = if name == self.bench.sweep { axis::sorted(values) } else { values };
            self.bench.axes.push((name, values));
        }
        self.bench
    }

    fn add_decided_point(&mut self, faults: &mut Faults) {
        let Some(point) = self.decide.take().filter(|axis| !self.is_forced_on_file(axis)) else {
            return;
        };
        let sweep = &self.bench.sweep;
        if point.name == *sweep {
            self.bench.decide = point.values.first().cloned();
            match self.axes.iter_mut().find(|axis| axis.name == *sweep) {
                Some(axis) => axis.values.extend(point.values),
                None => self.axes.push(point),
            }
        } else if point.layer == Layer::Bench {
            let title =
                format!("`decide` names `{}`, but the sweep is along `{sweep}`", point.name);
            let fix = format!("decide on `{sweep}`, or write sweep = \"{}\"", point.name);
            faults.add(point.place.fault(title).note(fix));
        }
    }
}
