//! Every shader, in every setting of its `#if` names, translates to Metal's language.

use std::collections::BTreeSet;

use breakeven::gpu::shader::expand;
use naga::back::msl;
use naga::valid::{ValidationFlags, Validator};

#[test]
fn every_shader_translates_for_metal() {
    let mut entry_points = 0;
    for path in glob::glob("shaders/*/*.wgsl").unwrap().map(Result::unwrap) {
        let source = std::fs::read_to_string(&path).unwrap();
        // Pieces are translated with the shaders that include them, and a query's frame by the
        // test of its generator.
        if !source.contains("@compute") || path.starts_with("shaders/query") {
            continue;
        }
        let pieces = source.lines().filter_map(|line| line.strip_prefix("#include "));
        let read = |name| std::fs::read_to_string(format!("shaders/{name}")).unwrap();
        let text = source.clone() + &pieces.map(read).collect::<String>();
        let mut names: BTreeSet<_> =
            text.lines().filter_map(|line| line.trim().strip_prefix("#if ")).collect();
        names.insert("subgroups");
        for setting in 0..1u32 << names.len() {
            let chosen = names.iter().enumerate().filter(|(bit, _)| setting >> bit & 1 == 1);
            let defines: Vec<&str> = chosen.map(|(_, name)| *name).collect();
            entry_points += translate(&expand(&source, &defines).unwrap())
                .unwrap_or_else(|error| panic!("{} with {defines:?}: {error}", path.display()));
        }
    }
    assert!(entry_points > 0);
}

/// Returns how many entry points there were.
fn translate(wgsl: &str) -> Result<usize, String> {
    let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string(wgsl))?;
    let info = Validator::new(ValidationFlags::all(), msl::supported_capabilities())
        .validate(&module)
        .map_err(|error| error.emit_to_string(wgsl))?;
    let (module, info) = naga::back::pipeline_constants::process_overrides(
        &module,
        &info,
        None,
        &Default::default(),
    )
    .map_err(|error| error.to_string())?;
    let options = msl::Options { lang_version: (3, 0), ..Default::default() };
    let (_, translation) = msl::write_string(&module, &info, &options, &Default::default())
        .map_err(|error| error.to_string())?;
    let names: Result<Vec<_>, _> = translation.entry_point_names.into_iter().collect();
    Ok(names.map_err(|error| error.to_string())?.len())
}
