//! The right answer by sorting both sides, as a digest that ignores the order of pairs.
//!
//! A pair's weight is the product of a weight for each of its rows. So all the pairs of one key
//! weigh the product of two sums, and the reference never has to list them.

use rayon::prelude::*;

use crate::data::generate::mix;

#[derive(Default)]
pub struct Summary {
    pub pairs: u64,
    /// Probe rows that are in some pair.
    pub matched_rows: u64,
    pub digest: u64,
}

pub fn summarize(build: &[u32], probe: &[u32]) -> Summary {
    let (build, probe) = (sorted(build), sorted(probe));
    let same_key = |a: &u64, b: &u64| a >> 32 == b >> 32;
    let weight = |group: &[u64], of_row: fn(u32) -> u64| {
        group.iter().map(|&entry| of_row(entry as u32)).fold(0, u64::wrapping_add)
    };
    let (mut summary, mut build_groups) = (Summary::default(), build.chunk_by(same_key).peekable());
    for probes in probe.chunk_by(same_key) {
        while build_groups.next_if(|builds| builds[0] >> 32 < probes[0] >> 32).is_some() {}
        if let Some(builds) = build_groups.next_if(|builds| same_key(&builds[0], &probes[0])) {
            summary.pairs += (builds.len() * probes.len()) as u64;
            summary.matched_rows += probes.len() as u64;
            let both = weight(builds, build_weight).wrapping_mul(weight(probes, probe_weight));
            summary.digest = summary.digest.wrapping_add(both);
        }
    }
    summary
}

pub fn digest(pairs: &[[u32; 2]]) -> u64 {
    let pairs = pairs.par_iter().with_min_len(1 << 14);
    pairs
        .map(|&[build, probe]| build_weight(build).wrapping_mul(probe_weight(probe)))
        .reduce(|| 0, u64::wrapping_add)
}

/// What is wrong with as many pairs as there should be: one is false, or else one is repeated.
pub fn first_fault(build: &[u32], probe: &[u32], pairs: &[[u32; 2]]) -> String {
    let is_false = |&[left, right]: &[u32; 2]| {
        let keys = build.get(left as usize).zip(probe.get(right as usize));
        keys.is_none_or(|(left, right)| left != right)
    };
    if let Some(at) = pairs.iter().position(is_false) {
        let [left, right] = pairs[at];
        return format!("pair {at} has build row {left} and probe row {right}, which do not match");
    }
    let mut pairs = pairs.to_vec();
    pairs.par_sort_unstable();
    match pairs.windows(2).find(|both| both[0] == both[1]) {
        Some(&[[left, right], _]) => format!("build row {left} and probe row {right} pair twice"),
        _ => "the reference is not of these inputs".into(),
    }
}

/// Each key above its row number.
fn sorted(keys: &[u32]) -> Vec<u64> {
    let entries = keys.par_iter().enumerate().map(|(row, &key)| u64::from(key) << 32 | row as u64);
    let mut entries: Vec<u64> = entries.collect();
    entries.par_sort_unstable();
    entries
}

// Weights are odd, so that a product loses no bits.
fn build_weight(row: u32) -> u64 {
    mix(row.into()) | 1
}

fn probe_weight(row: u32) -> u64 {
    mix(!u64::from(row)) | 1
}
