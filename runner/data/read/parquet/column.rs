//! What a Parquet column's type means.

use anyhow::{Result, bail, ensure};
use parquet::basic::{ConvertedType as Converted, LogicalType as Logical, TimeUnit, Type};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};

use crate::data::decimal::MOST_PLACES;
use crate::model::InputKind;

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// What the physical type says: a signed number, or text.
    Plain,
    Unsigned,
    Decimal(u32),
    Half,
    Uuid,
}

pub struct Column {
    /// Its number among the file's leaves.
    pub leaf: usize,
    pub descriptor: ColumnDescPtr,
    pub meaning: Meaning,
    /// The type, where its integers cannot be compared with another type's.
    pub unit: Option<&'static str>,
    pub type_name: String,
}

impl Column {
    /// The top-level column `index`, if an input of this kind can take it.
    pub fn new(schema: &SchemaDescriptor, index: usize, kind: InputKind) -> Result<Self> {
        let leaves =
            (0..schema.num_columns()).filter(|&it| schema.get_column_root_idx(it) == index);
        let root = &schema.root_schema().get_fields()[index];
        let is_list = root.get_basic_info().converted_type() == Converted::LIST;
        let leaf = match leaves.collect::<Vec<_>>()[..] {
            [leaf] if root.is_primitive() || is_list => leaf,
            _ => bail!("a struct or map is not supported; save the field as a column of its own"),
        };
        let descriptor = schema.column(leaf);
        match descriptor.max_rep_level() {
            0 => {}
            1 => ensure!(kind == InputKind::Vectors, "a list gives vectors, not {kind}"),
            _ => bail!("a list of lists is not supported; flatten it"),
        }
        let unit = unit(&descriptor);
        let (meaning, type_name) = match unit {
            Some(unit) => (Meaning::Plain, unit.into()),
            None => meaning(&descriptor)?,
        };
        Ok(Self { leaf, descriptor, meaning, unit, type_name })
    }
}

fn unit(column: &ColumnDescPtr) -> Option<&'static str> {
    Some(match (column.physical_type(), column.converted_type(), column.logical_type_ref()) {
        (Type::BOOLEAN, ..) => "boolean",
        (_, Converted::DATE, _) => "date (days)",
        (_, Converted::TIMESTAMP_MILLIS, _) => "timestamp (ms)",
        (_, Converted::TIMESTAMP_MICROS, _) => "timestamp (µs)",
        (Type::INT96, ..) => "timestamp (ns)",
        (.., Some(Logical::Timestamp(it))) if it.unit == TimeUnit::NANOS => "timestamp (ns)",
        (_, Converted::TIME_MILLIS, _) => "time (ms)",
        (_, Converted::TIME_MICROS, _) => "time (µs)",
        (.., Some(Logical::Time(_))) => "time (ns)",
        _ => return None,
    })
}

fn meaning(column: &ColumnDescPtr) -> Result<(Meaning, String)> {
    use Converted::*;
    let converted = column.converted_type();
    let integer = || converted.to_string().replace('_', "").to_lowercase();
    Ok(match (converted, column.logical_type_ref()) {
        (DECIMAL, _) => {
            let (precision, scale) = (column.type_precision(), column.type_scale() as u32);
            let name = format!("decimal({precision}, {scale})");
            ensure!(precision as u32 <= MOST_PLACES, "{name} is not supported; use fewer digits");
            (Meaning::Decimal(scale), name)
        }
        (INT_8 | INT_16 | INT_32 | INT_64, _) => (Meaning::Plain, integer()),
        (UINT_8 | UINT_16 | UINT_32 | UINT_64, _) => (Meaning::Unsigned, integer()),
        (UTF8 | ENUM, _) => (Meaning::Plain, "text".into()),
        (_, Some(Logical::Float16)) => (Meaning::Half, "float16".into()),
        (_, Some(Logical::Uuid)) => (Meaning::Uuid, "uuid".into()),
        (NONE, None | Some(Logical::Unknown)) => {
            (Meaning::Plain, column.physical_type().to_string().to_lowercase())
        }
        (_, logical) => {
            let name = logical.map_or(converted.to_string(), |logical| format!("{logical:?}"));
            bail!("the type {name} is not supported; cast it to a number or to text")
        }
    })
}
