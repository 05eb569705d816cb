//! A case's file inputs, read once for a whole bench and sampled down to each case.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::data::{Files, generate, read};
use crate::model::{Case, FileInput, OpInfo};

/// The files of the last case that had any.
#[derive(Default)]
pub struct FileCache {
    key: (String, BTreeMap<String, FileInput>),
    files: Files,
}

/// A case's files, cut down to its row counts.
pub struct Sampled {
    /// With the row counts that the files supplied.
    pub case: Case,
    pub files: Files,
    /// Whether another seed would give other inputs.
    pub varies: bool,
}

impl FileCache {
    pub fn sample(&mut self, op: &OpInfo, case: &Case) -> Result<Sampled> {
        let varies = case.files.is_empty() && case.custom.as_ref().is_none_or(|op| op.varies());
        let mut sampled = Sampled { case: case.clone(), files: Files::new(), varies };
        if case.files.is_empty() {
            return Ok(sampled);
        }
        let key = (op.name.clone(), case.files.clone());
        if key != self.key {
            *self = Self::default();
            *self = Self { files: read::files(&case.files, op)?, key };
        }
        let mut first_counted_by = BTreeMap::new();
        for (name, file) in &self.files {
            let Some(input) = op.input_named(name) else { continue };
            let mut chosen = file.clone();
            if let Some(param) = &input.rows {
                let (rows, first) =
                    (file.array.rows(), *first_counted_by.entry(param).or_insert(file));
                ensure!(
                    rows == first.array.rows(),
                    "{} has {rows} rows, but {} has {}; they must be columns of one table",
                    file.origin,
                    first.origin,
                    first.array.rows()
                );
                sampled.case.params.entry(param.clone()).or_insert(rows.into());
                let wanted = sampled.case.count(param)?;
                if wanted != rows {
                    // Inputs counted by one parameter get the same rows.
                    chosen = read::sample(file, wanted, generate::stream(case.seed, param))
                        .with_context(|| format!("`{param}`"))?;
                    sampled.varies = true;
                }
            }
            sampled.files.insert(name.clone(), chosen);
        }
        Ok(sampled)
    }
}
