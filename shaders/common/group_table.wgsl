// Adds rows to a global hash table of groups: with `summed`, values of 32 bits, or of 64 with
// `wide_values`.
//
// The shader that includes this has a `table: TableParams` in its `params`, and defines
// `fn load_rows(quad: u32, real: vec4<bool>) -> Rows`. Its entry point calls add_tiles.
//
// Writes:  table, and state.overflowed if a key finds no slot, which voids the pass.
//
// Method:  each thread adds up a run of equal keys by itself. With `staged` a finished run goes to
//          a table in workgroup memory, which is merged into the global one at the end. Only what
//          finds no room there goes to the global table at once.
// Why:     atomics on one address queue up. Runs spare them sorted keys and single groups, and the
//          workgroup's table the frequent keys, which arrive first. Once that is crowded a miss
//          costs three reads of workgroup memory, far less than the global access after it.
//
// Keys:    0 marks an empty slot. Key 0 itself has slot 0, which no other key takes.
// Sums:    a sum is high * 2^32 + low, both signed, so that `high` changes only when `low`
//          overflows, and not whenever a sum crosses zero.

#include common/hash.wgsl
#include common/thread.wgsl

struct TableParams {
    rows: u32,
    tiles_per_group: u32,
    room_bits: u32,
    salt: u32,
    // The pass takes the keys whose hash, under share_mask, is share.
    share: u32,
    share_mask: u32,
}

struct State {
    bits: u32,
    overflowed: atomic<u32>,
    groups: u32,
}

// Some rows of one key, or none if the count is 0.
struct Partial {
    key: u32,
    count: u32,
    low: i32,
    high: i32,
}

// A value is high * 2^32 + low, both signed.
struct Rows {
    keys: vec4u,
    lows: vec4i,
    highs: vec4i,
    real: vec4<bool>,
}

@group(0) @binding(2) var<storage, read_write> state: State;
// A slot is the four words of a Partial, so a row touches one cache line.
@group(0) @binding(3) var<storage, read_write> table: array<atomic<u32>>;

const KEY = 0u;
const COUNT = 1u;
const LOW = 2u;
const HIGH = 3u;
const NO_SLOT = 0xffffffffu;

var<private> table_bits: u32;
// Falls to 0 when the table overflows, so that a void pass ends soon.
var<private> global_probes: u32 = 96u;
var<private> run: Partial;

// What `high` gains when `addend` is added to `low`.
fn carry(low: i32, addend: i32) -> i32 {
    let sum = bitcast<i32>(bitcast<u32>(low) + bitcast<u32>(addend));
    return select(0, (addend >> 31u) | 1, ((low ^ sum) & (addend ^ sum)) < 0);
}

fn hash_of(key: u32) -> u32 {
    return hash_key(key ^ params.table.salt);
}

fn give_up() {
    if global_probes != 0u {
        atomicStore(&state.overflowed, 1u);
        global_probes = 0u;
    }
}

// Finds or claims the key's slot. Steps grow by one: the first stay near, and clusters stay short.
fn global_slot(key: u32) -> u32 {
    if key == 0u {
        return 0u;
    }
    var slot = max(slot_of(hash_of(key), table_bits), 1u);
    var step = 0u;
    for (var probe = 0u; probe < global_probes; probe++) {
        var found = atomicLoad(&table[slot * 4u + KEY]);
        if found == 0u {
            let claim = atomicCompareExchangeWeak(&table[slot * 4u + KEY], 0u, key);
            found = select(claim.old_value, key, claim.exchanged);
        }
        if found == key {
            return slot;
        }
        // Still 0 after a spurious failure, and then the same slot is tried again.
        if found != 0u {
            step++;
            slot = max((slot + step) & ((1u << table_bits) - 1u), 1u);
        }
    }
    give_up();
    return NO_SLOT;
}

// Returns what the word held. Adding 0 is skipped.
fn add_word(slot: u32, word: u32, addend: u32) -> u32 {
    if slot == NO_SLOT || addend == 0u {
        return 0u;
    }
    return atomicAdd(&table[slot * 4u + word], addend);
}

// Every thread must call it, in uniform control flow.
fn add_global(thread: Thread, partial: Partial) {
#if subgroups
    if !subgroupAny(partial.count != 0u) {
        return;
    }
#endif
    var slot = NO_SLOT;
    if partial.count != 0u {
        slot = global_slot(partial.key);
    }
    let low = bitcast<u32>(partial.low);
#if subgroups
    // Atomics of one instruction on one cache line travel as one request. So lanes pair up, and
    // while one adds its sum the other adds its count for it.
    let own = vec3u(slot, LOW, low);
    let other = vec3u(subgroupShuffleXor(slot, 1u), COUNT, subgroupShuffleXor(partial.count, 1u));
    let leads = thread.lane % 2u == 0u;
    let first = select(other, own, leads);
    let second = select(own, other, leads);
    let held_first = add_word(first.x, first.y, first.z);
    let held_second = add_word(second.x, second.y, second.z);
    let held = select(held_second, held_first, leads);
#else
    add_word(slot, COUNT, partial.count);
    let held = add_word(slot, LOW, low);
#endif
    add_word(slot, HIGH, bitcast<u32>(partial.high + carry(bitcast<i32>(held), partial.low)));
}

