//! A query's columns: from files, or like those of TPC-H's `lineitem`.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use rand::RngExt;

use super::program::Program;
use crate::data::{Array, Data, Dtype, Files, generate};
use crate::model::Case;
use crate::ops::numbers::is_float;

/// Prices are in cents, discounts and taxes in percent, and dates in days.
const GENERATED: [(&str, RangeInclusive<i32>); 6] = [
    ("discount", 0..=10),
    ("price", 90_000..=10_500_000),
    ("quantity", 1..=50),
    ("shipdate", 0..=2525),
    ("supplier", 1..=100_000),
    ("tax", 0..=8),
];

/// Ends the name of the input that has 1 where a column has a value, and 0 for its nulls. No
/// column's own name has a hyphen.
pub const SET: &str = "-set";

#[derive(Clone, Copy)]
pub struct Field {
    pub dtype: Dtype,
    pub scale: u32,
    pub has_nulls: bool,
}

/// By name, in lower case.
pub struct Schema(pub BTreeMap<String, Field>);

impl Schema {
    /// With no files, that of the generated columns.
    pub fn of_files(files: &Files) -> Result<Self> {
        let plain = Field { dtype: Dtype::I32, scale: 0, has_nulls: false };
        if files.is_empty() {
            return Ok(Self(GENERATED.map(|(name, _)| (name.into(), plain)).into()));
        }
        let mut fields = BTreeMap::new();
        for (name, file) in files {
            let is_plain = !name.is_empty()
                && name.len() <= 64
                && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
            ensure!(
                is_plain,
                "name the input `{name}` with up to 64 letters, digits and `_`; its `column` can be anything"
            );
            let (dtype, origin) = (file.array.dtype(), &file.origin);
            ensure!(
                !is_float(dtype),
                "{origin} holds floats, which have no exact sum; round them, or save them as decimals"
            );
            let field = Field { dtype, scale: file.scale, has_nulls: !file.nulls.is_empty() };
            let earlier = fields.insert(name.to_lowercase(), field);
            ensure!(
                earlier.is_none(),
                "SQL cannot tell two inputs called `{name}` apart by their case"
            );
        }
        Ok(Self(fields))
    }

    /// The same, from a case's `scales` and the types of its inputs.
    pub fn of_inputs(case: &Case, inputs: &[(&str, Dtype)]) -> Self {
        let scales = case.text("scales").unwrap_or_default();
        let field = |&(name, dtype): &(&str, Dtype)| {
            let scale = scales
                .split(' ')
                .find_map(|it| it.strip_prefix(name)?.strip_prefix(':')?.parse().ok());
            let has_nulls = inputs.iter().any(|other| other.0.strip_suffix(SET) == Some(name));
            (name.into(), Field { dtype, scale: scale.unwrap_or(0), has_nulls })
        };
        Self(inputs.iter().filter(|input| !input.0.ends_with(SET)).map(field).collect())
    }

    /// `price:2 tax:3`, if there are any decimals.
    pub fn scales(&self) -> Option<String> {
        let decimals = self.0.iter().filter(|(_, field)| field.scale > 0);
        decimals.map(|(name, field)| format!("{name}:{}", field.scale)).reduce(|a, b| a + " " + &b)
    }
}

/// The columns that the program reads.
pub fn inputs(case: &Case, program: &Program, files: &Files) -> Result<Data> {
    let (size, mut inputs) = (case.count("size")?, Data::new());
    let is_read = |name: &str| program.columns.iter().any(|column| column.name == name);
    for (name, range) in GENERATED.iter().filter(|(name, _)| files.is_empty() && is_read(name)) {
        let seed = generate::stream(case.seed, name);
        inputs.insert(name, generate::random(size, seed, |rng| rng.random_range(range.clone())));
    }
    for (name, file) in
        files.iter().map(|(name, file)| (name.to_lowercase(), file)).filter(|it| is_read(&it.0))
    {
        inputs.insert(&name, file.array.clone());
        if !file.nulls.is_empty() {
            let is_set =
                Array::from_fn(size, |row| i32::from(file.nulls.binary_search(&row).is_err()));
            inputs.insert(&(name + SET), is_set);
        }
    }
    Ok(inputs)
}
