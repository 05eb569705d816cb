//! What the ops that add up groups share: their result, and its oracle, which works by sorting.

#[cfg(feature = "gpu")]
pub mod gpu;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use crate::data::generate::mix;
use crate::data::{Array, Data};
use crate::model::Checked;
use crate::ops::numbers;

/// A result of no more groups than this is too small for leaving it on the device to matter.
pub const FEW_GROUPS: usize = 4096;

/// One row of the output `groups`, which is four `u32` a group. Also a slot of a hash table,
/// where a count of 0 marks it empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Group {
    pub key: u32,
    pub count: u32,
    pub sum: i64,
}

impl Group {
    pub const WORDS: usize = size_of::<Self>() / 4;
}

/// The groups of keys and values in the order of their keys, and their digest.
pub fn reference<V: Copy + Send + Into<i64>>(mut rows: Vec<(u32, V)>, scale: u32) -> Result<Data> {
    rows.par_sort_unstable_by_key(|row| row.0);
    let group = |run: &[(u32, V)]| {
        let exact = run.iter().map(|row| i128::from(Into::<i64>::into(row.1))).sum();
        let sum = numbers::narrow_sum(exact, scale).context("in one group")?;
        Ok(Group { key: run[0].0, count: run.len() as u32, sum })
    };
    let groups: Vec<Group> = rows.chunk_by(|a, b| a.0 == b.0).map(group).collect::<Result<_>>()?;
    Ok(Data::new()
        .with("groups", Array::from_slice::<u32>(bytemuck::cast_slice(&groups)))
        .with("digest", Array::from_slice(&[digest_and_sum(&groups).0])))
}

pub fn check(reference: &Data, got: &Data, scale: u32) -> Result<Checked> {
    let (expected, groups) = (groups_in(reference)?, groups_in(got)?);
    let (digest, sum) = digest_and_sum(groups);
    if groups.len() != expected.len() || digest != reference.scalar::<u64>("digest")? {
        compare(expected, groups.to_vec())?;
    }
    numbers::answer_sum(Checked::default().answer("groups", groups.len()), sum, scale)
}

pub fn groups_in(data: &Data) -> Result<&[Group]> {
    let groups = bytemuck::try_cast_slice(data.slice::<u32>("groups")?);
    groups.ok().context("`groups` must hold four words a group: key, count and a 64-bit sum")
}

/// Neither depends on the order of the groups.
fn digest_and_sum(groups: &[Group]) -> (u64, i128) {
    let each = groups.par_iter().with_min_len(1 << 12).map(|group| {
        let head = u64::from(group.key) << 32 | u64::from(group.count);
        (mix(mix(head) ^ group.sum as u64), i128::from(group.sum))
    });
    each.reduce(|| (0, 0), |a, b| (a.0.wrapping_add(b.0), a.1 + b.1))
}

/// Fails at the lowest key at which the two differ.
fn compare(expected: &[Group], mut got: Vec<Group>) -> Result<()> {
    got.par_sort_unstable_by_key(|group| group.key);
    if let Some(pair) = got.windows(2).find(|pair| pair[0].key == pair[1].key) {
        bail!("key {} has more than one group", pair[0].key);
    }
    let mut got = got.iter();
    for right in expected {
        let Group { key, count, sum } = *right;
        let group = got.next().filter(|group| group.key <= key);
        let group = group.with_context(|| format!("key {key} has no group"))?;
        ensure!(group.key == key, "no row has key {}", group.key);
        ensure!(
            group == right,
            "key {key} has count {} and sum {}, not {count} and {sum}",
            group.count,
            group.sum
        );
    }
    got.next().map_or(Ok(()), |group| bail!("no row has key {}", group.key))
}
