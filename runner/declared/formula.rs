//! Arithmetic that a suite writes as text: `ceil(size / TILE)`.
//!
//! Division is real, so a count has to say which way it rounds.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use crate::model::{Case, Param};

/// An `f64` holds every whole number up to here.
const LARGEST_COUNT: f64 = (1u64 << 53) as f64;

/// It also bounds the parser's depth.
const LONGEST: usize = 500;

/// The numbers that formulas can name.
#[derive(Clone, Debug, Default)]
pub struct Scope(BTreeMap<String, f64>);

impl Scope {
    pub fn of(case: &Case) -> Self {
        let numbers = case.params.iter().filter_map(|(name, param)| match *param {
            Param::Flag(flag) => Some((name.clone(), u8::from(flag).into())),
            _ => Some((name.clone(), param.as_number()?)),
        });
        Self(numbers.collect())
    }

    pub fn set(&mut self, name: &str, value: f64) {
        self.0.insert(name.into(), value);
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Result<f64> {
        self.0.get(name).copied().with_context(|| {
            let known: Vec<_> = self.0.keys().map(String::as_str).collect();
            format!("`{name}` has no value; these have one: {}", known.join(", "))
        })
    }

    pub fn number(&self, formula: &str) -> Result<f64> {
        let value = evaluate(formula, &|name| self.get(name));
        let value = value.with_context(|| format!("in `{formula}`"))?;
        ensure!(value.is_finite(), "`{formula}` is {value}");
        Ok(value)
    }

    pub fn count(&self, formula: &str) -> Result<usize> {
        let value = self.number(formula)?;
        ensure!(
            value.fract() == 0.0,
            "`{formula}` is {value}, which is not whole; round it with ceil() or floor()"
        );
        ensure!(
            (0.0..=LARGEST_COUNT).contains(&value),
            "`{formula}` is {value}, which is no count"
        );
        Ok(value as usize)
    }
}

pub fn check_syntax(formula: &str) -> Result<()> {
    evaluate(formula, &|_| Ok(1.0)).map(drop)
}

fn evaluate(formula: &str, lookup: &dyn Fn(&str) -> Result<f64>) -> Result<f64> {
    ensure!(formula.len() <= LONGEST, "a formula has at most {LONGEST} characters");
    let mut parser = Parser { rest: formula, lookup };
    let value = parser.sum()?;
    ensure!(parser.rest.trim().is_empty(), parser.expected("+, -, *, / or %"));
    Ok(value)
}

struct Parser<'a> {
    rest: &'a str,
    lookup: &'a dyn Fn(&str) -> Result<f64>,
}

impl<'a> Parser<'a> {
    fn sum(&mut self) -> Result<f64> {
        let mut value = self.product()?;
        while let Some(sign) = self.take("+-") {
            value += if sign == '+' { self.product()? } else { -self.product()? };
        }
        Ok(value)
    }

    fn product(&mut self) -> Result<f64> {
        let mut value = self.operand()?;
        while let Some(operator) = self.take("*/%") {
            match operator {
                '*' => value *= self.operand()?,
                '/' => value /= self.operand()?,
                _ => value %= self.operand()?,
            }
        }
        Ok(value)
    }

