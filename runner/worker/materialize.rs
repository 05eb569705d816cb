//! Making a case's inputs and references once, for every worker to load.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::files::FileCache;
use super::{folder, plan};
use crate::data::{Data, Files, generate};
use crate::model::{Case, Facts};
use crate::op::{Operator, Source};
use crate::protocol::Materialized;

pub fn materialize(
    operator: &Operator,
    case: &Case,
    files: &mut FileCache,
    root: &Path,
) -> Result<Materialized> {
    let op = &operator.op;
    let mut made = Materialized { versions: Vec::new(), exact: None, facts: Facts::new() };
    let mut versions = 1;
    while made.versions.len() < versions {
        let version = made.versions.len();
        // The first version has the suite's seed, so that its answer can be made again.
        let seed = if version == 0 {
            case.seed
        } else {
            generate::stream(case.seed, &version.to_string())
        };
        let sampled = files.sample(&operator.info, &Case { seed, ..case.clone() })?;
        let (_, case) = operator.resolve(&sampled.case, &sampled.files)?;
        let scratch = root.join(version.to_string());
        fs::create_dir_all(&scratch)?;
        let inputs = op.generate(&case, &Source { files: &sampled.files, scratch: &scratch })?;
        let (saved, reference) = rayon::join(
            || folder::save(&scratch.join("inputs"), &inputs),
            || op.reference(&case, &inputs),
        );
        let reference = saved.and(reference)?;
        folder::save(&scratch.join("reference"), &reference)?;
        if version == 0 {
            versions = plan::versions(&op.plan(&case, &sampled.files)?, sampled.varies);
            made.facts = op.facts(&case, &inputs, &reference)?;
            made.facts.extend(file_facts(&sampled.files));
            drop((inputs, reference));
            made.exact =
                op.exact_inputs(&case)?.map(|exact| save_exact(root, exact)).transpose()?;
        }
        made.versions.push(scratch);
    }
    Ok(made)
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
        (format!("input {input}"), format!("{origin}: {kind}, {rows} rows, {nulls} nulls").into())
    });
    facts.collect()
}
