//! From TOML to benches.
//!
//! The catalog says which ops, parameters, inputs and variants exist. Reading goes on after a
//! fault, so that one attempt reports them all.

pub mod accepted;
mod axis;
mod count;
mod custom;
mod declarations;
mod document;
mod draft;
mod earlier;
mod fault;
mod formula;
mod inputs;
mod kernel;
mod keys;
mod node;
mod param;
mod peer;
mod project;
mod schema;
mod select;
mod set;
mod settings;
mod source;

use std::path::Path;

use anyhow::Result;

use crate::declared;
use crate::model::{Bench, Catalog};
use document::Loader;
pub use earlier::{lend_programs, load_declarations, loosenings};
use fault::Faults;
pub use project::{Recipe, is_project, read_recipe};
pub use schema::schema;
pub use select::{Only, Shard};

/// What the command line changes about the suites.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `KEY=VALUE`, replacing that key in every bench that takes it.
    pub set: Vec<String>,
    /// Globs on a bench's name or its op. None means every bench.
    pub only: Vec<String>,
    /// `2/4`: the second of four parts.
    pub shard: Option<String>,
    /// Whether each bench's `software` table applies.
    pub software_adapter: bool,
}

/// The benches of the named suites, in order. Only a shard can come out empty.
///
/// A name is a path or an embedded suite. With no names, `breakeven.toml` in the current folder
/// lists them, or else the suite is `core`.
///
/// # Errors
/// One error holds every fault, laid out to be printed after `error: `.
pub fn load(names: &[String], catalog: &Catalog, options: &Options) -> Result<Vec<Bench>> {
    let only = Only::parse(&options.only)?;
    let shard = options.shard.as_deref().map(Shard::parse).transpose()?;
    let mut faults = Faults::default();
    let set: Vec<_> =
        options.set.iter().filter_map(|set| faults.keep(set::parse(set, Path::new("")))).collect();
    let sources = source::find_all(Path::new(""), names, &mut faults);

    let catalog = declared::with_custom(catalog);
    let mut loader = Loader::new(&catalog, &set, &only, options.software_adapter, faults);
    sources.iter().for_each(|source| loader.read_suite(source));
    let benches = loader.finish()?;
    Ok(match shard {
        Some(shard) => shard.take(benches),
        None => benches,
    })
}
