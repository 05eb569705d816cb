//! The suites as another commit has them, and what has been given up since.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use glob::Pattern;

use super::document::Loader;
use super::fault::Faults;
use super::select::Only;
use super::{Options, set, source};
use crate::declared;
use crate::model::{Bench, Catalog, CustomOp, DeclaredKernel, Reference, units};

/// The benches of the project in `folder`, in every shard, and without their data files, which
/// git may not hold. A suite that is not there has none. They go by the names that they have in
/// `later`.
pub fn load_declarations(
    folder: &Path,
    names: &[String],
    catalog: &Catalog,
    options: &Options,
    later: &[Bench],
) -> Result<Vec<Bench>> {
    let mut patterns = options.only.clone();
    if !patterns.is_empty() {
        patterns.extend(later.iter().filter_map(|it| it.formerly.as_deref()).map(Pattern::escape));
    }
    let (only, with_former) = (Only::parse(&options.only)?, Only::parse(&patterns)?);
    let mut faults = Faults::default();
    let set: Vec<_> = options.set.iter().filter_map(|set| set::parse(set, folder).ok()).collect();
    let sources = match names {
        [] => source::find_all(folder, names, &mut faults),
        _ => names.iter().filter_map(|name| source::find(folder, name).ok()).collect(),
    };
    let catalog = declared::with_custom(catalog);
    let mut loader = Loader::new(&catalog, &set, &with_former, options.software_adapter, faults);
    loader.declarations_only = true;
    sources.iter().for_each(|source| loader.read_suite(source));
    let mut benches = loader.finish()?;
    rename(&mut benches, later);
    benches.retain(|bench| only.picks(bench.name(), &bench.template.op));
    Ok(benches)
}

/// Follows `formerly`, unless the new name was in use already.
fn rename(earlier: &mut Vec<Bench>, later: &[Bench]) {
    let find = |benches: &[Bench], name: &str| benches.iter().position(|it| it.name() == name);
    let (mut renamed, mut given_up) = (Vec::new(), Vec::new());
    for new in later.iter().filter(|new| find(earlier, new.name()).is_none()) {
        let Some(old) = new.formerly.as_deref() else { continue };
        let Some(index) = find(earlier, old) else { continue };
        let mut bench = earlier[index].clone();
        bench.template.bench = new.name().into();
        renamed.push(bench);
        // A bench that still has the old name is compared with it too.
        if find(later, old).is_none() {
            given_up.push(old);
        }
    }
    earlier.retain(|bench| !given_up.contains(&bench.name()));
    earlier.extend(renamed);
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
    if let (Some(before), Some(after)) = (&earlier.template.custom, &later.template.custom) {
        edits.extend(check_edits(before, after));
    }
    edits
}

/// Both sides are held to the later check, so a weaker one lets code pass that does less.
fn check_edits(earlier: &CustomOp, later: &CustomOp) -> Vec<String> {
    let (before, after) = (earlier.tolerance, later.tolerance);
    let mut edits = Vec::new();
    for (kind, from, to) in [
        ("relative", before.relative, after.relative),
        ("absolute", before.absolute, after.absolute),
    ] {
        if to > from {
            edits.push(format!("had its {kind} tolerance raised from {from:?} to {to:?}"));
        }
    }
    if !is_same_reference(&earlier.reference, &later.reference) {
        edits.push("had its reference changed, or the file that holds it".into());
    }
    edits
}

fn is_same_reference(earlier: &Reference, later: &Reference) -> bool {
    let without_paths = |kernel: &DeclaredKernel| {
        let mut kernel = kernel.clone();
        kernel.passes.iter_mut().for_each(|pass| pass.path.clear());
        kernel
    };
    match (earlier, later) {
        (Reference::Kernel(earlier), Reference::Kernel(later)) => {
            without_paths(earlier) == without_paths(later)
        }
        (Reference::File(earlier), Reference::File(later)) => match fs::read(earlier) {
            Ok(bytes) => fs::read(later).is_ok_and(|later| later == bytes),
            // Git does not hold it.
            Err(_) => earlier.file_name() == later.file_name(),
        },
        _ => false,
    }
}
