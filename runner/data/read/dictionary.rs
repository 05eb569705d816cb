//! Numbering keys by their first appearance, on all threads.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use anyhow::{Result, ensure};
use hashbrown::DefaultHashBuilder;
use hashbrown::hash_table::HashTable;
use rayon::prelude::*;

/// Each shard of the hashes has a table of its own, which is then small enough for a cache.
const SHARDS: usize = 128;

/// The code of every key of the lists, end to end. It does not depend on the hashes.
pub fn codes<K: Copy + Eq + Hash + Send + Sync>(lists: &[Vec<K>]) -> Result<Vec<u32>> {
    let total: usize = lists.iter().map(Vec::len).sum();
    ensure!(u32::try_from(total).is_ok(), "there are too many keys to number in 32 bits");
    let starts =
        lists.iter().scan(0, |end, list| Some(std::mem::replace(end, *end + list.len() as u32)));
    let hasher = DefaultHashBuilder::default();
    // Each key's hash and place, by shard.
    let dealt = lists.par_iter().zip(starts.collect::<Vec<_>>()).map(|(keys, start)| {
        let mut shards = vec![Vec::new(); SHARDS];
        for (key, place) in keys.iter().zip(start..) {
            let hash = hasher.hash_one(key);
            shards[(hash >> 32) as usize % SHARDS].push((hash, *key, place));
        }
        shards
    });
    let dealt: Vec<_> = dealt.collect();
    let firsts: Vec<_> = (0..total).map(|_| AtomicU32::new(0)).collect();
    (0..SHARDS).into_par_iter().for_each(|shard| {
        let mut known = HashTable::<(u64, K, u32)>::new();
        for own @ (hash, key, place) in dealt.iter().flat_map(|shards| &shards[shard]) {
            let entry = known.entry(*hash, |it| it.0 == *hash && it.1 == *key, |it| it.0);
            firsts[*place as usize].store(entry.or_insert(*own).get().2, Relaxed);
        }
    });
    let (mut codes, mut next) =
        (firsts.into_iter().map(AtomicU32::into_inner).collect::<Vec<_>>(), 0);
    for place in 0..total {
        let is_first = codes[place] as usize == place;
        codes[place] = if is_first { next } else { codes[codes[place] as usize] };
        next += u32::from(is_first);
    }
    Ok(codes)
}
