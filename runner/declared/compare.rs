//! Judging an output against a reference, element by element.

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use crate::data::{Array, Dtype};
use crate::model::Tolerance;

/// An element that nothing wrote.
const UNWRITTEN: u32 = u32::from_ne_bytes([Array::POISON; 4]);

pub fn element(array: &Array, at: usize) -> f64 {
    match array.dtype() {
        Dtype::U8 => array.cast::<u8>()[at].into(),
        Dtype::U32 => array.cast::<u32>()[at].into(),
        Dtype::I32 => array.cast::<i32>()[at].into(),
        Dtype::F32 => array.cast::<f32>()[at].into(),
        Dtype::U64 => array.cast::<u64>()[at] as f64,
        Dtype::I64 => array.cast::<i64>()[at] as f64,
        Dtype::F64 => array.cast::<f64>()[at],
    }
}

/// Fails at the first element that differs. Returns the largest error.
pub fn check(name: &str, got: &Array, expected: &Array, tolerance: Tolerance) -> Result<f64> {
    ensure!(got.len() == expected.len(), "`{name}` has {got:?}, not {expected:?}");
    let tolerance = if got.dtype() == Dtype::F32 { tolerance } else { Tolerance::default() };
    let allowed = |at| tolerance.absolute + tolerance.relative * element(expected, at).abs();
    let error = |at| match (element(got, at), element(expected, at)) {
        (got, expected) if got == expected => Ok(0.0),
        (got, expected) if expected.is_finite() && (got - expected).abs() <= allowed(at) => {
            Ok((got - expected).abs())
        }
        _ => Err(()),
    };
    let errors = (0..got.len()).into_par_iter().with_min_len(1 << 14).map(error);
    if let Ok(largest) = errors.try_reduce(|| 0.0, |a, b| Ok(a.max(b))) {
        return Ok(largest);
    }
    let at = (0..got.len()).take_while(|&at| error(at).is_ok()).count();
    let right = spell(expected, at);
    ensure!(
        got.cast::<u32>()[at] != UNWRITTEN,
        "{name}[{at}] was not written; it is to be {right}"
    );
    let margin = if allowed(at) > 0.0 { format!(" ± {:.1e}", allowed(at)) } else { String::new() };
    bail!("{name}[{at}] is {}, not {right}{margin}", spell(got, at))
}

fn spell(array: &Array, at: usize) -> String {
    match array.dtype() {
        Dtype::F32 => format!("{:?}", array.cast::<f32>()[at]),
        _ => element(array, at).to_string(),
    }
}

/// Refuses a reference that no kernel could match, or that an idle one would.
pub fn vet(name: &str, reference: &Array) -> Result<()> {
    if let Some(at) = (0..reference.len()).find(|&at| element(reference, at).is_nan()) {
        bail!("the reference's {name}[{at}] is NaN");
    }
    // Any word may be an integer's right value, but hardly two in a row.
    let run = if reference.dtype() == Dtype::F32 { 1 } else { reference.len().clamp(1, 2) };
    if reference.dtype().bytes() == 4
        && let Some(at) =
            reference.cast::<u32>().windows(run).position(|words| *words == [UNWRITTEN; 2][..run])
    {
        bail!("the reference does not write {name}[{at}]");
    }
    Ok(())
}
