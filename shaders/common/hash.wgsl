// The hash of a key, as in runner/kernels/hash.rs. It is one to one, with its best bits at the top.

fn hash_key(key: u32) -> u32 {
    let spread = key * 0x9e3779b1u;
    return (spread ^ (spread >> 15u)) * 0x85ebca6bu;
}

// The slot of `hash` among 2^bits, for `bits` from 1 to 32.
fn slot_of(hash: u32, bits: u32) -> u32 {
    return hash >> (32u - bits);
}
