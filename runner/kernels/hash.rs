//! The hash of a key. `shaders/common/hash.wgsl` is the same function for the GPU.

/// One to one, with its best bits at the top: take a slot with [`slot_of`], not with a mask.
///
/// One multiplication piles up keys at some strides, which real ids have. Two do not.
#[inline(always)]
pub fn hash_key(key: u32) -> u32 {
    let spread = key.wrapping_mul(0x9e37_79b1);
    (spread ^ (spread >> 15)).wrapping_mul(0x85eb_ca6b)
}

/// The slot of `hash` among `slots`, which can be any number up to 2^32.
#[inline(always)]
pub fn slot_of(hash: u32, slots: usize) -> usize {
    ((u64::from(hash) * slots as u64) >> 32) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_at_any_stride_spread_like_random_ones() {
        const KEYS: u32 = 4096;
        for stride in (0..=20).map(|bits| 1 << bits).chain([10, 1000, 3600, 46_368, 86_400]) {
            let slots = (0..KEYS).map(|i| slot_of(hash_key(i * stride), KEYS as usize));
            let taken = slots.collect::<std::collections::HashSet<_>>().len();
            // Random keys take 63% of the slots.
            assert!(taken > KEYS as usize * 58 / 100, "stride {stride} takes {taken} slots");
        }
    }
}
