// build: one dimension's array. At each key's place: 0 if its row fails a test, and else PASSES
// with the row's part of a group's key.

#include common/thread.wgsl

struct Params {
    // Two inclusive ranges each. A value passes if it is in either.
    first_test: vec4u,
    second_test: vec4u,
    rows: u32,
    place: u32,
    shift: u32,
    is_grouped: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> keys: array<u32>;
@group(0) @binding(1) var<storage, read> first_tested: array<u32>;
@group(0) @binding(2) var<storage, read> second_tested: array<u32>;
@group(0) @binding(3) var<storage, read> grouped: array<u32>;
@group(0) @binding(4) var<storage, read_write> codes: array<u32>;

const PASSES = 0x80000000u;

fn passes(test: vec4u, value: u32) -> bool {
    return any(value - test.xz <= test.yw - test.xz);
}

@compute @workgroup_size(THREADS)
fn build(thread: Thread) {
    for (var row = grid_start(thread); row < params.rows; row += grid_step(thread)) {
        let part = (params.is_grouped * (grouped[row] % 1024u)) << params.shift;
        let is_kept = passes(params.first_test, first_tested[row]) & passes(params.second_test, second_tested[row]);
        codes[keys[row] + params.place] = select(0u, PASSES | part, is_kept);
    }
}
