//! Times as files spell them.

use std::time::{Duration, UNIX_EPOCH};

/// As RFC 3339, from that, a date, or Unix seconds or milliseconds. With no offset it is UTC.
pub fn parse(text: &str) -> Option<String> {
    if let Ok(count) = text.parse::<u64>() {
        return match text.len() {
            9 | 10 => from_milliseconds(count * 1000),
            12 | 13 => from_milliseconds(count),
            _ => None,
        };
    }
    let (date, rest) = text.split_at_checked(10)?;
    let rest = if rest.is_empty() { "00:00" } else { rest.strip_prefix(['T', ' '])? };
    let (clock, zone) = rest.split_at(rest.find(['+', '-', 'Z', ' ']).unwrap_or(rest.len()));
    let seconds = if clock.len() == 5 { ":00" } else { "" };
    let local = format!("{date}T{clock}{seconds}");
    // The parser starts at 1970, and the calendar repeats every 400 years.
    let (year, rest) = local.split_at_checked(4)?;
    let year = 2000 + year.parse::<u32>().ok()? % 400;
    humantime::parse_rfc3339_weak(&format!("{year}{rest}")).ok()?;
    Some(local + &offset(zone.trim_start())?)
}

fn offset(zone: &str) -> Option<String> {
    if matches!(zone, "" | "Z" | "UTC" | "+00:00" | "+0000" | "+00") {
        return Some("Z".into());
    }
    let digits = format!("{:0<4}", zone.strip_prefix(['+', '-'])?.replacen(':', "", 1));
    let (hours, minutes) = digits.split_at_checked(2)?;
    let is_number = digits.len() == 4 && digits.bytes().all(|byte| byte.is_ascii_digit());
    (zone.len() >= 3 && is_number && hours < "24" && minutes < "60")
        .then(|| format!("{}{hours}:{minutes}", &zone[..1]))
}

pub fn from_milliseconds(count: u64) -> Option<String> {
    const YEAR_10000: u64 = 253_402_300_800_000;
    let time = (count < YEAR_10000).then(|| UNIX_EPOCH + Duration::from_millis(count))?;
    Some(humantime::format_rfc3339_seconds(time).to_string())
}
