//! `breakeven schema`.

use super::exit::{Exit, Outcome};
use crate::model::Catalog;
use crate::suite;

pub fn run(catalog: &Catalog) -> Outcome {
    super::print(&suite::schema(catalog));
    Ok(Exit::Done)
}
