// The k least of the (distance, row) pairs that a workgroup is offered. Ties go to the lower row.
//
// In a round the threads make at most THREADS offers in all, and then all call `settle`. At the
// end all call `write_best`. Both need uniform control flow. CAPACITY is a power of two, and more
// than k + THREADS.
//
// Method:  an offer that beats the k-th best so far, the bar, is appended to workgroup memory.
//          When that is nearly full it is sorted and cut to k, which lowers the bar.
// Why:     nearly every offer costs one comparison in registers, and the worst order of rows
//          costs a sort each round, never a wrong answer.

#include common/thread.wgsl

// An entry is a distance's key, and a row. This one pads lists: the largest f32, and no row.
const NO_ENTRY = vec2u(0xff7fffffu, 0xffffffffu);
const SIGN = 0x80000000u;

override CAPACITY = 512u;

@group(0) @binding(5) var<storage, read_write> best_distances: array<f32>;
@group(0) @binding(6) var<storage, read_write> best_rows: array<u32>;

var<workgroup> held: array<vec2u, CAPACITY>;
var<workgroup> held_count: atomic<u32>;
var<private> bar = NO_ENTRY;

// Keys are in the order of their distances, and both zeros have the same one.
fn entry_of(distance: f32, row: u32) -> vec2u {
    let bits = bitcast<u32>(distance);
    return vec2u(select(bits | SIGN, ~bits, bits > SIGN), row);
}

fn distance_of(entry: vec2u) -> f32 {
    return bitcast<f32>(select(~entry.x, entry.x ^ SIGN, entry.x >= SIGN));
}

fn precedes(a: vec2u, b: vec2u) -> bool {
    return select((a.x < b.x), (a.y < b.y), a.x == b.x);
}

fn offer(entry: vec2u) {
    if precedes(entry, bar) {
        held[atomicAdd(&held_count, 1u)] = entry;
    }
}

fn count_held() -> u32 {
    workgroupBarrier();
    let count = atomicLoad(&held_count);
    workgroupBarrier();
    return count;
}

// A bitonic sort, of no more than it takes to cover `count`.
fn sort_held(thread: Thread, count: u32) {
    let size = 2u << firstLeadingBit(max(count, 2u) - 1u);
    for (var at = count + thread.index; at < size; at += THREADS) {
        held[at] = NO_ENTRY;
    }
    for (var run = 2u; run <= size; run <<= 1u) {
        for (var gap = run >> 1u; gap > 0u; gap >>= 1u) {
            workgroupBarrier();
            for (var pair = thread.index; pair < size / 2u; pair += THREADS) {
                let low = 2u * pair - (pair & (gap - 1u));
                let a = held[low];
                let b = held[low + gap];
                if precedes(b, a) == ((low & run) == 0u) {
                    held[low] = b;
                    held[low + gap] = a;
                }
            }
        }
    }
    workgroupBarrier();
}

// Makes room for another round.
fn settle(thread: Thread, k: u32) {
    cut_from(thread, k, CAPACITY - THREADS);
}

// The same, as soon as `least` entries are held: more than k, and CAPACITY - THREADS at most.
fn cut_from(thread: Thread, k: u32, least: u32) {
    let count = count_held();
    if count >= least {
        sort_held(thread, count);
        bar = held[k - 1u];
        if thread.index == 0u {
            atomicStore(&held_count, k);
        }
        workgroupBarrier();
    }
}

// Writes the k least, in order and padded, as list number `list`.
fn write_best(thread: Thread, k: u32, list: u32) {
    let count = count_held();
    sort_held(thread, count);
    for (var at = thread.index; at < k; at += THREADS) {
        let entry = select(NO_ENTRY, held[at], at < count);
        best_distances[list * k + at] = distance_of(entry);
        best_rows[list * k + at] = entry.y;
    }
}
