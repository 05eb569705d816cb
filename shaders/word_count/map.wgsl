// map: where each word of a text of `bytes` starts. A word is a run of bytes above the space.
//
// Writes:  count:  the words that start in each tile.
//          emit:   given `ends`, the prefix sums of those: `starts`, in order.

#include common/scan.wgsl

var<immediate> bytes: u32;
@group(0) @binding(0) var<storage, read> text: array<vec4u>;
@group(0) @binding(1) var<storage, read> ends: array<u32>;
@group(0) @binding(2) var<storage, read_write> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> starts: array<u32>;

const TILE = 16u * THREADS;

// A bit for each of sixteen bytes that starts a word.
fn starts_at(first: u32) -> u32 {
    let at = min(first, max(bytes, 1u) - 1u) / 16u;
    let quad = text[at];
    let tops = (((quad & vec4u(0x7f7f7f7fu)) + 0x5f5f5f5fu) | quad) & vec4u(0x80808080u);
    let fours = ((tops >> vec4u(7u)) * 0x10204080u) >> vec4u(28u);
    let letters = fours.x | (fours.y << 4u) | (fours.z << 8u) | (fours.w << 12u);
    let follows_word = u32(first > 0u && (text[max(at, 1u) - 1u].w >> 24u) > 32u);
    let real = (1u << min(bytes - min(first, bytes), 16u)) - 1u;
    return letters & ~((letters << 1u) | follows_word) & real;
}

@compute @workgroup_size(THREADS)
fn count(thread: Thread) {
    for (var tile = thread.group.x; tile * TILE < max(bytes, 1u); tile += thread.groups.x) {
        let total = workgroup_scan(thread, countOneBits(starts_at(tile * TILE + 16u * thread.index))).total;
        if thread.index == 0u {
            counts[tile] = total;
        }
    }
}

@compute @workgroup_size(THREADS)
fn emit(thread: Thread) {
    for (var tile = thread.group.x; tile * TILE < bytes; tile += thread.groups.x) {
        let first = tile * TILE + 16u * rank(thread);
        var own = starts_at(first);
        let scanned = workgroup_scan(thread, countOneBits(own));
        for (var at = ends[tile] - scanned.total + scanned.before; own != 0u; at++) {
            starts[at] = first + firstTrailingBit(own);
            own &= own - 1u;
        }
    }
}