    fn operand(&mut self) -> Result<f64> {
        match self.take("-(") {
            Some('-') => return Ok(-self.operand()?),
            Some(_) => return self.sum().and_then(|value| self.close(value)),
            None => {}
        }
        let word = self.word();
        ensure!(!word.is_empty(), self.expected("a number or a name"));
        if word.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return word.parse().ok().with_context(|| format!("`{word}` is not a plain number"));
        }
        if self.take("(").is_none() {
            return (self.lookup)(word);
        }
        let mut arguments = vec![self.sum()?];
        while self.take(",").is_some() {
            arguments.push(self.sum()?);
        }
        self.close(apply(word, &arguments)?)
    }

    fn close(&mut self, value: f64) -> Result<f64> {
        self.take(")").map(|_| value).with_context(|| self.expected("`)`"))
    }

    /// A name, or a number with any exponent.
    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let numeric = text.starts_with(|first: char| first.is_ascii_digit());
        let ends = |&(at, next): &(usize, char)| match next {
            '+' | '-' => !(numeric && text[..at].ends_with(['e', 'E'])),
            _ => !(next.is_alphanumeric() || next == '_' || next == '.'),
        };
        let end = text.char_indices().find(ends).map_or(text.len(), |(at, _)| at);
        self.rest = &text[end..];
        &text[..end]
    }

    /// Passes the next character, if it is one of `symbols`.
    fn take(&mut self, symbols: &str) -> Option<char> {
        let text = self.rest.trim_start();
        let symbol = text.chars().next().filter(|&next| symbols.contains(next))?;
        self.rest = &text[1..];
        Some(symbol)
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} before `{rest}`"),
        }
    }
}

fn apply(function: &str, arguments: &[f64]) -> Result<f64> {
    Ok(match (function, arguments) {
        ("ceil", [x]) => x.ceil(),
        ("floor", [x]) => x.floor(),
        ("sqrt", [x]) => x.sqrt(),
        ("log2", [x]) => x.log2(),
        ("pow", [x, y]) => x.powf(*y),
        ("min", [x, y]) => x.min(*y),
        ("max", [x, y]) => x.max(*y),
        _ => bail!(
            "cannot call `{function}` like this; there are ceil(x), floor(x), sqrt(x), log2(x), \
             pow(x, y), min(x, y) and max(x, y)"
        ),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn scope(size: usize) -> Scope {
        Scope::of(&Case::new("any").with("size", size))
    }

    /// Text with only the brackets that it needs, its value, and whether it is a sum.
    fn expression() -> impl Strategy<Value = (String, f64, bool)> {
        let leaf = (0..9u8).prop_map(|n| (n.to_string(), f64::from(n), false));
        leaf.prop_recursive(4, 16, 2, |inner| {
            (inner.clone(), 0..4u8, inner).prop_map(|(a, operator, b)| {
                let tight = |(text, _, sum): &(String, f64, bool)| {
                    if *sum { format!("({text})") } else { text.clone() }
                };
                match operator {
                    0 => (format!("{} + {}", a.0, b.0), a.1 + b.1, true),
                    1 => (format!("{}-{}", a.0, tight(&b)), a.1 - b.1, true),
                    2 => (format!("{} * -{}", tight(&a), tight(&b)), a.1 * -b.1, false),
                    _ => (format!("max({}, {})", a.0, b.0), a.1.max(b.1), false),
                }
            })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn operators_bind_as_in_arithmetic((text, value, _) in expression()) {
            prop_assert_eq!(scope(0).number(&text).unwrap(), value);
        }

        #[test]
        fn rounding_up_is_exact(size in 0..1usize << 48, tile in 1..1usize << 20) {
            let count = scope(size).count(&format!("ceil(size / {tile})"));
            prop_assert_eq!(count.unwrap(), size.div_ceil(tile));
        }

        #[test]
        fn unbalanced_text_is_refused(text in "[-+*/%(), 0-9.eé]{0,12}") {
            let balanced = text.matches('(').count() == text.matches(')').count();
            prop_assert!(check_syntax(&text).is_err() || balanced);
        }
    }

    #[test]
    fn what_is_no_count_is_refused() {
        assert_eq!(scope(10).count("pow(2, ceil(log2(size))) / 2 / 2 % 3 + 1e-1 * 10").unwrap(), 2);
        for bad in ["size / 4", "-size", "1 / 0", "sise", "size 2", "4Ki", "ceil(1, 2)", "2^3", ""]
        {
            assert!(scope(10).count(bad).is_err(), "{bad}");
        }
    }
}
