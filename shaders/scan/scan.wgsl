// scan: inclusive prefix sums of words, which wrap.
//
// Reads:   `words` values; with `segments`, a bit of `heads` for each, from bit `first_row` on.
// Writes:  reduce:     totals[workgroup].
//          sweep:      after `reduce` on the same grid, `sums`.
//          look_back:  the same alone.
//          Each part of a column starts from carried[part], and leaves carried[part + 1].
//
// Method:  a subgroup takes ROWS rows of a quad to a lane, and scans them with shuffles.
// Why:     loads and stores are coalesced, and values never pass through workgroup memory.

#include common/carry.wgsl
#include common/look_back.wgsl

struct Params {
    words: u32,
    first_row: u32,
    part: u32,
    // The tiles of a workgroup of `reduce` and `sweep`.
    turns: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> values: array<vec4u>;
@group(0) @binding(1) var<storage, read> heads: array<u32>;
@group(0) @binding(2) var<storage, read_write> sums: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> totals: array<Carry>;
@group(0) @binding(4) var<storage, read_write> carried: array<u32>;

const ROWS = 6u;
const TILE_QUADS = ROWS * THREADS;

struct Placed {
    // Sums from the start of the subgroup's rows.
    quads: array<vec4u, ROWS>,
    // A bit for each of those that follows a head there.
    closed: u32,
    // What the subgroups before this one hand on.
    before: Carry,
    total: Carry,
}

fn tile_count() -> u32 {
    return (params.words + 4u * TILE_QUADS - 1u) / (4u * TILE_QUADS);
}

fn quad_at(thread: Thread, tile: u32, row: u32) -> u32 {
#if subgroups
    return tile * TILE_QUADS + (thread.subgroup * ROWS + row) * thread.lanes + thread.lane;
#else
    return tile * TILE_QUADS + thread.index * ROWS + row;
#endif
}

fn heads_of(quad: u32) -> u32 {
#if segments
    let bit = params.first_row + 4u * quad;
    return (heads[bit / 32u] >> (bit % 32u)) & 15u;
#else
    return 0u;
#endif
}

fn where_open(closed: u32, sum: u32) -> vec4u {
    return select(vec4u(), vec4u(sum), (vec4u(closed) & vec4u(1u, 2u, 4u, 8u)) == vec4u());
}

// Whatever lies beyond the end only spoils sums that lie beyond it too.
fn place(thread: Thread, tile: u32) -> Placed {
    var placed: Placed;
    var all_heads = 0u;
    #repeat row ROWS
        let at = min(quad_at(thread, tile, row), (params.words - 1u) / 4u);
        placed.quads[row] = values[at];
        all_heads |= heads_of(at) << (4u * row);
    #done
    var rows_before = Carry();
    #repeat row ROWS
        let own_heads = (all_heads >> (4u * row)) & 15u;
        var quad = placed.quads[row];
        quad.y += where_open(own_heads, quad.x).y;
        quad.z += where_open(own_heads, quad.y).z;
        quad.w += where_open(own_heads, quad.z).w;
        let lanes = subgroup_carry(thread, Carry(quad.w, min(own_heads, 1u)));
        let before = then(rows_before, lanes.before);
        let closed = (own_heads | (0u - own_heads)) & 15u;
        placed.quads[row] = quad + where_open(closed, before.sum);
        placed.closed |= (closed | (15u * before.restarts)) << (4u * row);
        rows_before = then(rows_before, lanes.total);
    #done
#if subgroups
    if thread.lane + 1u < thread.lanes {
        rows_before = Carry();
    }
#endif
    let subgroups = workgroup_carry(thread, rows_before);
    placed.before = subgroups.before;
    placed.total = subgroups.total;
    return placed;
}

fn total_of(thread: Thread, tile: u32) -> Carry {
    return place(thread, tile).total;
}

fn hold(placed: Placed) {}

fn write_tile(thread: Thread, tile: u32, before: Carry, placed: Placed) {
    var start = Carry();
    if params.part > 0u {
        start.sum = carried[params.part];
    }
    let sum = then(then(start, before), placed.before).sum;
    let last = (params.words - 1u) / 4u;
    #repeat row ROWS
        let at = quad_at(thread, tile, row);
        let quad = placed.quads[row] + where_open(placed.closed >> (4u * row), sum);
        if at <= last {
            sums[at] = quad;
        }
        // Only the last part can end within a quad.
        if at == last {
            carried[params.part + 1u] = quad.w;
        }
    #done
}

@compute @workgroup_size(THREADS)
fn reduce(thread: Thread) {
    let first = thread.group.x * params.turns;
    var total = Carry();
    for (var tile = first; tile < first + params.turns; tile++) {
        total = then(total, total_of(thread, tile));
    }
    if thread.index == 0u {
        totals[thread.group.x] = total;
    }
}

@compute @workgroup_size(THREADS)
fn sweep(thread: Thread) {
    let each = (thread.group.x + THREADS - 1u) / THREADS;
    let own = rank(thread) * each;
    var share = Carry();
    for (var group = own; group < min(own + each, thread.group.x); group++) {
        share = then(share, totals[group]);
    }
    var before = workgroup_carry(thread, share).total;
    let first = thread.group.x * params.turns;
    for (var tile = first; tile < min(first + params.turns, tile_count()); tile++) {
        let placed = place(thread, tile);
        write_tile(thread, tile, before, placed);
        before = then(before, placed.total);
    }
}

@compute @workgroup_size(THREADS)
fn look_back(thread: Thread) {
    walk_tiles(thread);
}
