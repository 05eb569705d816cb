//! Imports point down the list of layers, and nothing above `ops` names an op.

const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["report", "formats", "history"],
    &["measure", "baseline", "store"],
    &["worker", "suite", "analysis"],
    &["scorer"],
    &["ops", "declared", "machine", "protocol"],
    &["op"],
    &["kernels"],
    &["gpu", "data"],
    &["model"],
];

fn depth(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// Each source file's path, its top module, and its code without comments or unit tests.
fn sources() -> impl Iterator<Item = (String, String, String)> {
    glob::glob("runner/*/**/*.rs").unwrap().map(Result::unwrap).map(|path| {
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
        let code = lines
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n");
        (path.display().to_string(), path.iter().nth(1).unwrap().to_str().unwrap().to_owned(), code)
    })
}

#[test]
fn imports_point_down() {
    for (path, module, code) in sources() {
        let own = depth(&module).unwrap_or_else(|| panic!("`{module}` is in no layer"));
        for rest in code.split("crate::").skip(1) {
            let names: Vec<&str> = match rest.strip_prefix('{') {
                Some(list) => list.split(';').next().unwrap().split(',').collect(),
                None => vec![rest],
            };
            for name in names {
                let name = name.trim().split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(depth(name).is_none_or(|used| used >= own), "{path} imports `{name}`");
            }
        }
    }
}

#[test]
fn no_layer_above_the_ops_names_one() {
    let catalog = breakeven::ops::builtin().catalog();
    for (path, _, code) in sources().filter(|(_, module, _)| depth(module) < depth("ops")) {
        for op in &catalog {
            assert!(!code.contains(&format!("\"{}\"", op.name)), "{path} names `{}`", op.name);
        }
    }
}
