//! Whole suites: their tables, their limits, and what must hold across benches.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::declarations::Declarations;
use super::draft::{Draft, Layer};
use super::fault::{Fault, Faults, Parsed};
use super::node::{self, Entry, Node, Place, Value};
use super::select::Only;
use super::source::Source;
use super::{custom, keys, param, settings};
use crate::model::{Bench, Catalog, OpInfo};

const MAX_BENCHES: usize = 1_000;
const MAX_CASES: usize = 10_000;
const BENCH_EXAMPLE: &str = r#"a line [[bench]], then op = "NAME" and size = "1Mi""#;

pub struct Loader<'a> {
    catalog: &'a Catalog,
    set: &'a [Entry],
    only: &'a Only,
    software_adapter: bool,
    /// Data files are not looked for, and flags need suit no bench.
    pub declarations_only: bool,
    faults: Faults,
    /// Every bench so far, whether or not `--only` picks it.
    benches: Vec<Bench>,
    /// Each bench's op, by the bench's name, with what the bench adds to it.
    ops: HashMap<String, OpInfo>,
    places: HashMap<String, Place>,
}

impl<'a> Loader<'a> {
    pub fn new(
        catalog: &'a Catalog,
        set: &'a [Entry],
        only: &'a Only,
        software_adapter: bool,
        faults: Faults,
    ) -> Self {
        let (benches, ops, places, declarations_only) = Default::default();
        Self {
            catalog,
            set,
            only,
            software_adapter,
            declarations_only,
            faults,
            benches,
            ops,
            places,
        }
    }

    pub fn read_suite(&mut self, source: &Rc<Source>) {
        let Some(top) = node::parse(source, &mut self.faults) else { return };
        self.faults.unknown_keys(&top, &["defaults", "bench"], "the top level of a suite");
        let defaults = node::table(&top, "defaults", "[defaults]", &mut self.faults);
        let Some(tables) = self.faults.keep(bench_tables(source, &top)) else { return };

        let first = self.benches.len();
        let mut cases = 0_usize;
        for table in tables {
            let Some(bench) = self.read_bench(table, defaults) else { continue };
            cases = cases.saturating_add(count_cases(&bench));
            self.benches.push(bench);
            if cases > MAX_CASES {
                let title = format!("{} has more than {MAX_CASES} cases", source.name);
                let fault = table.place.fault(title).label("this bench passes the limit");
                self.faults.add(fault.note("lists multiply: shorten some, or split the suite"));
                return;
            }
        }
        self.check_shared(defaults, "[defaults]", first);
    }

    fn read_bench(&mut self, table: &Node, defaults: &[Entry]) -> Option<Bench> {
        if self.faults.is_full() {
            return None;
        }
        let own = self.faults.keep(table.table(BENCH_EXAMPLE))?;
        let inherited = |key| node::get(own, key).or_else(|| node::get(defaults, key));
        let known_op = self.faults.keep(find_op(inherited("op"), table, self.catalog));
        // A bench without an op still has its other keys checked.
        let mut op = known_op.cloned().unwrap_or_default();
        let layers = [self.set, own, defaults];
        let mut declarations = Declarations::find(&mut op, layers, &mut self.faults);
        // A custom op's buffers and reference may be data files.
        let unread = declarations.custom.take_if(|_| self.declarations_only);
        let op = &op;
        let name = inherited("name").and_then(|node| self.faults.keep(settings::name(node)));
        let name = name.unwrap_or(&op.name);
        self.claim(name, &table.place);

        let faults = &mut self.faults;
        let within = if name.is_empty() { "a bench".into() } else { format!("bench \"{name}\"") };
        let misspelled = keys::check(own, &or_any(vec![op], self.catalog), &within, faults);
        let mut draft = Draft::new(name, op, &table.place);
        draft.apply(defaults, Layer::Defaults, faults);
        draft.apply(&declarations.params, Layer::Bench, faults);
        draft.apply(own, Layer::Bench, faults);
        if self.only.picks(name, &op.name) {
            draft.apply(self.set, Layer::CommandLine, faults);
            if !self.declarations_only {
                draft.find_files(faults);
            }
            // What is missing is probably the misspelled key, and one fault is enough for that.
            if !misspelled {
                draft.declare(&declarations, faults);
                draft.check_complete(faults);
            }
        }
        self.ops.insert(name.into(), op.clone());
        let mut bench = draft.finish(self.software_adapter, faults);
        if let Some(keys) = unread {
            bench.template.custom = custom::read_check(&keys).map(Box::new);
        }
        Some(bench)
    }

