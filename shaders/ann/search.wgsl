// search: one query's nearest vectors in a graph, by a workgroup, as CAGRA does it.
//
// Writes:  list `query`, the first k of the WIDTH nearest that it keeps.
//
// Method:  in a step, eight threads measure each neighbour of the nearest kept vector that is still
//          open. Then every kept and every new entry counts those before it, which merges them.
// Why:     the visited set, in workgroup memory, remembers one row in each slot. It never fills,
//          and a row that it has forgotten is measured again, and found among those kept.

#include common/best.wgsl
#include common/hash.wgsl
#include common/vectors.wgsl

struct Params {
    first_row: u32,
    rows: u32,
    bound_rows: u32,
    queries: u32,
    first_query: u32,
    k: u32,
}

const DEGREE = 32u;
const TEAM = THREADS / DEGREE;
const VISITED_BITS = 9u;

const NO_ROW = 0xffffffffu;
// In the row of a kept entry whose neighbours have been measured, or of an empty one.
const CLOSED = 0x80000000u;

override WIDTH = 32u;
override BOTH_BEAMS = 2u * WIDTH;

var<immediate> params: Params;
@group(0) @binding(2) var<storage, read> graph: array<u32>;

// Steps take turns with its two halves.
var<workgroup> beams: array<vec2u, BOTH_BEAMS>;
// One more than a row.
var<workgroup> visited: array<u32, 1u << VISITED_BITS>;
var<workgroup> partial_sums: array<f32, THREADS>;
var<workgroup> fresh: array<vec2u, DEGREE>;
// The place of the first open entry, for each half of `beams`.
var<workgroup> first_open: array<atomic<u32>, 2>;

fn opened(entry: vec2u) -> vec2u {
    return vec2u(entry.x, select(entry.y & ~CLOSED, NO_ROW, entry.y == NO_ROW));
}

// A neighbour of `parent`, unless it is known to have been measured.
fn unvisited(parent: u32, neighbour: u32) -> u32 {
    let row = graph[parent * DEGREE + neighbour];
    return select(row, NO_ROW, visited[slot_of(hash_key(row), VISITED_BITS)] == row + 1u);
}

fn share_of_distance(query: u32, row: u32, lane: u32) -> f32 {
    var sum = 0.0;
    for (var first = lane; first < QUADS; first += 4u * TEAM) {
        let at = first + TEAM * vec4u(0u, 1u, 2u, 3u);
        let gaps = mat4x4f(vector_quad(row, at.x), vector_quad(row, at.y), vector_quad(row, at.z), vector_quad(row, at.w))
            - mat4x4f(query_quad(query, at.x), query_quad(query, at.y), query_quad(query, at.z), query_quad(query, at.w));
        sum = add_squares(add_squares(add_squares(add_squares(sum, at.x, gaps[0]), at.y, gaps[1]), at.z, gaps[2]), at.w, gaps[3]);
    }
    return sum;
}

// How many kept entries come before this one.
fn place_in_beam(beam: u32, entry: vec2u) -> u32 {
    var low = 0u;
    var high = WIDTH;
    while low < high {
        let middle = (low + high) / 2u;
        let is_before = precedes(opened(beams[beam + middle]), entry);
        low = select(low, middle + 1u, is_before);
        high = select(middle, high, is_before);
    }
    return low;
}

// Puts an entry after `kept` others, and after the fresh ones that precede it.
fn put(half: u32, entry: vec2u, kept: u32) {
    var place = kept;
    for (var other = 0u; other < DEGREE; other++) {
        place += u32(precedes(fresh[other], opened(entry)));
    }
    if place < WIDTH {
        beams[half * WIDTH + place] = entry;
        if entry.y < CLOSED {
            atomicMin(&first_open[half], place);
        }
    }
}

@compute @workgroup_size(THREADS)
fn search(thread: Thread) {
    let query = params.first_query + thread.group.x;
    let is_measurer = thread.index >= THREADS - DEGREE;
    let own_neighbour = thread.index % DEGREE;
    if thread.index < WIDTH {
        beams[thread.index] = NO_ENTRY;
    }
    var half = 0u;
    var parent = params.rows;
    var parent_place = WIDTH;
    // Searches take about WIDTH steps. The limit keeps within lavapipe's.
    for (var step = 0u; step < 2u * WIDTH + 64u; step++) {
        let row = unvisited(parent, thread.index / TEAM);
        let own_row = unvisited(parent, own_neighbour);
        if row != NO_ROW {
            partial_sums[thread.index] = share_of_distance(query, row, thread.index % TEAM);
        }
        workgroupBarrier();
        var entry = NO_ENTRY;
        var kept = WIDTH;
        if is_measurer && own_row != NO_ROW {
            visited[slot_of(hash_key(own_row), VISITED_BITS)] = own_row + 1u;
            var sum = 0.0;
            for (var lane = 0u; lane < TEAM; lane++) {
                sum += partial_sums[own_neighbour * TEAM + lane];
            }
            entry = entry_of(sum, own_row);
            kept = place_in_beam(half * WIDTH, entry);
            if kept < WIDTH && opened(beams[half * WIDTH + kept]).y == own_row {
                kept = WIDTH;
            }
        }
        if is_measurer {
            fresh[own_neighbour] = select(NO_ENTRY, entry, kept < WIDTH);
            atomicStore(&first_open[1u - half], WIDTH);
        }
        workgroupBarrier();
        if kept < WIDTH {
            put(1u - half, entry, kept);
        }
        if thread.index < WIDTH {
            let closing = vec2u(0u, select(0u, CLOSED, thread.index == parent_place));
            put(1u - half, beams[half * WIDTH + thread.index] | closing, thread.index);
        }
        workgroupBarrier();
        half = 1u - half;
        parent_place = atomicLoad(&first_open[half]);
        if parent_place == WIDTH {
            break;
        }
        parent = beams[half * WIDTH + parent_place].y;
    }
    if thread.index < params.k {
        let entry = opened(beams[half * WIDTH + thread.index]);
        best_distances[query * params.k + thread.index] = distance_of(entry);
        best_rows[query * params.k + thread.index] = entry.y;
    }
}
