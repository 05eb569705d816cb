//! Where suites come from: files, the binary itself, and the list in `breakeven.toml`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::fault::{Fault, Faults, Parsed};
use super::node::Node;
use super::project;

const MAX_FILE_BYTES: usize = 1 << 20;

/// The first is the default.
const EMBEDDED: [(&str, &str); 8] = [
    ("core", include_str!("../../suites/core.toml")),
    ("large", include_str!("../../suites/large.toml")),
    ("operators", include_str!("../../suites/operators.toml")),
    ("peers", include_str!("../../suites/peers.toml")),
    ("smoke", include_str!("../../suites/smoke.toml")),
    ("vectors", include_str!("../../suites/vectors.toml")),
    ("wide", include_str!("../../suites/wide.toml")),
    ("workloads", include_str!("../../suites/workloads.toml")),
];

/// Text that faults can point into.
pub struct Source {
    pub name: String,
    pub text: String,
    /// What its relative paths start from. Empty for the current folder.
    pub folder: PathBuf,
    line_ends: Vec<usize>,
}

impl Source {
    pub fn new(name: &str, text: &str, folder: &Path) -> Rc<Self> {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Rc::new(Self { name: name.into(), text: text.into(), folder: folder.into(), line_ends })
    }

    /// The line, counted from 1, that holds a byte.
    pub fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }
}

/// `folder` is the project's, or empty for the current one.
pub fn find_all(folder: &Path, names: &[String], faults: &mut Faults) -> Vec<Rc<Source>> {
    let find = |name: &str| find(folder, name);
    if !names.is_empty() {
        return names.iter().filter_map(|name| faults.keep(find(name))).collect();
    }
    let Some(list) = project::read(folder, faults).suites else {
        return vec![embed(EMBEDDED[0])];
    };
    let listed = |item: &Node| {
        find(item.text("a suite's path or name")?).map_err(|fault| fault.at(&item.place))
    };
    let items = faults.keep(list.items("suites")).unwrap_or_default();
    items.iter().filter_map(|item| faults.keep(listed(item))).collect()
}

pub fn find(folder: &Path, name: &str) -> Parsed<Rc<Source>> {
    let path = &folder.join(name);
    // Not `is_file`, which would turn a pipe away.
    if path.exists() && !path.is_dir() {
        return read(path);
    }
    if let Some(&suite) = EMBEDDED.iter().find(|suite| suite.0 == name) {
        return Ok(embed(suite));
    }
    let title = if path.is_dir() {
        format!("`{name}` is a folder; name the suite files in it")
    } else {
        format!("there is no suite file `{name}`")
    };
    Err(Fault::new(title).among(name, "built-in suites", &EMBEDDED.map(|suite| suite.0)))
}

fn embed((name, text): (&str, &str)) -> Rc<Source> {
    Source::new(name, text, Path::new(""))
}

pub fn read(path: &Path) -> Parsed<Rc<Source>> {
    let name = &path.display().to_string();
    let unreadable = |error| Fault::new(format!("cannot read {name}: {error}"));
    let bytes = decode(path).map_err(unreadable)?;
    if bytes.len() > MAX_FILE_BYTES {
        let title = format!("{name} is larger than {} MiB, a suite's limit", MAX_FILE_BYTES >> 20);
        return Err(Fault::new(title).note("a data file goes in a suite's `inputs`"));
    }
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        Fault::new(format!("{name}:{line} is not UTF-8 text")).note("save the file as UTF-8")
    })?;
    Ok(Source::new(name, text, path.parent().unwrap_or(path)))
}

fn decode(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let decoder = DecodeReaderBytesBuilder::new().build(File::open(path)?);
    decoder.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
