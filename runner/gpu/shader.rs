//! The directives that shaders add to WGSL, each on a line of its own.
//!
//! - `#include common/NAME.wgsl` brings in a shared piece, once.
//! - `#if NAME`, `#else` and `#endif` choose lines. `subgroups` is on where the adapter has them.
//! - `#define NAME` turns a name on for the lines after it, and for all shared pieces.
//! - `#repeat NAME COUNT` and `#done` copy the lines between them, with the constant `NAME` from 0
//!   up to the file's `const COUNT`. A driver that leaves a loop rolled keeps its arrays in memory.

use anyhow::{Context, Result, bail, ensure};

macro_rules! common {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../shaders/", $name)))),+]
    };
}

const COMMON: &[(&str, &str)] = common![
    "common/best.wgsl",
    "common/btree.wgsl",
    "common/carry.wgsl",
    "common/distance.wgsl",
    "common/group_table.wgsl",
    "common/hash.wgsl",
    "common/join_table.wgsl",
    "common/look_back.wgsl",
    "common/lookup.wgsl",
    "common/order.wgsl",
    "common/reduce.wgsl",
    "common/run.wgsl",
    "common/scan.wgsl",
    "common/team.wgsl",
    "common/thread.wgsl",
    "common/tile.wgsl",
    "common/vectors.wgsl",
    "common/wide.wgsl",
];

/// Plain WGSL. Pieces go at the end, so that errors carry the line numbers of `source`.
pub fn expand(source: &str, defines: &[&str]) -> Result<String> {
    let (mut wgsl, mut defines) = (String::new(), defines.to_vec());
    let mut pieces = vec![("", source)];
    let mut next = 0;
    while let Some(&(_, text)) = pieces.get(next) {
        for name in expand_piece(text, &mut defines, &mut wgsl)? {
            let piece = COMMON.iter().find(|piece| piece.0 == name);
            let piece = piece.with_context(|| format!("there is no shared shader `{name}`"))?;
            if !pieces.contains(piece) {
                pieces.push(*piece);
            }
        }
        next += 1;
    }
    Ok(wgsl)
}

/// Appends the lines that `defines` choose, and returns what they include.
fn expand_piece<'a>(
    text: &'a str,
    defines: &mut Vec<&'a str>,
    wgsl: &mut String,
) -> Result<Vec<&'a str>> {
    let mut includes = Vec::new();
    let (mut branches, mut repeat) = (Vec::<bool>::new(), None);
    for line in text.lines() {
        let chosen = branches.iter().all(|&taken| taken);
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["#include", name] => includes.extend(chosen.then_some(name)),
            ["#define", name] => defines.extend(chosen.then_some(name)),
            ["#if", name] => branches.push(defines.contains(&name)),
            ["#else"] => *branches.last_mut().context("`#else` without `#if`")? ^= true,
            ["#endif"] => drop(branches.pop().context("`#endif` without `#if`")?),
            ["#repeat", name, count] => repeat = Some((wgsl.len(), name, constant(text, count)?)),
            ["#done"] => {
                let (start, name, count) = repeat.take().context("`#done` without `#repeat`")?;
                let body = wgsl.split_off(start);
                let copies = (0..count).filter(|_| chosen);
                wgsl.extend(copies.map(|at| format!("{{ const {name} = {at}u;{body}}}")));
            }
            [word, ..] if word.starts_with('#') => bail!("cannot read the directive `{line}`"),
            _ if chosen => wgsl.push_str(line),
            _ => {}
        }
        wgsl.push('\n');
    }
    ensure!(branches.is_empty(), "`#if` without `#endif`");
    Ok(includes)
}

fn constant(text: &str, name: &str) -> Result<usize> {
    let value = text.split_once(&format!("const {name} = ")).and_then(|it| it.1.split_once("u;"));
    value.and_then(|it| it.0.parse().ok()).with_context(|| format!("`{name}` is no plain constant"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branches_nest_and_keep_line_numbers() {
        let source = "#if a\n#if b\nab\n#else\na\n#endif\n#else\nneither\n#endif\nend";
        assert_eq!(expand(source, &["a"]).unwrap(), "\n\n\n\na\n\n\n\n\nend\n");
        assert!(expand("#if a", &[]).is_err());
    }

    #[test]
    fn repeated_lines_each_get_their_number() {
        let wgsl = expand("const N = 2u;\n#repeat at N\nf(at);\n#done", &[]).unwrap();
        assert!(
            wgsl.ends_with("{ const at = 0u;\nf(at);\n}{ const at = 1u;\nf(at);\n}\n"),
            "{wgsl}"
        );
    }

    #[test]
    fn a_piece_is_included_once() {
        let wgsl = expand("#include common/thread.wgsl\n#include common/scan.wgsl", &[]).unwrap();
        assert_eq!(wgsl.matches("struct Thread").count(), 1);
    }
}
