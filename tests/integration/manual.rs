//! The manual's commands and links are real.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::comparing::rig::{Rig, takes};
use crate::project::Project;

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let paths = ["README.md", "docs/**/*.md"].into_iter().flat_map(|it| glob::glob(it).unwrap());
    paths.map(Result::unwrap).map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

/// What follows the program's name.
fn commands(page: &str) -> impl Iterator<Item = &str> {
    let lines = page.split("```").skip(1).step_by(2).flat_map(str::lines);
    lines.filter_map(|line| line.strip_prefix("breakeven ")).filter(|rest| !rest.starts_with('='))
}

#[test]
fn every_documented_command_is_accepted() {
    let (project, mut count) = (Project::new(), 0);
    for (path, text) in pages() {
        for command in commands(&text) {
            let arguments = command.split(['#', '>', '|']).next().unwrap();
            let script = format!("exec \"$0\" {arguments} --help");
            let mut shell = Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_breakeven")]);
            let done = shell.current_dir(project.path("")).output().unwrap();
            assert!(done.status.success(), "{}: {command}: {done:?}", path.display());
            count += 1;
        }
    }
    assert!(count > 20, "{count}");
}

/// In the manual's order, in a repository that has what they name. Those that need a slow-down, a
/// GPU or the user's home have tests of their own.
#[test]
fn the_documented_commands_run() {
    const SUITE: &str = "[defaults]\nsize = 2000\nthreads = 1
        [[bench]]\nop = 'sum'\nvariants = 'simd'\n[[bench]]\nop = 'hash_join'\nvariants = 'radix'";
    let (repository, program) = (Rig::new(), Path::new(env!("CARGO_BIN_EXE_breakeven")));
    repository.write(
        "mine.toml",
        "[[bench]]\nop = 'sum'\ninputs.values = { file = 'a.csv', column = 'b' }",
    );
    repository.write("today.csv", "a,b\n1,2\n");
    repository.write("suite.toml", SUITE);
    for name in ["old", "new"] {
        repository.program(name, &takes(100));
    }
    for tag in ["v1.0", "v1.2", "v1.3"] {
        repository.commit(&format!("{} # {tag}", takes(100)));
        repository.git(&["tag", tag]);
    }
    // What the commands write is no change to the code.
    repository.write(".git/info/exclude", "*");
    for page in ["suites", "comparing", "export", "history"] {
        let text = fs::read_to_string(format!("docs/{page}.md")).unwrap();
        for command in
            commands(&text).filter(|it| !it.starts_with("accept") && !it.starts_with("bisect"))
        {
            let measures = ["run", "compare", "backfill"].iter().any(|it| command.starts_with(it));
            let command = command.replacen(' ', if measures { " --adapter none " } else { " " }, 1);
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("exec \"$0\" {command}")]).arg(program);
            shell.env("BREAKEVEN_LOCK", &repository.root);
            let done = shell.current_dir(&repository.root).output().unwrap();
            assert!(done.status.success(), "{page}: {command}: {done:?}");
        }
    }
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
