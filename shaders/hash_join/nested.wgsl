// nested: compares every probe row with every build row.
//
// Writes:  the number of pairs in `cursor`, which starts at 0; and the first `room` of them.
//
// Method:  a thread has a probe row. Blocks of the build side pass through workgroup memory twice:
//          to count the row's pairs, and then to write them.

#include common/scan.wgsl

struct Params {
    build_rows: u32,
    first_row: u32,
    rows: u32,
    room: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> build: array<vec4u>;
@group(0) @binding(1) var<storage, read> probe: array<u32>;
@group(0) @binding(2) var<storage, read_write> cursor: atomic<u32>;
@group(0) @binding(3) var<storage, read_write> pairs: array<vec2u>;

var<workgroup> block: array<vec4u, THREADS>;
var<workgroup> group_start: u32;

// Returns the place after the row's last pair.
fn match_row(thread: Thread, start: u32, room: u32) -> u32 {
    let row = grid_start(thread);
    let key = probe[params.first_row + min(row, params.rows - 1u)];
    let quads = (params.build_rows + 3u) / 4u;
    var next = start;
    for (var first = 0u; first < quads; first += THREADS) {
        block[thread.index] = build[min(first + thread.index, quads - 1u)];
        workgroupBarrier();
        for (var at = 0u; at < min(THREADS, quads - first); at++) {
            let equal = select(vec4u(), vec4u(1u, 2u, 4u, 8u), block[at] == vec4u(key));
            for (var bits = equal.x | equal.y | equal.z | equal.w; bits != 0u; bits &= bits - 1u) {
                let build_row = 4u * (first + at) + firstTrailingBit(bits);
                let is_pair = build_row < params.build_rows && row < params.rows;
                if is_pair && next < room {
                    pairs[next] = vec2u(build_row, params.first_row + row);
                }
                next += u32(is_pair);
            }
        }
        workgroupBarrier();
    }
    return next;
}

@compute @workgroup_size(THREADS)
fn join(thread: Thread) {
    let scanned = workgroup_scan(thread, match_row(thread, 0u, 0u));
    if thread.index == 0u {
        group_start = atomicAdd(&cursor, scanned.total);
    }
    match_row(thread, workgroupUniformLoad(&group_start) + scanned.before, params.room);
}
