//! Columns of keys as an op gets them: in the order asked for, and with a file's nulls turned into
//! keys that give SQL's answer.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use crate::data::{Array, FileData};
use crate::model::Case;

pub fn sorted_if_asked(case: &Case, mut keys: Array) -> Result<Array> {
    if case.flag("sorted")? {
        keys.cast_mut::<u32>().par_sort_unstable();
    }
    Ok(keys)
}

/// The keys, with one value for every null that no other row has: nulls group together.
pub fn with_shared_null(column: &FileData) -> Arc<Array> {
    let unused = unused_keys(&[column], column.nulls.len().min(1));
    replace_nulls(column, &mut unused.into_iter().cycle())
}

/// Each column's keys, with a value for each null that no other row of any column has: a null
/// matches nothing, not even another null.
pub fn with_distinct_nulls<const N: usize>(columns: [&FileData; N]) -> [Arc<Array>; N] {
    let nulls = columns.iter().map(|column| column.nulls.len()).sum();
    let mut unused = unused_keys(&columns, nulls).into_iter();
    columns.map(|column| replace_nulls(column, &mut unused))
}

/// The lowest `count` keys that no row holds.
fn unused_keys(columns: &[&FileData], count: usize) -> Vec<u32> {
    if count == 0 {
        return Vec::new();
    }
    let rows: usize = columns.iter().map(|column| column.array.len()).sum();
    // So many candidates cannot all be taken.
    let mut taken = vec![false; rows + count];
    for &key in columns.iter().flat_map(|column| column.array.cast::<u32>()) {
        if let Some(taken) = taken.get_mut(key as usize) {
            *taken = true;
        }
    }
    let unused = (0..=u32::MAX).zip(taken).filter(|&(_, taken)| !taken);
    unused.map(|(key, _)| key).take(count).collect()
}

fn replace_nulls(column: &FileData, unused: &mut impl Iterator<Item = u32>) -> Arc<Array> {
    let mut keys = column.array.clone();
    for &row in &column.nulls {
        let key = unused.next().expect("there are fewer than 2^32 rows");
        Arc::make_mut(&mut keys).cast_mut()[row] = key;
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(keys: &[u32], nulls: &[usize]) -> FileData {
        FileData {
            array: Array::from_slice(keys).into(),
            nulls: nulls.into(),
            ..Default::default()
        }
    }

    #[test]
    fn nulls_share_a_key_of_their_own() {
        let keys = with_shared_null(&column(&[0, 0, 1, 0, u32::MAX], &[1, 3]));
        assert_eq!(keys.cast::<u32>(), [0, 2, 1, 2, u32::MAX]);
    }

    #[test]
    fn distinct_nulls_avoid_every_column() {
        let (left, right) = (column(&[0, 0, 2], &[1]), column(&[0, 1, 0, 4], &[0, 2]));
        let [left, right] = with_distinct_nulls([&left, &right]);
        assert_eq!(left.cast::<u32>(), [0, 3, 2]);
        assert_eq!(right.cast::<u32>(), [5, 1, 6, 4]);
    }
}
