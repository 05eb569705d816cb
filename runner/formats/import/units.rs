//! One unit for each kind of quantity, so that a series survives a change from `us` to `ms`.

use crate::model::{Direction, Reading};

/// Times become `ns`, sizes `B`, and rates are a second. Any other unit stays as it is.
pub fn convert(reading: &mut Reading) {
    // Go's later columns, as in `ns/op \t 648 B/op`, are readings of their own.
    let unit = reading.unit.split('\t').next().unwrap_or_default().trim();
    let (amount, per) = unit.split_once('/').map_or((unit, ""), |(a, b)| (a.trim(), b.trim()));
    let (scale, amount) = match (nanoseconds(amount), bytes(amount)) {
        (Some(scale), _) => (scale, "ns"),
        (_, Some(scale)) => (scale, "B"),
        _ => (1.0, amount),
    };
    let (scale, unit) = match (amount, per, nanoseconds(per)) {
        ("ns", "" | "op" | "iter", _) | (_, "", _) => (scale, amount.to_owned()),
        ("ns", ..) | (_, _, None) => (scale, format!("{amount}/{per}")),
        (_, _, Some(period)) => {
            reading.direction = Direction::Higher;
            (scale * (1e9 / period), format!("{amount}/s"))
        }
    };
    if matches!(&*unit.to_lowercase(), "hz" | "fps" | "qps" | "rps" | "tps" | "iops" | "gflops") {
        reading.direction = Direction::Higher;
    }
    reading.unit = unit;
    reading.value *= scale;
    reading.interval = reading.interval.map(|ends| ends.map(|end| end * scale));
}

pub fn nanoseconds(unit: &str) -> Option<f64> {
    Some(match &*unit.to_lowercase() {
        "ps" => 1e-3,
        "ns" | "nsec" | "nanoseconds" => 1.0,
        "us" | "µs" | "μs" | "usec" | "microseconds" => 1e3,
        "ms" | "msec" | "milliseconds" => 1e6,
        "s" | "sec" | "secs" | "second" | "seconds" => 1e9,
        "min" | "minute" | "minutes" => 60e9,
        _ => return None,
    })
}

fn bytes(unit: &str) -> Option<f64> {
    Some(match unit {
        "B" | "bytes" | "Bytes" => 1.0,
        "kB" | "KB" | "kilobytes" | "Kilobytes" => 1e3,
        "MB" | "megabytes" | "Megabytes" => 1e6,
        "GB" | "gigabytes" | "Gigabytes" => 1e9,
        "KiB" => f64::from(1 << 10),
        "MiB" => f64::from(1 << 20),
        "GiB" => f64::from(1 << 30),
        _ => return None,
    })
}