#if staged
#if wide_values
// Fewer, so that a fourth word fits the same memory.
const LOCAL_SLOTS = 1536u;
var<workgroup> local_highs: array<atomic<i32>, LOCAL_SLOTS>;
#else
const LOCAL_BITS = 11u;
const LOCAL_SLOTS = 1u << LOCAL_BITS;
#endif

var<workgroup> local_keys: array<atomic<u32>, LOCAL_SLOTS>;
var<workgroup> local_lows: array<atomic<i32>, LOCAL_SLOTS>;
// high * 2^16 + count. A workgroup has too few rows to overflow either. With `wide_values`,
// only the count.
var<workgroup> local_tallies: array<atomic<i32>, LOCAL_SLOTS>;
var<workgroup> local_used: atomic<u32>;
var<private> local_probes: u32;

// Double hashing, as a subgroup waits for its longest search. A key may end up in two slots.
fn local_slot(key: u32) -> u32 {
    let hash = hash_key(key);
#if wide_values
    var slot = (slot_of(hash, 16u) * LOCAL_SLOTS) >> 16u;
#else
    var slot = slot_of(hash, LOCAL_BITS);
#endif
    for (var probe = 0u; probe < local_probes; probe++) {
        let place = select(max(slot, 1u), 0u, key == 0u);
        var found = atomicLoad(&local_keys[place]);
        if found == 0u && key != 0u {
            let claim = atomicCompareExchangeWeak(&local_keys[place], 0u, key);
            found = select(claim.old_value, key, claim.exchanged);
            if claim.exchanged {
                atomicAdd(&local_used, 1u);
            }
        }
        if found == key {
            return place;
        }
        slot = (slot + ((hash >> 10u) | 1u)) % LOCAL_SLOTS;
    }
    return NO_SLOT;
}

// Returns whether there was room.
fn add_local(partial: Partial) -> bool {
    let slot = local_slot(partial.key);
    if slot == NO_SLOT {
        return false;
    }
    var high = partial.high;
#if summed
    high += carry(atomicAdd(&local_lows[slot], partial.low), partial.low);
#endif
#if wide_values
    atomicAdd(&local_highs[slot], high);
    high = 0;
#endif
    atomicAdd(&local_tallies[slot], high * 0x10000 + i32(partial.count));
    return true;
}

fn merge_local(thread: Thread) {
    workgroupBarrier();
    for (var start = 0u; start < LOCAL_SLOTS; start += THREADS) {
        // Workgroups start at different slots, or they would all queue for the same keys.
        let slot = (start + grid_start(thread)) % LOCAL_SLOTS;
        let tally = atomicLoad(&local_tallies[slot]);
        let low = atomicLoad(&local_lows[slot]);
        var partial = Partial(atomicLoad(&local_keys[slot]), u32(tally & 0xffff), low, tally >> 16u);
#if wide_values
        partial.high = atomicLoad(&local_highs[slot]);
        // The slots are no multiple of the threads.
        partial.count = select(0u, partial.count, start + thread.index < LOCAL_SLOTS);
#endif
        add_global(thread, partial);
    }
}
#endif

// Every thread must call it, in uniform control flow.
fn end_run(thread: Thread, ends: bool) {
    var partial = run;
    partial.count = select(0u, run.count, ends);
    if params.table.share_mask != 0u && (hash_of(run.key) & params.table.share_mask) != params.table.share {
        partial.count = 0u;
    }
#if staged
    if partial.count != 0u && add_local(partial) {
        partial.count = 0u;
    }
#endif
    add_global(thread, partial);
}

fn add_row(thread: Thread, key: u32, low: i32, high: i32, real: bool) {
    let ends = real && key != run.key;
    end_run(thread, ends);
    if ends {
        run = Partial(key, 1u, low, high);
    } else if real {
        run = Partial(key, run.count + 1u, run.low + low, run.high + high + carry(run.low, low));
    }
}

fn add_tiles(thread: Thread) {
    table_bits = state.bits;
    let quads = select((params.table.rows + 3u) / 4u, 0u, table_bits > params.table.room_bits);
    let first = thread.group.x * params.table.tiles_per_group * THREADS;
    let end = min(first + params.table.tiles_per_group * THREADS, quads);
    for (var tile = first; tile < end; tile += THREADS) {
#if staged
        local_probes = select(16u, 3u, atomicLoad(&local_used) > LOCAL_SLOTS * 7u / 8u);
#endif
        let at = tile + thread.index;
        let left = select(0u, params.table.rows - at * 4u, at < quads);
        let rows = load_rows(min(at, quads - 1u), vec4u(left) > vec4u(0u, 1u, 2u, 3u));
        add_row(thread, rows.keys.x, rows.lows.x, rows.highs.x, rows.real.x);
        add_row(thread, rows.keys.y, rows.lows.y, rows.highs.y, rows.real.y);
        add_row(thread, rows.keys.z, rows.lows.z, rows.highs.z, rows.real.z);
        add_row(thread, rows.keys.w, rows.lows.w, rows.highs.w, rows.real.w);
    }
    end_run(thread, true);
#if staged
    merge_local(thread);
#endif
}
