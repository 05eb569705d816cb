//! Exact decimals: an integer, of which the last `scale` digits follow the point.

/// The most places, as in SQL. An `i128` holds ten to this power.
pub const MOST_PLACES: u32 = 38;

/// Without trailing zeros, so that equal numbers are spelled alike at any scale.
pub fn spell(digits: i128, scale: u32) -> String {
    let (sign, scale) = (if digits < 0 { "-" } else { "" }, scale as usize);
    let padded = format!("{:01$}", digits.unsigned_abs(), scale + 1);
    let (whole, fraction) = padded.split_at(padded.len() - scale);
    match fraction.trim_end_matches('0') {
        "" => format!("{sign}{whole}"),
        fraction => format!("{sign}{whole}.{fraction}"),
    }
}

/// The nearest `f64`.
pub fn to_f64(digits: i64, scale: u32) -> f64 {
    // One division rounds once, if both its numbers are exact.
    if scale == 0 || (digits.unsigned_abs() <= 1 << 53 && scale <= 22) {
        return digits as f64 / 10u128.pow(scale) as f64;
    }
    spell(digits.into(), scale).parse().expect("a decimal is a number")
}

/// The digits at `scale` of the nearest decimals at or below `value`, and at or above it. `value`
/// stands for its shortest spelling, so 0.1 is a tenth. They saturate.
pub fn floor_and_ceiling(value: f64, scale: u32) -> [i128; 2] {
    if scale == 0 {
        return [value.floor() as i128, value.ceil() as i128];
    }
    let (text, scale) = (value.abs().to_string(), scale as usize);
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let (kept, rest) = fraction.split_at(scale.min(fraction.len()));
    let floor = format!("{whole}{kept:0<scale$}").parse().unwrap_or(i128::MAX);
    let ceiling = floor.saturating_add((!rest.is_empty()).into());
    if value < 0.0 { [-ceiling, -floor] } else { [floor, ceiling] }
}

/// Gives every value `places` more, or changes nothing if one would not fit. Says which.
pub fn add_places(values: &mut [i64], places: u32) -> bool {
    let Some(factor) = 10i64.checked_pow(places) else {
        return values.iter().all(|&value| value == 0);
    };
    let fits = values.iter().all(|value| value.checked_mul(factor).is_some());
    if fits {
        values.iter_mut().for_each(|value| *value *= factor);
    }
    fits
}

/// Doubles as the short decimals that they are nearest to, and the scale; if all are such.
/// Nothing is lost: [`to_f64`] gives each one back.
pub fn from_doubles(values: &[f64]) -> Option<(Vec<i64>, u32)> {
    let mut all = Vec::with_capacity(values.len());
    for scale in 0..=18 {
        // Decimals of up to 15 digits all have different doubles.
        let limit = if scale == 0 { 2f64.powi(53) } else { 1e15 };
        let factor = 10u64.pow(scale) as f64;
        all.clear();
        all.extend(values.iter().map_while(|&value| {
            let digits = (value * factor).round();
            (digits.abs() < limit && digits / factor == value).then_some(digits as i64)
        }));
        if all.len() == values.len() {
            return Some((all, scale));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_is_the_decimal_that_it_spells() {
        assert_eq!(floor_and_ceiling(0.29, 2), [29, 29]);
        assert_eq!(floor_and_ceiling(-1.005, 2), [-101, -100]);
        assert_eq!(floor_and_ceiling(7.0, 3), [7000, 7000]);
        assert_eq!(floor_and_ceiling(1e300, 2), [i128::MAX; 2]);
    }

    #[test]
    fn only_short_decimals_replace_doubles() {
        assert_eq!(from_doubles(&[3.0, -0.29, 0.1]), Some((vec![300, -29, 10], 2)));
        assert_eq!(from_doubles(&[0.1 + 0.2]), None);
        assert_eq!([spell(-5, 2), spell(1200, 2)], ["-0.05", "12"]);
    }
}
