//! The two directives that shaders add to WGSL, each on a line of its own.
//!
//! - `#include common/NAME.wgsl` brings in a shared piece, once.
//! - `#if NAME`, `#else` and `#endif` choose lines. `subgroups` is on where the adapter has them.

use anyhow::{Context, Result, bail, ensure};

macro_rules! common {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../shaders/", $name)))),+]
    };
}

const COMMON: &[(&str, &str)] = common![
    "common/best.wgsl",
    "common/distance.wgsl",
    "common/hash.wgsl",
    "common/join_table.wgsl",
    "common/reduce.wgsl",
    "common/scan.wgsl",
    "common/team.wgsl",
    "common/thread.wgsl",
    "common/tile.wgsl",
    "common/vectors.wgsl",
    "common/wide.wgsl",
];

/// Plain WGSL. Pieces go at the end, so that errors carry the line numbers of `source`.
pub fn expand(source: &str, defines: &[&str]) -> Result<String> {
    let mut wgsl = String::new();
    let mut pieces = vec![("", source)];
    let mut next = 0;
    while let Some(&(_, text)) = pieces.get(next) {
        for name in expand_piece(text, defines, &mut wgsl)? {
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
fn expand_piece<'a>(text: &'a str, defines: &[&str], wgsl: &mut String) -> Result<Vec<&'a str>> {
    let mut includes = Vec::new();
    let mut branches: Vec<bool> = Vec::new();
    for line in text.lines() {
        let chosen = branches.iter().all(|&taken| taken);
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["#include", name] => includes.extend(chosen.then_some(name)),
            ["#if", name] => branches.push(defines.contains(&name)),
            ["#else"] => *branches.last_mut().context("`#else` without `#if`")? ^= true,
            ["#endif"] => drop(branches.pop().context("`#endif` without `#if`")?),
            [word, ..] if word.starts_with('#') => bail!("cannot read the directive `{line}`"),
            _ if chosen => wgsl.push_str(line),
            _ => {}
        }
        wgsl.push('\n');
    }
    ensure!(branches.is_empty(), "`#if` without `#endif`");
    Ok(includes)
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
    fn a_piece_is_included_once() {
        let wgsl = expand("#include common/thread.wgsl\n#include common/scan.wgsl", &[]).unwrap();
        assert_eq!(wgsl.matches("struct Thread").count(), 1);
    }
}
