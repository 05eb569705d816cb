//! Choosing how much work each workgroup of a GPU variant gets, by a short measurement.
//!
//! Kernels' grids are sized for the largest GPU. A smaller one may do better with fewer workgroups
//! that each take more. A choice is kept in the user's cache, so every later process makes the same
//! one, on either side of a comparison.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::data::{Data, cache_folder};
use crate::model::{Adapter, AdapterClass, Case, Cost, Regime, hex_digest};
use crate::op::Caller;

/// What a full grid may be divided by.
const DIVISORS: [usize; 5] = [1, 2, 4, 8, 16];

/// Smaller inputs hardly fill any GPU.
const LEAST_BYTES: u64 = 8 << 20;

/// The share of its time that another grid must save, so that noise does not choose it.
const LEAST_GAIN: f64 = 0.05;

const ROUNDS: std::ops::RangeInclusive<usize> = 2..=8;
const BUDGET: Duration = Duration::from_millis(100);

pub struct Tuning {
    file: PathBuf,
    regime: Regime,
}

impl Tuning {
    /// Nothing where there is nothing to gain, or nowhere to keep the choice.
    pub fn of(adapter: &Adapter, case: &Case, cost: &Cost, variant: &str) -> Option<Self> {
        if adapter.class == AdapterClass::Software || cost.read_bytes() < LEAST_BYTES {
            return None;
        }
        let (Adapter { name, driver, .. }, Case { op, params, .. }) = (adapter, case);
        let key = serde_json::json!([name, driver, op, variant, params]);
        let file = cache_folder("grids")?.join(hex_digest(key.to_string(), 32));
        let regime = if cost.result_grows { Regime::Chained } else { Regime::Resident };
        Some(Self { file, regime })
    }

    /// Nothing unless the caller's kernels have grids to divide.
    pub fn choose(&self, caller: &mut dyn Caller, out: &mut Data) -> Result<Option<usize>> {
        caller.start_clock(self.regime);
        caller.call(self.regime, 0, out)?;
        if !caller.divide_grids(1) {
            return Ok(None);
        }
        let divisor = remembered(&self.file, || {
            fastest(|divisor| {
                caller.divide_grids(divisor);
                let start = Instant::now();
                caller.call(self.regime, 0, out).map(|()| start.elapsed())
            })
        })?;
        Ok(Some(divisor))
    }
}

/// A choice that cannot be kept is not made: another process might make another.
fn remembered(path: &Path, choose: impl FnOnce() -> Result<usize>) -> Result<usize> {
    let read = || fs::read_to_string(path).ok()?.parse().ok().filter(|it| DIVISORS.contains(it));
    // The other side of a comparison waits here, and so leaves the GPU alone meanwhile.
    let lock = || -> io::Result<_> {
        path.parent().map(fs::create_dir_all).transpose()?;
        let file = File::options().create(true).append(true).open(path)?;
        file.lock().map(|()| file)
    };
    if let Ok(_held) = lock()
        && read().is_none()
    {
        _ = fs::write(path, choose()?.to_string());
    }
    Ok(read().unwrap_or(1))
}

/// By each divisor's least time, in rounds over all of them.
fn fastest(mut time: impl FnMut(usize) -> Result<Duration>) -> Result<usize> {
    let (mut least, start) = ([Duration::MAX; DIVISORS.len()], Instant::now());
    for _ in
        (0..*ROUNDS.end()).take_while(|round| round < ROUNDS.start() || start.elapsed() < BUDGET)
    {
        for (least, divisor) in least.iter_mut().zip(DIVISORS) {
            *least = time(divisor)?.min(*least);
        }
    }
    let bar = least[0].mul_f64(1.0 - LEAST_GAIN);
    let better = least.into_iter().zip(DIVISORS).filter(|&(time, _)| time < bar);
    Ok(better.min().map_or(1, |(_, divisor)| divisor))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_grid_must_be_clearly_faster() {
        let choice =
            |at_four| fastest(|it| Ok(Duration::from_micros(if it == 4 { at_four } else { 100 })));
        assert_eq!((choice(97).unwrap(), choice(80).unwrap()), (1, 4));
    }

    #[test]
    fn of_two_that_choose_at_once_the_second_waits() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("choice");
        std::thread::scope(|scope| {
            let mut second = None;
            let first = remembered(&file, || {
                second = Some(scope.spawn(|| remembered(&file, || Ok(8))));
                std::thread::sleep(Duration::from_millis(50));
                Ok(4)
            });
            assert_eq!((first.unwrap(), second.unwrap().join().unwrap().unwrap()), (4, 4));
        });
    }

    #[test]
    fn the_first_choice_stands_and_one_that_cannot_be_kept_is_not_made() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("grids/choice");
        assert_eq!(remembered(&file, || Ok(4)).unwrap(), 4);
        assert_eq!(remembered(&file, || Ok(8)).unwrap(), 4);
        assert_eq!(remembered(&file.join("within a file"), || Ok(8)).unwrap(), 1);
    }
}
