//! A file's column of numbers, in the type that an op works in.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use crate::data::{Array, Dtype, FileData};
use crate::model::Case;

/// Sets the case's `type` to the file's, or checks that the one it has loses nothing unasked.
pub fn resolve_type(case: &mut Case, file: &FileData, supported: &[Dtype]) -> Result<()> {
    let (held, origin) = (file.array.dtype(), &file.origin);
    if case.has("type") {
        let wanted = dtype(case)?;
        let fits =
            wanted == held || wanted == Dtype::F32 || (held, wanted) == (Dtype::I32, Dtype::I64);
        ensure!(
            fits,
            "{origin} holds {} values that do not fit {wanted}; remove `type`",
            file.file_type
        );
    } else if supported.contains(&held) {
        case.params.insert("type".into(), held.name().into());
    } else {
        let kind =
            if held == Dtype::I64 { "64-bit integers" } else { "decimals and 64-bit floats" };
        bail!("{origin}: {kind} are not supported yet; set type = \"f32\" to round them");
    }
    if (held, dtype(case)?) == (Dtype::F64, Dtype::F32) {
        let too_large =
            file.array.cast::<f64>().iter().find(|&&value| (value as f32).is_infinite());
        ensure!(too_large.is_none(), "{origin} holds {too_large:?}, which is beyond f32");
    }
    Ok(())
}

/// The case's `type`.
pub fn dtype(case: &Case) -> Result<Dtype> {
    let name = case.text("type")?;
    Dtype::from_name(name).ok_or_else(|| anyhow::anyhow!("there is no type `{name}`"))
}

/// The column as `wanted`, which [`resolve_type`] has allowed. Nulls are 0.
pub fn convert(file: &FileData, wanted: Dtype) -> Result<Arc<Array>> {
    let (array, len) = (&file.array, file.array.len());
    Ok(Arc::new(match (array.dtype(), wanted) {
        (held, _) if held == wanted => return Ok(array.clone()),
        (Dtype::I32, Dtype::I64) => Array::from_fn(len, |row| i64::from(array.cast::<i32>()[row])),
        (Dtype::I32, Dtype::F32) => Array::from_fn(len, |row| array.cast::<i32>()[row] as f32),
        (Dtype::I64, Dtype::F32) => Array::from_fn(len, |row| array.cast::<i64>()[row] as f32),
        (Dtype::F64, Dtype::F32) => Array::from_fn(len, |row| array.cast::<f64>()[row] as f32),
        (held, _) => bail!("{} holds {held}, which cannot be read as {wanted}", file.origin),
    }))
}
