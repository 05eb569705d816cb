//! The manual's commands and links are real.

use std::fs;
use std::path::PathBuf;

use crate::project::Project;

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let paths = ["README.md", "docs/**/*.md"].into_iter().flat_map(|it| glob::glob(it).unwrap());
    paths.map(Result::unwrap).map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

#[test]
fn every_documented_command_is_accepted() {
    let (project, mut count) = (Project::new(), 0);
    for (path, text) in pages() {
        let blocks = text.split("```").skip(1).step_by(2);
        for line in blocks.flat_map(str::lines).filter(|line| !line.starts_with("breakeven =")) {
            let Some(command) = line.strip_prefix("breakeven ") else { continue };
            let arguments = command.split(['#', '>', '|']).next().unwrap();
            let script = format!("exec \"$0\" {arguments} --help");
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_breakeven")]);
            let done = shell.current_dir(project.path("")).output().unwrap();
            assert!(done.status.success(), "{}: {line}: {done:?}", path.display());
            count += 1;
        }
    }
    assert!(count > 20, "{count}");
}

#[test]
fn every_link_leads_to_a_file() {
    for (path, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for link in links.filter(|link| !link.is_empty() && !link.contains("://")) {
            assert!(path.with_file_name(link).exists(), "{}: {link}", path.display());
        }
    }
}
