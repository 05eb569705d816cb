//! The JSON Schema of suites, for editors.
//!
//! `suites/schema.json` is written by hand, except for `definitions.ops`, which comes from a catalog.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{custom, keys};
use crate::declared;
use crate::model::{Catalog, CustomOp, OpInfo, ParamKind};

pub fn schema(catalog: &Catalog) -> String {
    let mut schema: Value = serde_json::from_str(include_str!("../../suites/schema.json"))
        .expect("a test reads the schema");
    schema["definitions"]["ops"] = ops(&declared::with_custom(catalog));
    format!("{schema:#}\n")
}

/// `op`, every op's parameters, and which keys go with which op.
fn ops(catalog: &Catalog) -> Value {
    let mut params = BTreeMap::<&str, (Vec<String>, Vec<Value>)>::new();
    for op in catalog {
        for param in &op.params {
            let (abouts, kinds) = params.entry(&param.name).or_default();
            abouts.push(format!("{}: {}", op.name, param.about));
            kinds.extend(Some(values(&param.kind)).filter(|kind| !kinds.contains(kind)));
        }
    }
    let mut properties: BTreeMap<_, _> = (params.into_iter())
        .map(|(name, (about, kinds))| {
            (name, json!({ "description": about.join("\n"), "anyOf": kinds }))
        })
        .collect();
    let names: Vec<_> = catalog.iter().map(|op| &op.name).collect();
    properties.insert("op", json!({ "description": "The operator", "enum": names }));

    let all =
        [keys::BENCH_KEYS, &custom::KEYS, &Vec::from_iter(properties.keys().copied())].concat();
    let narrowed = catalog.iter().map(|op| {
        let foreign = all.iter().filter(|key| !takes(op, key)).map(|key| key.to_owned());
        json!({
            "if": { "required": ["op"], "properties": { "op": { "const": op.name } } },
            "then": { "propertyNames": { "not": any_of(foreign) } },
        })
    });
    let narrowed: Vec<_> = narrowed.collect();
    json!({ "properties": properties, "propertyNames": any_of(all.iter().copied()), "allOf": narrowed })
}

fn takes(op: &OpInfo, key: &str) -> bool {
    keys::BENCH_KEYS.contains(&key)
        || op.params.iter().any(|param| param.name == key)
        || (op.name == CustomOp::NAME && custom::KEYS.contains(&key))
}

fn any_of<'a>(names: impl Iterator<Item = &'a str>) -> Value {
    json!({ "pattern": format!("^({})$", Vec::from_iter(names).join("|")) })
}

fn values(kind: &ParamKind) -> Value {
    let one = match kind {
        ParamKind::Choice(names) => json!({ "enum": names }),
        ParamKind::Flag => json!({ "type": "boolean" }),
        ParamKind::Text => json!({ "type": "string" }),
        _ => return json!({ "$ref": "#/definitions/axis" }),
    };
    json!({ "anyOf": [one, { "type": "array", "items": one }] })
}
