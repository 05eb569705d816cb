//! What one cell of text says.

use anyhow::{Error, Result, anyhow};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Whole(i64),
    Real(f64),
}

/// Up to here an `f64` holds every whole number.
pub const EXACT_IN_F64: u64 = 1 << 53;

impl Number {
    pub fn from_f64(value: f64) -> Self {
        let whole = value as i64;
        let is_whole = whole as f64 == value && whole.unsigned_abs() < EXACT_IN_F64;
        if is_whole { Self::Whole(whole) } else { Self::Real(value) }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Whole(value) => value as f64,
            Self::Real(value) => value,
        }
    }
}

/// Without padding: spaces, no-break spaces, and the byte-order marks that `cat` leaves inside.
#[inline]
pub fn trim(cell: &[u8]) -> &[u8] {
    if cell.first().is_none_or(u8::is_ascii_graphic) && cell.last().is_none_or(u8::is_ascii_graphic)
    {
        return cell;
    }
    match str::from_utf8(cell) {
        Ok(text) => text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').as_bytes(),
        Err(_) => cell.trim_ascii(),
    }
}

/// A finite number, unless it is a whole one that 64 bits cannot hold.
#[inline]
pub fn parse(cell: &[u8]) -> Option<Number> {
    let digits = unsigned(cell);
    let count = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_whole = match &digits[count..] {
        [] => true,
        [b'.', zeros @ ..] => zeros.iter().all(|&byte| byte == b'0'),
        _ => false,
    };
    if count == 0 || !is_whole {
        let value: f64 = str::from_utf8(cell).ok()?.parse().ok()?;
        return value.is_finite().then(|| Number::from_f64(value));
    }
    signed(cell, digits[..count].iter()).map(Number::Whole)
}

/// The digits and scale of a plain decimal, without its trailing zeros, if 64 bits hold it.
#[inline]
pub fn decimal(cell: &[u8]) -> Option<(i64, u32)> {
    let digits = unsigned(cell);
    let (whole, rest) = digits.split_at(digits.iter().take_while(|it| it.is_ascii_digit()).count());
    let mut fraction = if rest.is_empty() { rest } else { rest.strip_prefix(b".")? };
    while let [start @ .., b'0'] = fraction {
        fraction = start;
    }
    if whole.is_empty() || fraction.len() > 18 || !fraction.iter().all(u8::is_ascii_digit) {
        return None;
    }
    Some((signed(cell, whole.iter().chain(fraction))?, fraction.len() as u32))
}

/// The number that `digits` make, with the sign of `cell`.
#[inline]
fn signed<'a>(cell: &[u8], mut digits: impl Iterator<Item = &'a u8>) -> Option<i64> {
    // Gathered below zero, where there is room for `i64::MIN`.
    let negated = digits.try_fold(0i64, |value, digit| {
        value.checked_mul(10)?.checked_sub(i64::from(digit - b'0'))
    })?;
    if cell[0] == b'-' { Some(negated) } else { negated.checked_neg() }
}

#[inline]
pub fn number(cell: &[u8]) -> Result<Number> {
    parse(cell).ok_or_else(|| not_a_number(cell))
}

pub fn is_number(cell: &[u8]) -> bool {
    parse(cell).is_some()
}

#[cold]
fn not_a_number(cell: &[u8]) -> Error {
    let reason = if is_digits(cell) {
        "does not fit a 64-bit integer"
    } else if is_grouped(cell) {
        "is ambiguous; write numbers with a decimal point and no thousands separators"
    } else if is_missing_mark(cell) {
        "is not a finite number; leave the cell empty if its value is missing"
    } else {
        "is not a number; write a plain one, such as -1234.5, or choose another column"
    };
    anyhow!("{} {reason}", quoted(cell))
}

#[inline]
pub fn unsigned(cell: &[u8]) -> &[u8] {
    match cell {
        [b'-' | b'+', rest @ ..] => rest,
        _ => cell,
    }
}

pub fn is_digits(cell: &[u8]) -> bool {
    !unsigned(cell).is_empty() && unsigned(cell).iter().all(u8::is_ascii_digit)
}

/// Digits with a decimal comma or thousands separators: `1,234`, `1.234,5`, `1 234`.
fn is_grouped(cell: &[u8]) -> bool {
    let text = String::from_utf8_lossy(cell);
    let mut groups = text.split(|c: char| c.is_whitespace() || ",.'".contains(c));
    groups.all(|group| is_digits(group.as_bytes()))
}

/// One to three digits, then groups of three, each after `mark`.
pub fn has_thousands(cell: &[u8], mark: u8) -> bool {
    let mut groups = unsigned(cell).split(|&byte| byte == mark);
    let leads = |group: &[u8]| group.len() <= 3 && is_digits(group) && group[0] != b'0';
    cell.contains(&mark)
        && groups.next().is_some_and(leads)
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// What people and programs write where they have no number.
pub fn is_missing_mark(cell: &[u8]) -> bool {
    const MARKS: [&str; 14] = [
        "", "?", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "nil", "missing", "\\n",
        "inf", "infinity",
    ];
    MARKS.iter().any(|mark| unsigned(cell).eq_ignore_ascii_case(mark.as_bytes()))
}

/// A user's text for a message: short, in backticks, and with no control characters.
pub fn quoted(text: &[u8]) -> String {
    const LONGEST: usize = 60;
    let mut shown = String::new();
    for c in String::from_utf8_lossy(&text[..text.len().min(LONGEST)]).chars() {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    format!("`{shown}{}`", if text.len() > LONGEST { "…" } else { "" })
}
