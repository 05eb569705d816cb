// Answering probes from an index, a quad at a time, as runner/kernels/index/mod.rs describes.
//
// The shader that includes this defines `fn last_at_most(thread: Thread, bounds: vec4u) -> Last`.
// Every thread calls that in uniform control flow; the lanes of a team give it the same bounds.

#include common/thread.wgsl

struct Params {
    probes: u32,
    lookup: u32,
    // The index's keys, or its root.
    size: u32,
    levels: u32,
}

var<immediate> params: Params;
@group(0) @binding(6) var<storage, read> probes: array<vec4u>;
@group(0) @binding(7) var<storage, read_write> answers: array<vec4u>;

const NONE = 0xffffffffu;

const POINT = 0u;
const RANGE = 1u;

// The last entry whose key is at most a bound. Its row is NONE if there is none.
struct Last {
    rows: vec4u,
    keys: vec4u,
}

fn answer_probes(thread: Thread, team: u32) {
    let quads = (params.probes + 3u) / 4u;
    let teams = THREADS / team;
    // A range starts after the keys that are below its low end.
    let lowered = vec4u(1u, 0u, 1u, 0u) * u32(params.lookup == RANGE);
    for (var first = thread.group.x * teams; first < quads; first += thread.groups.x * teams) {
        let at = first + rank(thread) / team;
        let quad = probes[min(at, quads - 1u)];
        let last = last_at_most(thread, quad - lowered);
        let ranks = select(last.rows + 1u, vec4u(), quad < lowered);
        if at < quads && rank(thread) % team == 0u {
            answers[at] = select(ranks, select(vec4u(NONE), last.rows, last.keys == quad), params.lookup == POINT);
        }
    }
}
