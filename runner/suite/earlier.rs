//! The suites as another commit has them, and what has been given up since.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::document::Loader;
use super::fault::Faults;
use super::select::Only;
use super::{Options, set, source};
use crate::model::{Bench, Catalog, units};

/// The benches of the project in `folder`, in every shard, and without their data files, which
/// git may not hold. A suite that is not there has none.
pub fn load_declarations(
    folder: &Path,
    names: &[String],
    catalog: &Catalog,
    options: &Options,
) -> Result<Vec<Bench>> {
    let only = Only::parse(&options.only)?;
    let mut faults = Faults::default();
    let set: Vec<_> = options.set.iter().filter_map(|set| set::parse(set).ok()).collect();
    let sources = match names {
        [] => source::find_all(folder, names, &mut faults),
        _ => names.iter().filter_map(|name| source::find(folder, name).ok()).collect(),
    };
    let mut loader = Loader::new(catalog, &set, &only, options.software_adapter, faults);
    loader.declarations_only = true;
    sources.iter().for_each(|source| loader.read_suite(source));
    loader.finish()
}

/// A sentence for each edit by which a slow-down could pass unseen.
pub fn loosenings(earlier: &[Bench], later: &[Bench]) -> Vec<String> {
    let of_bench = |earlier: &Bench| {
        let edits = match later.iter().find(|later| later.name() == earlier.name()) {
            Some(later) => edits(earlier, later),
            None => vec!["was removed".into()],
        };
        let name = earlier.name().to_owned();
        edits.into_iter().map(move |edit| format!("Bench \"{name}\" {edit}."))
    };
    earlier.iter().flat_map(of_bench).collect()
}

/// Gives an earlier peer the later one's program where git holds none, as with the interpreter of a
/// virtual environment. Returns a sentence for each, since a change to it would not show.
pub fn lend_programs(earlier: &mut [Bench], later: &[Bench]) -> BTreeSet<String> {
    let mut notices = BTreeSet::new();
    for bench in earlier {
        let Some(later) = later.iter().find(|later| later.name() == bench.name()) else { continue };
        for (name, peer) in &mut bench.template.peers {
            let program = Path::new(&peer.command[0]);
            if let Ok(relative) = program.strip_prefix(&peer.folder)
                && !program.exists()
                && let Some(later) = later.template.peers.get(name)
                && later.folder.join(relative).exists()
            {
                let shown = relative.display();
                notices.insert(format!(
                    "Git does not hold {shown}, so peer {name} runs the same one on both sides."
                ));
                peer.command[0] = later.folder.join(relative).display().to_string();
            }
        }
    }
    notices
}

fn edits(earlier: &Bench, later: &Bench) -> Vec<String> {
    let mut edits = Vec::new();
    if earlier.gate && !later.gate {
        edits.push("is no longer gated".into());
    }
    if later.threshold > earlier.threshold {
        let [from, to] = [earlier, later].map(|bench| units::significant(100.0 * bench.threshold));
        edits.push(format!("had its threshold raised from {from}% to {to}%"));
    }
    if earlier.template.op != later.template.op {
        edits.push(format!("no longer measures the op {}", earlier.template.op));
    }
    for (name, values) in &earlier.axes {
        let kept = later.axes.iter().find(|axis| axis.0 == *name).map_or(&[][..], |axis| &axis.1);
        let dropped = values.iter().filter(|value| !kept.contains(value));
        let dropped: Vec<_> = dropped.map(ToString::to_string).collect();
        if !dropped.is_empty() {
            edits.push(format!("no longer measures {name}={}", dropped.join(",")));
        }
    }
    let [before, after] = [earlier, later].map(|bench| &bench.template.variants);
    if !after.is_empty() && (before.is_empty() || before.iter().any(|it| !after.contains(it))) {
        edits.push(format!("now measures only {}", after.join(", ")));
    }
    edits
}
