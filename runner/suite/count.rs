//! Counts as people write them, read exactly: `100K`, `16Ki`, `2^20`, `1e6`, `1.5M`.

const UNITS: [(&str, u128); 9] = [
    ("k", 1_000),
    ("K", 1_000),
    ("M", 1_000_000),
    ("G", 1_000_000_000),
    ("T", 1_000_000_000_000),
    ("Ki", 1 << 10),
    ("Mi", 1 << 20),
    ("Gi", 1 << 30),
    ("Ti", 1 << 40),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BadCount {
    Malformed,
    Negative,
    Fractional,
    TooLarge,
    /// `100.000` is a hundred in some countries, and a hundred thousand in others.
    Ambiguous,
}

pub fn parse(text: &str) -> Result<i64, BadCount> {
    let text = text.trim().replace('_', "");
    if let Some(magnitude) = text.strip_prefix('-') {
        return unsigned(magnitude).and(Err(BadCount::Negative));
    }
    unsigned(text.strip_prefix('+').unwrap_or(&text))
}

fn unsigned(text: &str) -> Result<i64, BadCount> {
    let value = if let Some((base, exponent)) = text.split_once('^') {
        power(digits(base.trim())?, digits(exponent.trim())?)?
    } else {
        let with_unit = |&(suffix, unit)| Some((text.strip_suffix(suffix)?.trim_end(), unit));
        let (number, unit) = UNITS.iter().find_map(with_unit).unwrap_or((text, 1));
        scaled(number, unit)?
    };
    if text.strip_suffix(".000").is_some_and(|whole| whole.len() <= 3 && value > 0) {
        return Err(BadCount::Ambiguous);
    }
    value.try_into().map_err(|_| BadCount::TooLarge)
}

/// A decimal `number` times `unit`, with no floating point on the way.
fn scaled(number: &str, unit: u128) -> Result<u128, BadCount> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let exponent: i32 = exponent.parse().map_err(|_| BadCount::Malformed)?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let fraction = fraction.trim_end_matches('0');
    let value = digits(&format!("{whole}{fraction}"))?;
    let value = value.checked_mul(unit).ok_or(BadCount::TooLarge)?;
    let shift = i64::from(exponent) - fraction.len() as i64;
    match power(10, shift.unsigned_abs().into()) {
        scale if shift >= 0 => value.checked_mul(scale?).ok_or(BadCount::TooLarge),
        Ok(scale) if value.is_multiple_of(scale) => Ok(value / scale),
        _ => Err(BadCount::Fractional),
    }
}

fn digits(text: &str) -> Result<u128, BadCount> {
    if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(BadCount::Malformed);
    }
    text.parse().map_err(|_| BadCount::TooLarge)
}

fn power(base: u128, exponent: u128) -> Result<u128, BadCount> {
    let power = exponent.try_into().ok().and_then(|exponent| base.checked_pow(exponent));
    power.ok_or(BadCount::TooLarge)
}
