//! The Python package in `peers/`, which travels in the binary.

use crate::model::Peer;

/// Each file's path and text.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/python_files.rs"));

/// The peers that a suite can name without a command.
pub fn embedded() -> Vec<&'static str> {
    let name = |path: &'static str| path.strip_prefix("breakeven/embedded/")?.strip_suffix(".py");
    FILES.iter().filter_map(|(path, _)| name(path)).filter(|name| !name.starts_with('_')).collect()
}

pub fn command(embedded: &str) -> Vec<String> {
    vec!["python3".into(), "-m".into(), format!("{}{embedded}", Peer::EMBEDDED)]
}
