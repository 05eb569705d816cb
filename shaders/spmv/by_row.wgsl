// by_row: y = A x, with a team of lanes for each row of A.
//
// Why:     a team about as wide as a row is long reads it in whole cache lines. One long row
//          holds up its team, and in the end the grid.

#include common/thread.wgsl

override TEAM = 1u;

var<immediate> rows: u32;
@group(0) @binding(0) var<storage, read> offsets: array<u32>;
@group(0) @binding(1) var<storage, read> columns: array<u32>;
@group(0) @binding(2) var<storage, read> values: array<f32>;
@group(0) @binding(3) var<storage, read> x: array<f32>;
@group(0) @binding(4) var<storage, read_write> y: array<f32>;

fn product(at: u32, end: u32) -> f32 {
    let within = min(at, end - 1u);
    return select(0.0, values[within] * x[columns[within]], at < end);
}

@compute @workgroup_size(THREADS)
fn multiply(thread: Thread) {
#if subgroups
    let team = min(TEAM, thread.lanes);
#else
    let team = 1u;
#endif
    let teams = THREADS / team;
    let lane = rank(thread) % team;
    for (var first = thread.group.x * teams; first < rows; first += thread.groups.x * teams) {
        let row = first + rank(thread) / team;
        let end = offsets[min(row + 1u, rows)];
        var sum = 0.0;
        for (var at = offsets[min(row, rows)] + lane; at < end; at += 4u * team) {
            sum += (product(at, end) + product(at + team, end))
                + (product(at + 2u * team, end) + product(at + 3u * team, end));
        }
#if subgroups
        for (var distance = 1u; distance < team; distance <<= 1u) {
            sum += subgroupShuffleXor(sum, distance);
        }
#endif
        if row < rows && lane == 0u {
            y[row] = sum;
        }
    }
}
