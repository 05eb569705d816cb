// fill: sets words[start..end]. Unlike a clear command, it does not end the pass that it is in.

#include common/thread.wgsl

struct Params {
    start: u32,
    end: u32,
    value: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(THREADS)
fn fill(thread: Thread) {
    for (var at = params.start + grid_start(thread); at < params.end; at += grid_step(thread)) {
        words[at] = params.value;
    }
}
