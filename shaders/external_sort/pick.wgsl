// pick: one word of each key of three, with the key's place, in the order that the later words gave.

#include common/thread.wgsl

struct Params {
    len: u32,
    word: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> keys: array<u32>;
@group(0) @binding(1) var<storage, read> order: array<u32>;
@group(0) @binding(2) var<storage, read_write> words: array<u32>;
@group(0) @binding(3) var<storage, read_write> places: array<u32>;

@compute @workgroup_size(THREADS)
fn pick(thread: Thread) {
    for (var at = grid_start(thread); at < params.len; at += grid_step(thread)) {
        let place = select(order[at], at, params.word == 2u);
        words[at] = keys[3u * place + params.word];
        places[at] = place;
    }
}
