// sorted: binary search in an array of `size` keys. With `rows`, those stand for the positions.
//
// Method:  a thread's four searches advance together, so that their loads overlap.

#include common/lookup.wgsl

@group(0) @binding(0) var<storage, read> keys: array<u32>;
@group(0) @binding(1) var<storage, read> rows: array<u32>;

fn keys_at(at: vec4u) -> vec4u {
    return vec4u(keys[at.x], keys[at.y], keys[at.z], keys[at.w]);
}

fn last_at_most(thread: Thread, bounds: vec4u) -> Last {
    var at = vec4u();
    for (var left = params.size; left > 1u; left -= left / 2u) {
        let next = at + left / 2u;
        at = select(at, next, keys_at(next) <= bounds);
    }
    let found = keys_at(at);
#if rows
    at = vec4u(rows[at.x], rows[at.y], rows[at.z], rows[at.w]);
#endif
    return Last(select(vec4u(NONE), at, (found <= bounds) & vec4(params.size > 0u)), found);
}

@compute @workgroup_size(THREADS)
fn search(thread: Thread) {
    answer_probes(thread, 1u);
}
