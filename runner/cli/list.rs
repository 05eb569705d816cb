//! `breakeven list`.

use anyhow::anyhow;

use super::exit::{Exit, Outcome, bad_input};
use super::table::table;
use crate::declared;
use crate::model::{Catalog, OpInfo, ParamKind};

#[derive(clap::Args)]
pub struct Args {
    /// The op whose parameters, inputs and variants to show
    op: Option<String>,
}

pub fn run(args: &Args, catalog: &Catalog) -> Outcome {
    let catalog = declared::with_custom(catalog);
    let Some(name) = &args.op else {
        let ops = table("", catalog.iter().map(|op| [op.name.clone(), op.about.clone()]));
        super::print(&format!(
            "{ops}\n`breakeven list OP` shows its parameters, inputs and variants."
        ));
        return Ok(Exit::Done);
    };
    let op = catalog.iter().find(|op| op.name == *name).ok_or_else(|| {
        let names: Vec<_> = catalog.iter().map(|op| op.name.as_str()).collect();
        bad_input(anyhow!("there is no op `{name}`; choose from: {}", names.join(", ")))
    })?;
    super::print(&describe(op));
    Ok(Exit::Done)
}

fn describe(op: &OpInfo) -> String {
    let params = op.params.iter().map(|param| {
        let default = param.default.as_ref().map(|default| format!("default {default}"));
        [param.name.clone(), kind(&param.kind), default.unwrap_or_default(), param.about.clone()]
    });
    let inputs = op.inputs.iter().map(|input| {
        let lifetime = if input.per_call { "per call" } else { "stored" };
        [input.name.clone(), input.kind.to_string(), lifetime.into(), input.about.clone()]
    });
    let variants = op.variants.iter().map(|variant| {
        let note = if variant.by_request { ". It runs only if `variants` names it" } else { "" };
        [variant.name.clone(), variant.side.to_string(), variant.about.clone() + note]
    });
    let bindings = op.bindings.iter().map(|it| [&it.name, &it.wgsl, &it.about].map(String::clone));
    let uniform = [
        "params",
        "var<uniform>, a struct",
        "Optional. Fields are filled from the parameters, by name",
    ];
    let uniform = (!op.bindings.is_empty()).then(|| uniform.map(String::from));
    let sections = [
        ("Parameters", table("  ", params)),
        ("Inputs", table("  ", inputs)),
        ("Variants", table("  ", variants)),
        ("A kernel of your own binds, by name", table("  ", bindings.chain(uniform))),
    ];
    let sections = sections.iter().filter(|(_, rows)| !rows.is_empty());
    let sections: String = sections.map(|(heading, rows)| format!("\n{heading}\n{rows}")).collect();
    format!("{}: {}\n{sections}", op.name, op.about)
}

fn kind(kind: &ParamKind) -> String {
    match kind {
        ParamKind::Count { .. } => "count".into(),
        ParamKind::Fraction => "0 to 1".into(),
        ParamKind::Number { .. } => "number".into(),
        ParamKind::Choice(names) => names.join(", "),
        ParamKind::Flag => "true, false".into(),
        ParamKind::Text => "text".into(),
    }
}
