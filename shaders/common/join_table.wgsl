// The table of a hash join, once built, and how keys are found in it.
//
// A bucket is two slots of a key and a payload, so most lookups take one 16-byte load. A payload
// of 0 marks an empty slot, which leaves every key free for use. Otherwise it is a row plus one,
// or RUN with the place in `runs` of a count that is followed by as many rows.

#include common/hash.wgsl

const RUN = 0x80000000u;
// In a bucket's second payload: some key found it full, and went on to the next.
const PASSED = 0x40000000u;

// The most steps that placing a key takes. Only keys made to collide come near it.
const MOST_STEPS = 1024u;

// A longer run is not left to the workgroup that matches it.
const LONGEST_SHORT_RUN = 128u;

struct State {
    // The cursor of the result, with a cache line to itself.
    @size(128) pairs: atomic<u32>,
    tasks: atomic<u32>,
    run_words: atomic<u32>,
    // The rest are flags.
    has_runs: atomic<u32>,
    has_long_runs: atomic<u32>,
    crowded: atomic<u32>,
    too_many_pairs: atomic<u32>,
}

@group(0) @binding(0) var<storage, read> buckets: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> state: State;

// The key's payload; or PASSED if it may be further on; or 0. Slots fill in order, so a key
// that matches an empty first slot is not in the second.
fn search_bucket(bucket: vec4u, key: u32) -> u32 {
    let second = select(bucket.w & PASSED, bucket.w & ~PASSED, bucket.z == key);
    return select(second, bucket.y, bucket.x == key);
}

// The payloads of the `wanted` keys in a table of 2^bits buckets, or 0. The four lookups advance
// together, so that their loads overlap.
fn find(keys: vec4u, wanted: vec4<bool>, bits: u32) -> vec4u {
    let hashes = vec4u(hash_key(keys.x), hash_key(keys.y), hash_key(keys.z), hash_key(keys.w));
    var at = hashes >> vec4u(32u - bits);
    var found = select(vec4u(), vec4u(PASSED), wanted);
    for (var step = 0u; step < MOST_STEPS; step++) {
        let open = found == vec4u(PASSED);
        if !any(open) {
            return found;
        }
        // Finished lookups share one bucket, which stays in the cache and spares a branch.
        let from_bucket = select(vec4u(), at, open);
        let searched = vec4u(
            search_bucket(buckets[from_bucket.x], keys.x),
            search_bucket(buckets[from_bucket.y], keys.y),
            search_bucket(buckets[from_bucket.z], keys.z),
            search_bucket(buckets[from_bucket.w], keys.w),
        );
        found = select(found, searched, open);
        at = (at + 1u) & vec4u((1u << bits) - 1u);
    }
    return select(found, vec4u(), found == vec4u(PASSED));
}