    /// Results and history go by a bench's name, so no two may share one.
    fn claim(&mut self, name: &str, place: &Place) {
        let first = self.places.entry(name.into()).or_insert_with(|| place.clone());
        if first != place && !name.is_empty() {
            let fault = place.fault(format!("two benches are named \"{name}\""));
            let note = format!("the first is at {}:{}", first.source.name, first.line());
            self.faults.add(fault.label("give this one a `name` of its own").note(note));
        }
    }

    /// The benches that `--only` picks.
    pub fn finish(mut self) -> Result<Vec<Bench>> {
        // After a fault, the bench that a flag is meant for may just not have been read.
        if self.faults.is_empty() && !self.declarations_only {
            self.only.check(&self.benches, &mut self.faults);
        }
        self.benches.retain(|bench| self.only.picks(bench.name(), &bench.template.op));
        if !self.declarations_only {
            let first_trusted = if self.faults.is_empty() { 0 } else { self.benches.len() };
            self.check_shared(self.set, "--set", first_trusted);
        }
        self.faults.into_result().map(|()| self.benches)
    }

    /// Faults the keys that are meant for the benches from `first` on, and suit none of them.
    fn check_shared(&mut self, entries: &[Entry], within: &str, first: usize) {
        let (benches, faults) = (&self.benches[first..], &mut self.faults);
        let ops = benches.iter().map(|bench| &self.ops[bench.name()]).collect();
        if !keys::check(entries, &or_any(ops, self.catalog), within, faults)
            && let Some(Node { value: Value::Table(decide), .. }) = node::get(entries, "decide")
            && let [Entry { key, place, .. }] = &decide[..]
            && !benches.is_empty()
            && benches.iter().all(|bench| bench.sweep != *key)
        {
            let fault =
                place.fault(format!("`decide` names `{key}`, but no bench sweeps along it"));
            faults.add(fault.note(format!("set `sweep` to \"{key}\" too")));
        }
    }
}

fn bench_tables<'a>(source: &Source, top: &'a [Entry]) -> Parsed<&'a [Node]> {
    let example = format!("a bench is {BENCH_EXAMPLE}");
    match node::get(top, "bench").map(|node| (&node.value, &node.place)) {
        Some((Value::List(tables), _)) if tables.len() > MAX_BENCHES => {
            let title = format!("{} has more than {MAX_BENCHES} benches", source.name);
            Err(tables[MAX_BENCHES].place.fault(title).note("split the suite"))
        }
        Some((Value::List(tables), _)) if !tables.is_empty() => Ok(tables),
        Some((Value::List(_), _)) | None => {
            Err(Fault::new(format!("{} has no benches", source.name)).note(example))
        }
        Some((_, place)) => {
            Err(place.fault("a bench starts with [[bench]], in double brackets").note(example))
        }
    }
}

fn find_op<'a>(name: Option<&Node>, table: &Node, catalog: &'a Catalog) -> Parsed<&'a OpInfo> {
    let names: Vec<_> = catalog.iter().map(|op| &op.name).collect();
    let missing = || table.place.fault("this bench has no `op`").among("", "ops", &names);
    Ok(&catalog[param::choice("op", name.ok_or_else(missing)?, &names)?])
}

/// Where one of `ops` is unknown, or there are none, it could be any op.
fn or_any<'a>(mut ops: Vec<&'a OpInfo>, catalog: &'a Catalog) -> Vec<&'a OpInfo> {
    if ops.is_empty() || ops.iter().any(|op| op.name.is_empty()) {
        ops.extend(catalog);
    }
    ops
}

fn count_cases(bench: &Bench) -> usize {
    bench.axes.iter().fold(1, |cases, (_, values)| cases.saturating_mul(values.len().max(1)))
}
