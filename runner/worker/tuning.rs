//! Choosing the size of a GPU variant's workgroups and how much work each gets, by a short measurement.
//!
//! Kernels are sized for the largest GPU. Another may do better with smaller workgroups, or with
//! fewer that each take more. A choice is kept in the user's cache, so every later process makes
//! the same one, on either side of a comparison.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::data::{Data, cache_folder};
use crate::model::{Adapter, AdapterClass, Case, Cost, Geometry, Regime, hex_digest};
use crate::op::Caller;

/// Smaller inputs hardly fill any GPU.
const LEAST_BYTES: u64 = 8 << 20;

/// The share of its time that another geometry must save, so that noise does not choose it.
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

    /// Nothing unless the caller's kernels leave a choice.
    pub fn choose(&self, caller: &mut dyn Caller, out: &mut Data) -> Result<Option<Geometry>> {
        caller.start_clock(self.regime);
        caller.call(self.regime, 0, out)?;
        let geometries = caller.geometries();
        let choose = || {
            fastest(&geometries, |geometry| {
                caller.set_geometry(geometry);
                let start = Instant::now();
                caller.call(self.regime, 0, out).map(|()| start.elapsed())
            })
        };
        (geometries.len() > 1).then(|| remembered(&self.file, choose)).transpose()
    }
}

/// A choice that cannot be kept is not made: another process might make another.
fn remembered(path: &Path, choose: impl FnOnce() -> Result<Geometry>) -> Result<Geometry> {
    let is_known = |geometry: &Geometry| Geometry::all(true, true).contains(geometry);
    let read = || serde_json::from_slice(&fs::read(path).ok()?).ok().filter(is_known);
    // The other side of a comparison waits here, and so leaves the GPU alone meanwhile.
    let lock = || -> io::Result<_> {
        path.parent().map(fs::create_dir_all).transpose()?;
        let file = File::options().create(true).append(true).open(path)?;
        file.lock().map(|()| file)
    };
    if let Ok(_held) = lock()
        && read().is_none()
    {
        _ = fs::write(path, serde_json::to_vec(&choose()?)?);
    }
    Ok(read().unwrap_or(Geometry::FULL))
}

/// By each one's least time, in rounds over all of them. The first stands unless it is clearly beaten.
fn fastest(
    geometries: &[Geometry],
    mut time: impl FnMut(Geometry) -> Result<Duration>,
) -> Result<Geometry> {
    let (mut least, start) = (vec![Duration::MAX; geometries.len()], Instant::now());
    for _ in
        (0..*ROUNDS.end()).take_while(|round| round < ROUNDS.start() || start.elapsed() < BUDGET)
    {
        for (least, &geometry) in least.iter_mut().zip(geometries) {
            *least = time(geometry)?.min(*least);
        }
    }
    let bar = least[0].mul_f64(1.0 - LEAST_GAIN);
    let better = least.into_iter().zip(0..).filter(|&(time, _)| time < bar);
    Ok(geometries[better.min().map_or(0, |(_, at)| at)])
}

#[cfg(test)]
mod tests {
    use super::*;

    const FEWER: Geometry = Geometry { grid_divisor: 4, small_groups: false };
    const SMALLER: Geometry = Geometry { grid_divisor: 2, small_groups: true };

    #[test]
    fn another_geometry_must_be_clearly_faster() {
        let choice = |micros| {
            let time = |it| Ok(Duration::from_micros(if it == SMALLER { micros } else { 100 }));
            fastest(&Geometry::all(true, true), time).unwrap()
        };
        assert_eq!((choice(97), choice(80)), (Geometry::FULL, SMALLER));
    }

    #[test]
    fn of_two_that_choose_at_once_the_second_waits() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("choice");
        std::thread::scope(|scope| {
            let mut second = None;
            let first = remembered(&file, || {
                second = Some(scope.spawn(|| remembered(&file, || Ok(SMALLER))));
                std::thread::sleep(Duration::from_millis(50));
                Ok(FEWER)
            });
            assert_eq!([first.unwrap(), second.unwrap().join().unwrap().unwrap()], [FEWER; 2]);
        });
    }

    #[test]
    fn the_first_choice_stands_and_one_that_cannot_be_kept_is_not_made() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("grids/choice");
        assert_eq!(remembered(&file, || Ok(SMALLER)).unwrap(), SMALLER);
        assert_eq!(remembered(&file, || Ok(FEWER)).unwrap(), SMALLER);
        assert_eq!(remembered(&file.join("within a file"), || Ok(FEWER)).unwrap(), Geometry::FULL);
    }
}
