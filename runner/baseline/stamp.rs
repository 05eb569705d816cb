//! The digest that names a build, in the cache and in the worker's `Hello`.

use std::env;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::layout::Layout;

use crate::model::hex_digest;

const FLAG_VARIABLES: [&str; 7] = [
    "RUSTFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_INCREMENTAL",
    "CC",
    "CFLAGS",
    "CXX",
    "CXXFLAGS",
];
const FLAG_PREFIXES: [&str; 3] = ["CARGO_BUILD_", "CARGO_PROFILE_", "CARGO_TARGET_"];

/// Covers the files, with their recipe, and what shapes a build from outside them.
pub fn stamp(tree: &str, layout: Layout, project: &Path) -> String {
    let mut parts = vec![tree.into(), format!("{:?}", layout.wrappers()).into(), compiler(project)];
    parts.extend(flag_variables());
    parts.extend(cargo_settings(project));
    digest(&parts.join(&0))
}

/// A ready program's name, and enough of a digest to tell it from another of that name.
pub fn describe_program(program: &Path) -> Result<String> {
    let bytes = fs::read(program).with_context(|| format!("cannot read {}", program.display()))?;
    Ok(format!("{} ({:.10})", program.file_name().unwrap_or_default().display(), digest(&bytes)))
}

fn digest(bytes: &[u8]) -> String {
    hex_digest(bytes, 32)
}

/// Empty where the project needs no Rust and has none.
fn compiler(project: &Path) -> Vec<u8> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let version = Command::new(rustc).arg("-vV").current_dir(project).output();
    version.map(|version| version.stdout).unwrap_or_default()
}

fn flag_variables() -> Vec<Vec<u8>> {
    let is_flag = |name: &str| {
        let is_setting = FLAG_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        FLAG_VARIABLES.contains(&name) || is_setting && !name.ends_with("_DIR")
    };
    let mut flags: Vec<_> = env::vars_os()
        .filter(|(name, _)| name.to_str().is_some_and(is_flag))
        .map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'='))
        .collect();
    flags.sort();
    flags
}

/// Cargo reads its settings from every folder above a build, and from its home.
fn cargo_settings(project: &Path) -> impl Iterator<Item = Vec<u8>> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let folders = project.ancestors().map(|folder| folder.join(".cargo")).chain(home);
    let files = folders.flat_map(|folder| [folder.join("config.toml"), folder.join("config")]);
    files.filter_map(|file| fs::read(file).ok())
}
