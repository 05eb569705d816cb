// reverse: a directed graph with every edge turned round, in CSR form.
//
// Reads:   offsets and targets.
// Writes:  in_offsets, which the host zeroes first, and in_targets, whose rows are in any order.
//
// Method:  `count` leaves each vertex's in-degree in in_offsets[vertex + 1]. `sum_tiles` and
//          `scan_tiles` make that the start of its row, and `scatter` moves it on to the end.
// Why:     a thread takes an edge, not a row, so hubs need no special care.

#include common/scan.wgsl

struct Params {
    vertices: u32,
    // The edges to count or scatter.
    first: u32,
    end: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> offsets: array<u32>;
@group(0) @binding(1) var<storage, read> targets: array<u32>;
@group(0) @binding(2) var<storage, read_write> in_offsets: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> in_targets: array<u32>;
// One for each workgroup, of which there are THREADS at most.
@group(0) @binding(4) var<storage, read_write> tile_sums: array<u32>;

@compute @workgroup_size(THREADS)
fn count(thread: Thread) {
    for (var edge = params.first + grid_start(thread); edge < params.end; edge += grid_step(thread)) {
        atomicAdd(&in_offsets[targets[edge] + 1u], 1u);
    }
}

// The first vertex of this workgroup's tile, and the one after its last.
fn tile_of(thread: Thread) -> vec2u {
    let vertices = (params.vertices + thread.groups.x - 1u) / thread.groups.x;
    return min((thread.group.x + vec2u(0u, 1u)) * vertices, vec2u(params.vertices));
}

@compute @workgroup_size(THREADS)
fn sum_tiles(thread: Thread) {
    let tile = tile_of(thread);
    var sum = 0u;
    for (var vertex = tile.x + thread.index; vertex < tile.y; vertex += THREADS) {
        sum += atomicLoad(&in_offsets[vertex + 1u]);
    }
    sum = workgroup_scan(thread, sum).total;
    if thread.index == 0u {
        tile_sums[thread.group.x] = sum;
    }
}

@compute @workgroup_size(THREADS)
fn scan_tiles(thread: Thread) {
    let tile = tile_of(thread);
    var before = 0u;
    if thread.index < thread.group.x {
        before = tile_sums[thread.index];
    }
    before = workgroup_scan(thread, before).total;
    for (var first = tile.x; first < tile.y; first += THREADS) {
        let vertex = first + rank(thread);
        var degree = 0u;
        if vertex < tile.y {
            degree = atomicLoad(&in_offsets[vertex + 1u]);
        }
        let scanned = workgroup_scan(thread, degree);
        if vertex < tile.y {
            atomicStore(&in_offsets[vertex + 1u], before + scanned.before);
        }
        before += scanned.total;
    }
}

fn row_of(edge: u32) -> u32 {
    var row = 0u;
    for (var left = params.vertices; left > 1u; left -= left / 2u) {
        row += select(0u, left / 2u, offsets[row + left / 2u] <= edge);
    }
    return row;
}

@compute @workgroup_size(THREADS)
fn scatter(thread: Thread) {
    for (var edge = params.first + grid_start(thread); edge < params.end; edge += grid_step(thread)) {
        in_targets[atomicAdd(&in_offsets[targets[edge] + 1u], 1u)] = row_of(edge);
    }
}
