// build: the table of a hash join, in four kernels, over items start..end.
//
// Reads:   `keys`, the whole build side.
// Writes:  `slots`, which are the buckets of common/join_table.wgsl; `runs`; and `state`.
//
// Method:  `insert` gives each distinct key one slot, and counts its other rows. Only if there
//          are any, `allot` makes room for each key's rows and `gather` fills it.
// Why:     a slot for every row would make duplicates quadratic to insert, and a list of them
//          slow to read. A slot is claimed through its payload alone, as atomics have 32 bits.

#include common/join_table.wgsl
#include common/scan.wgsl

struct Params {
    start: u32,
    end: u32,
    bits: u32,
}

struct Slot {
    // Until `allot`: the key, plus the number of its rows beyond the first.
    key: atomic<u32>,
    payload: atomic<u32>,
}

var<immediate> params: Params;
@group(0) @binding(2) var<storage, read> keys: array<u32>;
@group(0) @binding(3) var<storage, read_write> slots: array<Slot>;
@group(0) @binding(4) var<storage, read_write> runs: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> cleared_buckets: array<vec4u>;

var<workgroup> first_run_word: u32;

// Over buckets.
@compute @workgroup_size(THREADS)
fn clear(thread: Thread) {
    for (var at = params.start + grid_start(thread); at < params.end; at += grid_step(thread)) {
        cleared_buckets[at] = vec4u();
    }
    if grid_start(thread) == 0u {
        atomicStore(&state.pairs, 0u);
        atomicStore(&state.tasks, 0u);
        atomicStore(&state.run_words, 0u);
        atomicStore(&state.has_runs, 0u);
        atomicStore(&state.has_long_runs, 0u);
        atomicStore(&state.crowded, 0u);
        atomicStore(&state.too_many_pairs, 0u);
    }
}

fn insert_row(row: u32) {
    let key = keys[row];
    var at = 2u * slot_of(hash_key(key), params.bits);
    for (var step = 0u; step < MOST_STEPS; step++) {
        let claim = atomicCompareExchangeWeak(&slots[at].payload, 0u, row + 1u);
        if claim.exchanged {
            atomicAdd(&slots[at].key, key);
            return;
        }
        // The exchange may fail for no reason.
        if claim.old_value == 0u {
            continue;
        }
        // The slot's own key may not be there yet.
        if keys[(claim.old_value & ~PASSED) - 1u] == key {
            atomicAdd(&slots[at].key, 1u);
            atomicStore(&state.has_runs, 1u);
            return;
        }
        if at % 2u == 1u {
            atomicOr(&slots[at].payload, PASSED);
        }
        at = (at + 1u) & ((2u << params.bits) - 1u);
    }
    atomicStore(&state.crowded, 1u);
}

// Over rows.
@compute @workgroup_size(THREADS)
fn insert(thread: Thread) {
    for (var row = params.start + grid_start(thread); row < params.end; row += grid_step(thread)) {
        insert_row(row);
    }
}

// Over slots.
@compute @workgroup_size(THREADS)
fn allot(thread: Thread) {
    if atomicLoad(&state.has_runs) == 0u {
        return;
    }
    let first = params.start + thread.group.x * THREADS;
    for (var tile = first; tile < params.end; tile += grid_step(thread)) {
        let at = tile + thread.index;
        var payload = 0u;
        var others = 0u;
        if at < params.end {
            payload = atomicLoad(&slots[at].payload);
        }
        let row = (payload & ~PASSED) - 1u;
        if payload != 0u {
            others = atomicLoad(&slots[at].key) - keys[row];
        }
        let words = workgroup_scan(thread, select(0u, others + 2u, others > 0u));
        if thread.index == 0u {
            first_run_word = atomicAdd(&state.run_words, words.total);
        }
        let run = workgroupUniformLoad(&first_run_word) + words.before;
        if others > 0u {
            atomicStore(&slots[at].key, keys[row]);
            atomicStore(&slots[at].payload, RUN | (payload & PASSED) | run);
            atomicStore(&runs[run], 1u);
            atomicStore(&runs[run + 1u], row);
        }
        if others >= LONGEST_SHORT_RUN {
            atomicStore(&state.has_long_runs, 1u);
        }
    }
}

fn join_run(row: u32, payload: u32) {
    let run = payload & ~RUN;
    if payload >= RUN && atomicLoad(&runs[run + 1u]) != row {
        atomicStore(&runs[run + 1u + atomicAdd(&runs[run], 1u)], row);
    }
}

// Over rows.
@compute @workgroup_size(THREADS)
fn gather(thread: Thread) {
    if atomicLoad(&state.has_runs) == 0u {
        return;
    }
    let step = grid_step(thread);
    for (var row = params.start + grid_start(thread); row < params.end; row += 4u * step) {
        let rows = row + vec4u(0u, 1u, 2u, 3u) * step;
        let at = min(rows, vec4u(params.end - 1u));
        let quad = vec4u(keys[at.x], keys[at.y], keys[at.z], keys[at.w]);
        let payloads = find(quad, rows == at, params.bits);
        join_run(rows.x, payloads.x);
        join_run(rows.y, payloads.y);
        join_run(rows.z, payloads.z);
        join_run(rows.w, payloads.w);
    }
}
