//! Making a case's inputs and references once, for every worker to load.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::files::FileCache;
use super::{folder, rotation};
use crate::data::{Data, Files, generate};
use crate::model::{Case, Facts};
use crate::op::{Op, Operator, Source};
use crate::protocol::Materialized;

pub fn materialize(
    operator: &Operator,
    case: &Case,
    files: &mut FileCache,
    root: &Path,
) -> Result<Materialized> {
    let op = &operator.op;
    let sampled = files.sample(&operator.info, case)?;
    let (_, case) = operator.resolve(&sampled.case, &sampled.files)?;
    let cost = op.plan(&case, &sampled.files)?;
    let count = rotation::versions(&cost, sampled.varies);
    let versions: Vec<_> = (0..count).map(|version| root.join(version.to_string())).collect();

    // The first version has the suite's seed, so that its answer can be made again.
    let (inputs, reference) = make_version(&**op, &case, &sampled.files, &versions[0])?;
    let mut facts = op.facts(&case, &inputs, &reference)?;
    facts.extend(file_facts(&sampled.files));
    let shared = cost.picked_bytes.map(|_| inputs.only(|name| !operator.info.is_per_call(name)));
    drop((inputs, reference));

    for (version, folder) in versions.iter().enumerate().skip(1) {
        let case = Case { seed: generate::stream(case.seed, &version.to_string()), ..case.clone() };
        let mut files = files.sample(&operator.info, &case)?.files;
        if shared.is_some() {
            // Calls are made for the stored rows that they will meet.
            let stored = sampled.files.iter().filter(|(name, _)| !operator.info.is_per_call(name));
            files.extend(stored.map(|(name, file)| (name.clone(), file.clone())));
        }
        let files = &files;
        match &shared {
            Some(stored) => make_call(operator, &case, files, folder, (stored, &versions[0]))?,
            None => drop(make_version(&**op, &case, files, folder)?),
        }
    }
    let exact = op.exact_inputs(&case)?.map(|exact| save_exact(root, exact)).transpose()?;
    // A folder that is loaded again gives another copy in memory.
    let copies = rotation::copies(&case, &cost, count)?;
    let versions = versions.iter().cycle().take(copies).cloned().collect();
    Ok(Materialized { versions, exact, facts })
}

/// Returns the inputs and their reference.
fn make_version(op: &dyn Op, case: &Case, files: &Files, scratch: &Path) -> Result<(Data, Data)> {
    fs::create_dir_all(scratch)?;
    let inputs = op.generate(case, &Source { files, scratch })?;
    let (saved, reference) = rayon::join(
        || folder::save(&scratch.join("inputs"), &inputs),
        || op.reference(case, &inputs),
    );
    let reference = saved.and(reference)?;
    folder::save(&scratch.join("reference"), &reference)?;
    Ok((inputs, reference))
}

/// A version whose stored inputs are links to those of the first.
fn make_call(
    Operator { op, info, .. }: &Operator,
    case: &Case,
    files: &Files,
    scratch: &Path,
    (stored, first): (&Data, &Path),
) -> Result<()> {
    fs::create_dir_all(scratch)?;
    let fresh = op.generate_call(case, &Source { files, scratch })?;
    let mut inputs = fresh.only(|name| info.is_per_call(name));
    folder::save(&scratch.join("inputs"), &inputs)?;
    folder::link_rest(&first.join("inputs"), &scratch.join("inputs"))?;
    stored.iter().for_each(|(name, value)| inputs.insert(name, value.clone()));
    folder::save(&scratch.join("reference"), &op.reference(case, &inputs)?)
}

fn save_exact(root: &Path, (inputs, reference): (Data, Data)) -> Result<PathBuf> {
    let exact = root.join("exact");
    folder::save(&exact.join("inputs"), &inputs)?;
    folder::save(&exact.join("reference"), &reference)?;
    Ok(exact)
}

fn file_facts(files: &Files) -> Facts {
    let facts = files.iter().map(|(input, file)| {
        let (origin, kind, rows, nulls) =
            (&file.origin, &file.file_type, file.array.rows(), file.nulls.len());
        let held = match (file.encoded, file.scale) {
            (true, _) => "u32 dictionary codes".into(),
            (false, 0) => file.array.dtype().to_string(),
            (false, scale) => format!("{} with scale {scale}", file.array.dtype()),
        };
        let fact = format!("{origin}: {kind}, {rows} rows, {nulls} nulls; read as {held}");
        (format!("input {input}"), fact.into())
    });
    facts.collect()
}
