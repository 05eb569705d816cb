//! Numbering keys by their first appearance, on all threads.
//!
//! Keys are numbered by their hashes alone, and compared afterwards, in the order of their rows.
//! Comparing them within the tables would miss the cache twice for every row.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use anyhow::{Result, ensure};
use hashbrown::DefaultHashBuilder;
use hashbrown::hash_table::HashTable;
use rayon::prelude::*;

use crate::data::prefetch;

/// Each shard of the hashes has a table of its own, which is then small enough for a cache.
const SHARDS: usize = 128;

/// How many keys ahead memory is fetched.
const AHEAD: usize = 16;

/// Lists of keys, which `key` gives by list and index.
pub struct Lists<F> {
    pub lens: Vec<usize>,
    pub key: F,
}

impl<'a, F: Fn(usize, usize) -> &'a [u8] + Sync> Lists<F> {
    /// The code of every key, end to end. It does not depend on the hashes.
    pub fn codes(&self) -> Result<Vec<u32>> {
        let total: usize = self.lens.iter().sum();
        ensure!(u32::try_from(total).is_ok(), "there are too many keys to number in 32 bits");
        // Each hasher has a new seed.
        loop {
            if let Some(codes) = self.codes_by(&DefaultHashBuilder::default()) {
                return Ok(codes);
            }
        }
    }

    /// Nothing if two keys share a hash.
    fn codes_by(&self, hasher: &(impl BuildHasher + Sync)) -> Option<Vec<u32>> {
        let starts = self.lens.iter().scan(0, |end, len| Some(std::mem::replace(end, *end + len)));
        let lists: Vec<_> = starts.zip(&self.lens).map(|(start, len)| start..start + len).collect();
        let hashes = lists.par_iter().enumerate().map(|(list, places)| {
            let hash =
                move |(index, place)| (hasher.hash_one((self.key)(list, index)), place as u32);
            places.clone().enumerate().map(hash)
        });
        let (mut codes, mut distinct) = (first_places(hashes), Vec::new());
        for (list, places) in lists.iter().enumerate() {
            for (index, place) in places.clone().enumerate() {
                prefetch(&codes, codes.get(place + AHEAD).map_or(0, |&first| first as usize));
                codes[place] = match codes[place] as usize {
                    first if first < place => codes[first],
                    _ => {
                        distinct.push((self.key)(list, index));
                        distinct.len() as u32 - 1
                    }
                };
            }
        }
        let are_equal = lists.into_par_iter().enumerate().all(|(list, places)| {
            let codes = &codes[places];
            codes.iter().enumerate().all(|(index, &code)| {
                if let Some(&far) = codes.get(index + 2 * AHEAD) {
                    prefetch(&distinct, far as usize);
                    prefetch(distinct[codes[index + AHEAD] as usize], 0);
                }
                (self.key)(list, index) == distinct[code as usize]
            })
        });
        are_equal.then_some(codes)
    }
}

/// For each place, the first with its hash. The places of the lists count up from 0.
fn first_places(
    lists: impl IndexedParallelIterator<Item: ExactSizeIterator<Item = (u64, u32)>>,
) -> Vec<u32> {
    let dealt = lists.map(|list| {
        let room = list.len() / SHARDS * 9 / 8;
        let mut shards: Vec<_> = (0..SHARDS).map(|_| Vec::with_capacity(room)).collect();
        for (hash, place) in list {
            shards[(hash >> 32) as usize % SHARDS].push((hash.to_ne_bytes(), place));
        }
        shards
    });
    let dealt: Vec<_> = dealt.collect();
    let total = dealt.iter().flatten().map(Vec::len).sum();
    let firsts: Vec<_> = (0..total).into_par_iter().map(|_: usize| AtomicU32::new(0)).collect();
    (0..SHARDS).into_par_iter().for_each(|shard| {
        let mut known = HashTable::<([u8; 8], u32)>::new();
        for own @ (hash, place) in dealt.iter().flat_map(|shards| &shards[shard]).copied() {
            let entry = known.entry(
                u64::from_ne_bytes(hash),
                |it| it.0 == hash,
                |it| u64::from_ne_bytes(it.0),
            );
            firsts[place as usize].store(entry.or_insert(own).get().1, Relaxed);
        }
    });
    firsts.into_iter().map(AtomicU32::into_inner).collect()
}

#[cfg(test)]
mod tests {
    use std::hash::{BuildHasherDefault, Hasher};

    use super::*;

    #[derive(Default)]
    struct Colliding;

    impl Hasher for Colliding {
        fn write(&mut self, _: &[u8]) {}

        fn finish(&self) -> u64 {
            7
        }
    }

    #[test]
    fn keys_are_numbered_as_they_first_appear_and_never_by_a_shared_hash() {
        let keys: [&[&str]; 3] = [&["b", "a", "b"], &[], &["c", "a"]];
        let lists =
            Lists { lens: vec![3, 0, 2], key: |list: usize, at: usize| keys[list][at].as_bytes() };
        assert_eq!(lists.codes().unwrap(), [0, 1, 0, 2, 1]);
        assert_eq!(lists.codes_by(&BuildHasherDefault::<Colliding>::default()), None);
    }
}
