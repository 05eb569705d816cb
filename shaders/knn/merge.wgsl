// merge: the k least of each span of a query's entries.
//
// Reads:   `entries` distances for each query, with their rows. If NUMBERED, an entry's row is
//          its place among them.
// Writes:  list `group.y` of query `group.x`.
//
// Why:     few workgroups run here, so the time is that of waiting for loads. A thread starts
//          those of four rounds at once.

#include common/best.wgsl

struct Params {
    entries: u32,
    span: u32,
    k: u32,
}

override NUMBERED = 0u;

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> distances: array<f32>;
@group(0) @binding(1) var<storage, read> rows: array<u32>;

fn entry_at(query: u32, place: u32, end: u32) -> vec2u {
    let at = query * params.entries + min(place, end - 1u);
    var row = place;
    if NUMBERED == 0u {
        row = rows[at];
    }
    return select(NO_ENTRY, entry_of(distances[at], row), place < end);
}

@compute @workgroup_size(THREADS)
fn merge(thread: Thread) {
    let query = thread.group.x;
    let first = thread.group.y * params.span;
    let end = min(first + params.span, params.entries);
    for (var start = first; start < end; start += 4u * THREADS) {
        let places = start + thread.index + THREADS * vec4u(0u, 1u, 2u, 3u);
        let a = entry_at(query, places.x, end);
        let b = entry_at(query, places.y, end);
        let c = entry_at(query, places.z, end);
        let d = entry_at(query, places.w, end);
        var keys = vec4u(a.x, b.x, c.x, d.x);
        var ids = vec4u(a.y, b.y, c.y, d.y);
        for (var round = 0u; round < 4u; round++) {
            settle(thread, params.k);
            offer(vec2u(keys.x, ids.x));
            keys = keys.yzwx;
            ids = ids.yzwx;
        }
    }
    write_best(thread, params.k, query * thread.groups.y + thread.group.y);
}
