//! A file's column of numbers, in the type that an op works in.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use crate::data::{Array, Dtype, FileData, decimal};
use crate::model::{Case, Checked, OpInfo, ParamKind};

/// Adds the parameters `type`, whose default is the first of `types`, and `scale`.
pub fn with_params(op: OpInfo, types: &[Dtype]) -> OpInfo {
    let names: Vec<_> = types.iter().map(|dtype| dtype.name()).collect();
    let places = ParamKind::Count { min: 0 };
    op.param("type", ParamKind::choice(&names), names[0], "The values' type").optional(
        "scale",
        places,
        "The decimal places of integer values; a file sets it",
    )
}

/// Sets the case's `type` and `scale` to the file's, or checks that the type it has loses nothing
/// unasked.
pub fn resolve_type(case: &mut Case, file: &FileData, supported: &[Dtype]) -> Result<()> {
    let (held, origin) = (file.array.dtype(), &file.origin);
    ensure!(!case.has("scale"), "the decimal places come from {origin}; remove `scale`");
    if is_float(held) && !supported.contains(&Dtype::F32) {
        bail!(
            "{origin} holds floats, which have no exact sum; round them, or save them as decimals"
        );
    }
    let is_unsigned = || match held {
        Dtype::I32 => file.array.cast::<i32>().iter().all(|&value| value >= 0),
        Dtype::I64 => file.array.cast::<i64>().iter().all(|&value| value >> 32 == 0),
        _ => false,
    };
    if case.has("type") {
        let wanted = dtype(case)?;
        let widens = (held, wanted) == (Dtype::I32, Dtype::I64);
        let fits =
            wanted == held || is_float(wanted) || widens || (wanted == Dtype::U32 && is_unsigned());
        ensure!(
            fits,
            "{origin} holds {} values that do not fit {wanted}; remove `type`",
            file.file_type
        );
    } else if supported.contains(&held) {
        case.params.insert("type".into(), held.name().into());
    } else if supported.contains(&Dtype::U32) && is_unsigned() {
        case.params.insert("type".into(), Dtype::U32.name().into());
    } else if held == Dtype::I64 {
        bail!("{origin} holds values of more than 32 bits, which `{}` does not take", case.op);
    } else {
        bail!(
            "{origin} holds doubles that are not short decimals, and not every GPU can take those; \
             round them, or set type = \"f32\" to have them rounded"
        );
    }
    if (held, dtype(case)?) == (Dtype::F64, Dtype::F32) {
        let too_large =
            file.array.cast::<f64>().iter().find(|&&value| (value as f32).is_infinite());
        ensure!(too_large.is_none(), "{origin} holds {too_large:?}, which is beyond f32");
    }
    if file.scale > 0 && !is_float(dtype(case)?) {
        case.params.insert("scale".into(), (file.scale as usize).into());
    }
    Ok(())
}

pub fn is_float(dtype: Dtype) -> bool {
    matches!(dtype, Dtype::F32 | Dtype::F64)
}

/// How many of each value's digits follow the decimal point.
pub fn scale(case: &Case) -> Result<u32> {
    if !case.has("scale") {
        return Ok(0);
    }
    let (scale, most) = (case.count("scale")?, decimal::MOST_PLACES as usize);
    ensure!(scale <= most, "a decimal has {most} places at most; lower `scale`");
    ensure!(!is_float(dtype(case)?), "`scale` is for integers; remove it, or set `type`");
    Ok(scale as u32)
}

/// A sum as variants hold it.
pub fn narrow_sum(exact: i128, scale: u32) -> Result<i64> {
    let Ok(sum) = exact.try_into() else {
        let sum = decimal::spell(exact, scale);
        bail!("the sum, {sum}, is beyond 64 bits; round the values, or scale them down");
    };
    Ok(sum)
}

/// Adds the answer `sum`; and `exact_sum`, as text, where a JSON number might round it.
pub fn answer_sum(checked: Checked, sum: i128, scale: u32) -> Result<Checked> {
    if let (Ok(whole), 0) = (i64::try_from(sum), scale) {
        return Ok(checked.answer("sum", whole));
    }
    let text = decimal::spell(sum, scale);
    Ok(checked.answer("sum", text.parse::<f64>()?).answer("exact_sum", text))
}

/// The case's `type`.
pub fn dtype(case: &Case) -> Result<Dtype> {
    let name = case.text("type")?;
    Dtype::from_name(name).ok_or_else(|| anyhow::anyhow!("there is no type `{name}`"))
}

/// The column as `wanted`, which [`resolve_type`] has allowed. Nulls are 0.
pub fn convert(file: &FileData, wanted: Dtype) -> Result<Arc<Array>> {
    let (array, len) = (&file.array, file.array.len());
    let real = |row: usize| match array.dtype() {
        Dtype::I32 => decimal::to_f64(array.cast::<i32>()[row].into(), file.scale),
        Dtype::I64 => decimal::to_f64(array.cast::<i64>()[row], file.scale),
        Dtype::F32 => array.cast::<f32>()[row].into(),
        _ => array.cast::<f64>()[row],
    };
    Ok(Arc::new(match (array.dtype(), wanted) {
        (held, _) if held == wanted => return Ok(array.clone()),
        (Dtype::I32, Dtype::I64) => Array::from_fn(len, |row| i64::from(array.cast::<i32>()[row])),
        (Dtype::I32, Dtype::U32) => Array::from_slice(array.cast::<u32>()),
        (Dtype::I64, Dtype::U32) => Array::from_fn(len, |row| array.cast::<i64>()[row] as u32),
        (_, Dtype::F32) => Array::from_fn(len, |row| real(row) as f32),
        (_, Dtype::F64) => Array::from_fn(len, real),
        (held, _) => bail!("{} holds {held}, which cannot be read as {wanted}", file.origin),
    }))
}
