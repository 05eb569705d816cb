//! Inputs and references as folders, which is how they pass between workers.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::data::read::npy;
use crate::data::{Array, Data, Value};

/// An array becomes `NAME.npy`, and a file the link `NAME.link`.
pub fn save(folder: &Path, data: &Data) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for (name, value) in data.iter() {
        match value {
            Value::Array(array) => npy::save(&folder.join(format!("{name}.npy")), array)?,
            Value::File(path) => {
                std::os::unix::fs::symlink(path, folder.join(format!("{name}.link")))?
            }
        }
    }
    Ok(())
}

/// Gives `folder` the files of `source` that it lacks, without copying them.
pub fn link_rest(source: &Path, folder: &Path) -> Result<()> {
    for entry in fs::read_dir(source)? {
        let (from, to) = entry.map(|entry| (entry.path(), folder.join(entry.file_name())))?;
        if !to.exists() {
            fs::hard_link(&from, &to).with_context(|| format!("cannot link {}", to.display()))?;
        }
    }
    Ok(())
}

/// Loads results, in which `f16` is widened.
pub fn load(folder: &Path) -> Result<Data> {
    add_missing(Data::new(), folder, npy::load)
}

/// Adds the inputs that `data` lacks, in the types that they were saved in.
pub fn load_beside(data: Data, folder: &Path) -> Result<Data> {
    add_missing(data, folder, npy::load_saved)
}

fn add_missing(mut data: Data, folder: &Path, read: fn(&Path) -> Result<Array>) -> Result<Data> {
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?
    {
        let path = entry?.path();
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if data.has(&name) {
            continue;
        }
        if path.is_symlink() {
            data.insert(&name, fs::read_link(&path)?);
        } else {
            data.insert(&name, read(&path)?);
        }
    }
    Ok(data)
}
