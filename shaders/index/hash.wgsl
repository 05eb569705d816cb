// hash: point look-ups in the table of a join, of 2^levels buckets.

#include common/join_table.wgsl
#include common/lookup.wgsl

@group(0) @binding(2) var<storage, read> runs: array<u32>;

fn row_of(payload: u32) -> u32 {
    if payload >= RUN {
        return runs[(payload & ~RUN) + 1u];
    }
    return payload - 1u;
}

fn last_at_most(thread: Thread, bounds: vec4u) -> Last {
    let found = find(bounds, vec4(true), params.levels);
    return Last(vec4u(row_of(found.x), row_of(found.y), row_of(found.z), row_of(found.w)), bounds);
}

@compute @workgroup_size(THREADS)
fn search(thread: Thread) {
    answer_probes(thread, 1u);
}
