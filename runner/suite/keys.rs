//! Which names a table may use.
//!
//! `[defaults]` and `--set` serve several ops, so a name is right if any of them has it. Names
//! are checked here, once for each table; a bench then passes over those that its op lacks.

use super::fault::Faults;
use super::node::{Entry, Node, Value};
use super::{custom, param};
use crate::model::{CustomOp, InputInfo, OpInfo, Side};

pub const BENCH_KEYS: &[&str] = &[
    "name",
    "formerly",
    "op",
    "sweep",
    "decide",
    "seed",
    "inputs",
    "variants",
    "kernels",
    "peers",
    "threads",
    "upload",
    "cache",
    "idle",
    "recall",
    "margin",
    "threshold",
    "gate",
    "timeout",
    "software",
];

/// Faults the names that none of `ops` has, and says whether a key was among them.
pub fn check(entries: &[Entry], ops: &[&OpInfo], within: &str, faults: &mut Faults) -> bool {
    let all_params = || ops.iter().flat_map(|op| &op.params);
    let params: Vec<_> = all_params().map(|info| info.name.as_str()).collect();
    let inputs: Vec<_> = ops.iter().flat_map(|op| &op.inputs).map(|info| &*info.name).collect();
    let is_custom = ops.iter().any(|op| op.name == CustomOp::NAME);
    let accepted = [&params[..], BENCH_KEYS, if is_custom { &custom::KEYS } else { &[] }].concat();
    let mut unknown = faults.unknown_keys(entries, &accepted, within);
    for Entry { key, node, .. } in entries {
        let within = format!("`{key}` of {within}");
        match (key.as_str(), &node.value) {
            ("inputs", Value::Table(table)) if !inputs.contains(&InputInfo::ANY) => {
                unknown |= faults.unknown_keys(table, &inputs, &within);
            }
            ("software" | "decide", Value::Table(table)) => {
                unknown |= faults.unknown_keys(table, &params, &within);
            }
            ("sweep", _) => {
                let numeric = all_params().filter(|info| param::is_numeric(&info.kind));
                let names: Vec<_> = numeric.map(|info| &info.name).collect();
                let checked = param::choice("numeric parameter", node, &names);
                unknown |= faults.keep(checked).is_none();
            }
            ("variants", _) => check_variants(node, ops, faults),
            _ => {}
        }
    }
    unknown
}

fn check_variants(node: &Node, ops: &[&OpInfo], faults: &mut Faults) {
    let names: Vec<_> = ops.iter().flat_map(|op| variant_names(op)).collect();
    for item in faults.keep(node.items("variants")).unwrap_or_default() {
        faults.keep(param::choice("variant", item, &names));
    }
}

/// A CPU variant also goes by the names of its series on one thread and on all.
pub fn variant_names(op: &OpInfo) -> Vec<String> {
    let names = op.variants.iter().flat_map(|variant| {
        let suffixes: &[_] = if variant.side == Side::Cpu { &["", "_1t", "_mt"] } else { &[""] };
        suffixes.iter().map(|suffix| format!("{}{suffix}", variant.name))
    });
    names.collect()
}
