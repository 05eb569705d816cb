// tournament: the steps that narrow a column down to its first k values in an order.
//
// Reads:   `len` values, which are rows `first_row` on of a level.
// Writes:  winners:  the first value of each whole block of 16, as the next level.
//          gather:   the values and rows of the `blocks` that are `chosen`, and then those of the
//                    `tail` that is in no block, from `tail_row` on; as far as this part has them.
//
// Why:     the first k values are in the k blocks with the first winners. So the column is read
//          once, whatever its order, and only 16 k values of each level are sorted.

#include common/order.wgsl
#include common/thread.wgsl

struct Params {
    flip: u32,
    flip_negative: u32,
    first_row: u32,
    len: u32,
    blocks: u32,
    tail_row: u32,
    tail: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> quads: array<vec4u>;
@group(0) @binding(1) var<storage, read> values: array<u32>;
@group(0) @binding(2) var<storage, read> chosen: array<u32>;
@group(0) @binding(3) var<storage, read_write> kept_values: array<u32>;
@group(0) @binding(4) var<storage, read_write> kept_rows: array<u32>;

const BLOCK = 16u;

fn least_key(quad: vec4u) -> u32 {
    return min(min(to_key(quad.x), to_key(quad.y)), min(to_key(quad.z), to_key(quad.w)));
}

@compute @workgroup_size(THREADS)
fn winners(thread: Thread) {
    for (var block = grid_start(thread); block < params.len / BLOCK; block += grid_step(thread)) {
        let front = min(least_key(quads[4u * block]), least_key(quads[4u * block + 1u]));
        let back = min(least_key(quads[4u * block + 2u]), least_key(quads[4u * block + 3u]));
        kept_values[params.first_row / BLOCK + block] = from_key(min(front, back));
    }
}

@compute @workgroup_size(THREADS)
fn gather(thread: Thread) {
    let in_blocks = params.blocks * BLOCK;
    for (var at = grid_start(thread); at < in_blocks + params.tail; at += grid_step(thread)) {
        var row = params.tail_row + at - in_blocks;
        if at < in_blocks {
            row = chosen[at / BLOCK] * BLOCK + at % BLOCK;
        }
        if row - params.first_row < params.len {
            kept_values[at] = values[row - params.first_row];
            kept_rows[at] = row;
        }
    }
}
