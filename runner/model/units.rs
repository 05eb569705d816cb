//! Figures as people read them.

/// A whole number in its shortest exact spelling: `16Ki`, `100K`, `5366`.
pub fn exact_count(value: i64) -> String {
    const SUFFIXES: [(i64, &str); 6] = [
        (1_000_000_000, "G"),
        (1 << 30, "Gi"),
        (1_000_000, "M"),
        (1 << 20, "Mi"),
        (1_000, "K"),
        (1 << 10, "Ki"),
    ];
    match SUFFIXES.iter().find(|(unit, _)| value > 0 && value % unit == 0) {
        Some((unit, suffix)) => format!("{}{suffix}", value / unit),
        None => value.to_string(),
    }
}

/// A position on an axis: exact where that is short (`16Ki`), else rounded (`3.14M`).
pub fn count(value: f64) -> String {
    let exact = exact_count(value as i64);
    if value.fract() == 0.0 && exact.len() <= 5 {
        return exact;
    }
    scaled(value, 1e3, &["", "K", "M", "G", "T"])
}

/// An estimated position, to the two digits that it can claim: `1.3M`.
pub fn estimate(value: f64) -> String {
    let rounded = format!("{value:.1e}").parse().unwrap_or(value);
    scaled(rounded, 1e3, &["", "K", "M", "G", "T"])
}

pub fn nanoseconds(value: f64) -> String {
    scaled(value, 1e3, &[" ns", " µs", " ms", " s"])
}

pub fn bytes(value: u64) -> String {
    scaled(value as f64, 1024.0, &[" B", " KiB", " MiB", " GiB", " TiB"])
}

pub fn bytes_per_second(value: f64) -> String {
    scaled(value, 1e3, &[" B/s", " kB/s", " MB/s", " GB/s", " TB/s"])
}

pub fn flops(value: f64) -> String {
    scaled(value, 1e3, &[" FLOP/s", " kFLOP/s", " MFLOP/s", " GFLOP/s", " TFLOP/s"])
}

/// `8.1×`.
pub fn ratio(value: f64) -> String {
    format!("{}×", significant(value))
}

/// Three significant digits, without trailing zeros.
pub fn significant(value: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.to_string();
    }
    let decimals = (2 - value.abs().log10().floor() as i32).max(0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    // 999.7 would round to 1000, which belongs to the next unit.
    while value.abs() >= step - 0.5 && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    format!("{}{}", significant(value), units[unit])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_exact_where_that_is_short() {
        assert_eq!(exact_count(1 << 14), "16Ki");
        assert_eq!(exact_count(2_000_000), "2M");
        assert_eq!(exact_count(0), "0");
        assert_eq!(count(5366.0), "5366");
        assert_eq!(count(3_141_592.0), "3.14M");
        assert_eq!(count(0.25), "0.25");
    }

    #[test]
    fn rounding_carries_into_the_next_unit() {
        assert_eq!(nanoseconds(999_700.0), "1 ms");
        assert_eq!(nanoseconds(63_040.0), "63 µs");
        assert_eq!(bytes(3 << 29), "1.5 GiB");
        assert_eq!([996e3, 5366.0, 0.4372].map(estimate), ["1M", "5.4K", "0.44"]);
        assert_eq!(ratio(120.4), "120×");
    }
}
