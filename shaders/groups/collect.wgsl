// collect: packs the table's groups together, in any order.
//
// Reads:   the table's first 2^bits slots, unless they exceed its room.
// Writes:  groups, as key, count and a 64-bit sum; and their number, to state.groups.
//
// Method:  a workgroup counts the groups in a tile of slots, and reserves their places with one
//          atomic.

#include common/scan.wgsl

struct State {
    bits: u32,
    overflowed: u32,
    groups: atomic<u32>,
}

var<immediate> room_bits: u32;
@group(0) @binding(0) var<storage, read> table: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> state: State;
@group(0) @binding(2) var<storage, read_write> groups: array<vec4u>;

var<workgroup> tile_start: u32;

@compute @workgroup_size(THREADS)
fn collect(thread: Thread) {
    // A table is a whole number of tiles.
    const TILE = 4u * THREADS;
    let slots = select(1u << state.bits, 0u, state.bits > room_bits);
    for (var tile = thread.group.x * TILE; tile < slots; tile += thread.groups.x * TILE) {
        var held: array<vec4u, 4>;
        var found = 0u;
        for (var turn = 0u; turn < 4u; turn++) {
            held[turn] = table[tile + turn * THREADS + thread.index];
            found += u32(held[turn].y != 0u);
        }
        let scanned = workgroup_scan(thread, found);
        if thread.index == 0u {
            tile_start = atomicAdd(&state.groups, scanned.total);
        }
        var place = workgroupUniformLoad(&tile_start) + scanned.before;
        for (var turn = 0u; turn < 4u; turn++) {
            let slot = held[turn];
            if slot.y != 0u {
                // In the table the low word is signed.
                groups[place] = vec4u(slot.xyz, slot.w - (slot.z >> 31u));
                place++;
            }
        }
    }
}
