//! Seeded inputs that are the same on every machine and thread count.

use std::ops::Range;

use anyhow::Result;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Zipf;
use rayon::prelude::*;

use super::{Array, Element};

pub type Rng = Xoshiro256PlusPlus;

/// The seed of one named stream of a case, unrelated to its other streams.
pub fn stream(seed: u64, name: &str) -> u64 {
    name.bytes().fold(mix(seed), |state, byte| mix(state ^ u64::from(byte)))
}

/// Spreads every bit of `value` over the result, one to one.
pub fn mix(value: u64) -> u64 {
    let mut state = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    for _ in 0..3 {
        state = (state ^ (state >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    }
    state ^ (state >> 32)
}

/// A key for `index` that looks random, and differs for every other index under one seed.
pub fn scattered_key(index: u32, seed: u64) -> u32 {
    // A Feistel network is one to one whatever its round function.
    let (mut left, mut right) = (index >> 16, index & 0xffff);
    for round in 0..3 {
        let noise = mix(seed ^ (round << 16 | u64::from(right))) as u32 & 0xffff;
        (left, right) = (right, left ^ noise);
    }
    left << 16 | right
}

/// `len` draws of `draw`, on all threads.
pub fn random<T: Element>(len: usize, seed: u64, draw: impl Fn(&mut Rng) -> T + Sync) -> Array {
    const CHUNK: usize = 1 << 14;
    let mut array = Array::zeroed(T::DTYPE, &[len]);
    array.cast_mut::<T>().par_chunks_mut(CHUNK).enumerate().for_each(|(index, chunk)| {
        let mut rng = Rng::seed_from_u64(mix(seed) ^ index as u64);
        chunk.fill_with(|| draw(&mut rng));
    });
    array
}

pub fn uniform(len: usize, seed: u64, range: Range<f32>) -> Array {
    random(len, seed, |rng| rng.random_range(range.clone()))
}

/// Draws ranks in `0..count`: uniformly if `skew` is 0, else by Zipf's law with that exponent.
pub fn ranks(count: usize, skew: f64) -> Result<impl Fn(&mut Rng) -> u32 + Sync> {
    let count = u32::try_from(count.max(1))?;
    let zipf = if skew > 0.0 { Some(Zipf::new(f64::from(count), skew)?) } else { None };
    Ok(move |rng: &mut Rng| match zipf {
        Some(zipf) => (rng.sample(zipf) as u32).clamp(1, count) - 1,
        None => rng.random_range(0..count),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_depend_on_the_seed_and_not_on_the_threads() {
        let draw = |seed| random(100_000, seed, |rng| rng.random::<u32>());
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        assert_eq!(draw(1), one_thread.install(|| draw(1)));
        assert_ne!(draw(1), draw(2));
    }

    #[test]
    fn scattered_keys_are_distinct() {
        let keys: std::collections::HashSet<_> =
            (0..200_000).map(|i| scattered_key(i, 7)).collect();
        assert_eq!(keys.len(), 200_000);
    }
}
