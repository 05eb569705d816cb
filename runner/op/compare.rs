//! Judging outputs against a reference, element by element.

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use crate::data::{Array, Data, Dtype, Half};
use crate::model::{Checked, Tolerance};

/// The elements of an output that go into the answer.
const ANSWERED: usize = 4;

/// Every array of `reference` must be in `got`, in any type. Fails at the first element that differs.
pub fn compare(reference: &Data, got: &Data, tolerance: Tolerance) -> Result<Checked> {
    ensure!(reference.arrays().next().is_some(), "the reference has no array to compare with");
    let (mut checked, mut largest) = (Checked::default(), 0f64);
    for (name, expected) in reference.arrays() {
        let got = got.array(name)?;
        largest = largest.max(largest_error(name, got, expected, tolerance)?);
        let first = (0..got.len().min(ANSWERED)).map(|at| number(got, at));
        checked = checked.answer(name, first.collect::<Vec<_>>());
    }
    Ok(checked.metric("largest_error", largest))
}

/// The output `name`, which must have the reference's bits, in any type of 32. It is much faster
/// than [`compare`].
pub fn compare_words<'a>(name: &str, reference: &Data, got: &'a Data) -> Result<&'a [u32]> {
    let (got, expected) = (got.array(name)?, reference.array(name)?.cast::<u32>());
    let fits = got.dtype().bytes() == 4 && got.len() == expected.len();
    ensure!(fits, "`{name}` has {got:?}, not {} values of 32 bits", expected.len());
    if got.cast::<u32>() != expected {
        let mut typed = Array::zeroed(got.dtype(), &[got.len()]);
        typed.cast_mut().copy_from_slice(expected);
        let at = expected.iter().zip(got.cast()).take_while(|(a, b): &(_, &u32)| a == b).count();
        ensure!(!is_poison(got, at), "{name}[{at}] was not written");
        bail!("{name}[{at}] is {}, not {}", spell(got, at), spell(&typed, at));
    }
    Ok(got.cast())
}

/// Refuses a reference that no variant could match, or that an idle one would.
pub fn vet_reference(reference: &Data) -> Result<()> {
    for (name, array) in reference.arrays() {
        // Poison may be an integer's right value, but hardly twice in a row.
        let run = if is_float(array) { 1 } else { array.len().clamp(1, 2) };
        for at in 0..array.len() {
            ensure!(!number(array, at).is_nan(), "the reference's {name}[{at}] is NaN");
            let unwritten = (at..at + run).all(|at| at < array.len() && is_poison(array, at));
            ensure!(!unwritten, "the reference does not write {name}[{at}]");
        }
    }
    Ok(())
}

fn largest_error(name: &str, got: &Array, expected: &Array, tolerance: Tolerance) -> Result<f64> {
    ensure!(got.len() == expected.len(), "`{name}` has {got:?}, not {expected:?}");
    let tolerance = if is_float(got) { tolerance } else { Tolerance::default() };
    let allowed = |at| tolerance.absolute + tolerance.relative * number(expected, at).abs();
    let error = |at| {
        // An `f64` would round large integers together.
        if let (Some(got), Some(expected)) = (whole(got, at), whole(expected, at)) {
            return (got == expected).then_some(0.0);
        }
        let (got, expected) = (number(got, at), number(expected, at));
        let error = if got == expected { 0.0 } else { (got - expected).abs() };
        (error == 0.0 || (error.is_finite() && error <= allowed(at))).then_some(error)
    };
    let errors = (0..got.len()).into_par_iter().with_min_len(1 << 14).map(error);
    if let Some(largest) = errors.try_reduce(|| 0.0, |a, b| Some(a.max(b))) {
        return Ok(largest);
    }
    let at = (0..got.len()).take_while(|&at| error(at).is_some()).count();
    let right = spell(expected, at);
    ensure!(!is_poison(got, at), "{name}[{at}] was not written; it is to be {right}");
    let margin = if allowed(at) > 0.0 { format!(" ± {:.1e}", allowed(at)) } else { String::new() };
    bail!("{name}[{at}] is {}, not {right}{margin}", spell(got, at))
}

fn is_float(array: &Array) -> bool {
    !array.is_empty() && whole(array, 0).is_none()
}

fn whole(array: &Array, at: usize) -> Option<i128> {
    match array.dtype() {
        Dtype::U8 => Some(array.cast::<u8>()[at].into()),
        Dtype::U32 => Some(array.cast::<u32>()[at].into()),
        Dtype::I32 => Some(array.cast::<i32>()[at].into()),
        Dtype::U64 => Some(array.cast::<u64>()[at].into()),
        Dtype::I64 => Some(array.cast::<i64>()[at].into()),
        _ => None,
    }
}

fn number(array: &Array, at: usize) -> f64 {
    match array.dtype() {
        Dtype::F32 => array.cast::<f32>()[at].into(),
        Dtype::F64 => array.cast::<f64>()[at],
        Dtype::F16 => array.cast::<Half>()[at].to_f32().into(),
        Dtype::U8 | Dtype::U32 | Dtype::I32 | Dtype::U64 | Dtype::I64 => {
            whole(array, at).unwrap_or_default() as f64
        }
    }
}

fn is_poison(array: &Array, at: usize) -> bool {
    let bytes = array.dtype().bytes();
    array.bytes()[at * bytes..][..bytes].iter().all(|&byte| byte == Array::POISON)
}

fn spell(array: &Array, at: usize) -> String {
    match (array.dtype(), whole(array, at)) {
        (_, Some(whole)) => whole.to_string(),
        (Dtype::F32, _) => format!("{:?}", array.cast::<f32>()[at]),
        _ => format!("{:?}", number(array, at)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Element;

    fn judge<A: Element, B: Element>(expected: &[A], got: &[B]) -> Result<f64, String> {
        let expected = Data::new().with("x", Array::from_slice(expected));
        let got = Data::new().with("x", Array::from_slice(got));
        let checked = compare(&expected, &got, Tolerance { relative: 0.25, absolute: 0.0 });
        checked.map(|it| it.metrics["largest_error"]).map_err(|error| error.to_string())
    }

    #[test]
    fn floats_get_the_tolerance_and_the_first_fault_is_named() {
        assert_eq!(judge(&[4f64, f64::INFINITY], &[5f32, f32::INFINITY]), Ok(1.0));
        assert_eq!(judge(&[4f32; 3], &[4f32, 6., 9.]).unwrap_err(), "x[1] is 6.0, not 4.0 ± 1.0e0");
        assert!(judge(&[4f32], &[f32::NAN]).is_err() && judge(&[f32::INFINITY], &[1f32]).is_err());
        assert!(judge(&[4f32], &[4f32; 2]).is_err());
    }

    #[test]
    fn integers_are_exact_at_any_size() {
        assert_eq!(judge(&[7u8], &[7i64]), Ok(0.0));
        assert!(judge(&[i64::MAX], &[i64::MAX - 1]).is_err());
        assert!(judge(&[1u8], &[Array::POISON]).unwrap_err().contains("not written"));
    }
}
