//! `peers.NAME`: an outside program, or one that comes with breakeven.

use std::path::{self, Path};

use super::fault::{Faults, Parsed};
use super::node::{self, Entry, Node, Value};
use crate::declared::python;
use crate::model::Peer;

pub const EXAMPLE: &str = r#"peers.mine = { command = ["python3", "peer.py"] }"#;

pub fn read(Entry { key, place, node }: &Entry, faults: &mut Faults) -> Option<Peer> {
    let table = faults.keep(node.table(EXAMPLE))?;
    if faults.unknown_keys(table, &["command"], &format!("peer `{key}`")) {
        return None;
    }
    let folder = path::absolute(Path::new(".").join(&place.source.folder));
    let folder = faults.keep(folder.map_err(|error| place.fault(error.to_string())))?;
    let command = match node::get(table, "command") {
        Some(command) => read_command(command, &folder),
        None if python::embedded().contains(&&**key) => Ok(python::command(key)),
        None => {
            let fault = place.fault(format!("peer `{key}` has no `command`"));
            let fault = fault.among(key, "peers that need none", &python::embedded());
            Err(fault.note(format!("for example: {EXAMPLE}")))
        }
    };
    Some(Peer { command: faults.keep(command)?, folder })
}

fn read_command(node: &Node, folder: &Path) -> Parsed<Vec<String>> {
    if !matches!(node.value, Value::List(_)) {
        let fault = node.expected("a list of the program and its arguments");
        return Err(fault.note(format!("for example: {EXAMPLE}")));
    }
    let words = node.items("command")?.iter().map(|word| word.text("text").map(String::from));
    let mut words = words.collect::<Parsed<Vec<_>>>()?;
    if words[0].contains('/') {
        words[0] = folder.join(&words[0]).display().to_string();
    }
    Ok(words)
}
