// sample, sketch and clear: estimate the number of groups, and empty a table of the right size.
//
// Reads:   `rows` keys. The host zeroes `sketches` first.
// Writes:  state, and the table's first 2^bits slots, unless they exceed its room.
//
// Method:  HyperLogLog, with a register for each thread. Two random samples are sketched first.
//          If they agree, they have met nearly every key. If not, all the keys are sketched.
// Why:     a table that is too large falls out of the cache, and one that is too small costs a
//          second pass. A sample alone falls far short on skewed keys, and a full sketch alone
//          would add half again to the traffic of a call with few groups.

#include common/hash.wgsl
#include common/reduce.wgsl

struct Params {
    rows: u32,
    // The size of the table, or 0 to choose it.
    bits: u32,
    room_bits: u32,
}

struct State {
    bits: u32,
    overflowed: u32,
    groups: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> keys: array<vec4u>;
// Of one sample, of the other, and of all the keys.
@group(0) @binding(1) var<storage, read_write> sketches: array<array<atomic<u32>, THREADS>, 3>;
@group(0) @binding(2) var<storage, read_write> state: State;
@group(0) @binding(3) var<storage, read_write> table: array<vec4u>;

const REGISTER_BITS = 8u;
const_assert THREADS == 1u << REGISTER_BITS;

var<workgroup> registers: array<atomic<u32>, THREADS>;
var<workgroup> shared_total: Total;

alias Total = f32;

fn combine(a: Total, b: Total) -> Total {
    return a + b;
}

fn workgroup_sum(thread: Thread, value: f32) -> f32 {
    let total = workgroup_reduce(thread, value);
    if thread.index == 0u {
        shared_total = total;
    }
    return workgroupUniformLoad(&shared_total);
}

fn observe(key: u32) {
    let hash = hash_key(key);
    let place = slot_of(hash, REGISTER_BITS);
    let rarity = countLeadingZeros((hash << REGISTER_BITS) | (THREADS >> 1u)) + 1u;
    if rarity > atomicLoad(&registers[place]) {
        atomicMax(&registers[place], rarity);
    }
}

fn publish(thread: Thread, which: u32) {
    workgroupBarrier();
    atomicMax(&sketches[which][thread.index], atomicLoad(&registers[thread.index]));
}

// This thread's register in each sketch.
fn published(thread: Thread, which: u32) -> u32 {
    return atomicLoad(&sketches[which][thread.index]);
}

// `rows` must not be 0.
@compute @workgroup_size(THREADS)
fn sample(thread: Thread) {
    const DRAWS = 8u;
    var drawn: array<u32, DRAWS>;
    for (var draw = 0u; draw < DRAWS; draw++) {
        let row = hash_key(grid_start(thread) * DRAWS + draw) % params.rows;
        drawn[draw] = keys[row / 4u][row % 4u];
    }
    for (var draw = 0u; draw < DRAWS; draw++) {
        observe(drawn[draw]);
    }
    publish(thread, thread.group.x % 2u);
}

@compute @workgroup_size(THREADS)
fn sketch(thread: Thread) {
    let disagreements = workgroup_sum(thread, f32(published(thread, 0u) != published(thread, 1u)));
    // The last three keys may be left out: it is only an estimate.
    let quads = select(params.rows / 4u, 0u, disagreements < 8.0);
    for (var at = grid_start(thread); at < quads; at += 2u * grid_step(thread)) {
        let first = keys[at];
        let second = keys[min(at + grid_step(thread), quads - 1u)];
        for (var lane = 0u; lane < 4u; lane++) {
            observe(first[lane]);
            observe(second[lane]);
        }
    }
    publish(thread, 2u);
}

// A table at most two thirds full, and far emptier while that is cheap.
fn chosen_bits(thread: Thread) -> u32 {
    const CHEAP_BITS = 18u;
    let rarity = max(max(published(thread, 0u), published(thread, 1u)), published(thread, 2u));
    let groups = 0.718 * f32(THREADS * THREADS) / workgroup_sum(thread, exp2(-f32(rarity)));
    let needed = u32(ceil(log2(1.5 * groups)));
    return max(needed, min(needed + 4u, min(CHEAP_BITS, params.room_bits)));
}

@compute @workgroup_size(THREADS)
fn clear(thread: Thread) {
    var bits = params.bits;
    if params.bits == 0u {
        bits = chosen_bits(thread);
    }
    if grid_start(thread) == 0u {
        state = State(bits, 0u, 0u);
    }
    let slots = select(1u << bits, 0u, bits > params.room_bits);
    for (var slot = grid_start(thread); slot < slots; slot += grid_step(thread)) {
        table[slot] = vec4u();
    }
}
