// scan: the k nearest to each query, among each span of the rows that it picks.
//
// Reads:   one part of the vectors, whose first row is `part_start`; picks, as PICKS says.
// Writes:  list `first_list + group.y` of the `lists` that query `group.x` has.
//
// Method:  teams of lanes find distances directly, and offer them to the workgroup's selection,
//          so none is stored. Without subgroups a thread takes a row. Neighbouring workgroups
//          take the same rows against different queries, so the rows come from the cache.
//          A picked row that is in another part is left to that part's dispatch.

#include common/best.wgsl
#include common/team.wgsl
#include common/vectors.wgsl

struct Params {
    first_row: u32,
    rows: u32,
    bound_rows: u32,
    queries: u32,
    part_start: u32,
    k: u32,
    // A query's picks have positions from 0 to `positions`. This dispatch starts among them.
    positions: u32,
    first_position: u32,
    span: u32,
    first_list: u32,
    lists: u32,
    block_shift: u32,
}

// Every row of the part.
const ALL = 0u;
// The rows that picks lists for the query.
const LISTED = 1u;
// The same, but the vectors are copies of those rows, in the order of the lists.
const GATHERED = 2u;
// The rows of the k blocks that picks lists for the query.
const BLOCKS = 3u;

override PICKS = ALL;

var<immediate> params: Params;
@group(0) @binding(2) var<storage, read> picks: array<u32>;

// The row at a position, or none.
fn picked_row(query: u32, position: u32) -> u32 {
    if PICKS == ALL {
        return params.part_start + position;
    }
    let at = min(position, params.positions - 1u);
    if PICKS == BLOCKS {
        let block = picks[query * params.k + (at >> params.block_shift)];
        let row = block << params.block_shift | (at & ((1u << params.block_shift) - 1u));
        return select(row, NO_ENTRY.y, block == NO_ENTRY.y);
    }
    return picks[query * params.positions + at];
}

// Where in this part that row's vector is. Any other wraps around, or lies beyond `rows`.
fn address(query: u32, position: u32) -> u32 {
    if PICKS == GATHERED {
        return query * params.positions + position - params.part_start;
    }
    return picked_row(query, position) - params.part_start;
}

// For four rows: their squared distances or dot products, and both sides' squared norms.
struct Sums {
    main: vec4f,
    norms: vec4f,
    query_norm: f32,
}

fn add_quad(sums: Sums, rows: vec4u, query: u32, quad: u32) -> Sums {
    let four = row_quads(rows, quad);
    if METRIC == L2 {
        return Sums(add_distances(sums.main, quad, four, query_quad(query, quad)), vec4f(), 0.0);
    }
    let other = within_row(quad, query_quad(query, quad));
    return Sums(
        sums.main + other * four,
        add_distances(sums.norms, quad, four, vec4f()),
        add_products(sums.query_norm, other, other),
    );
}

fn offer_row(query: u32, position: u32, end: u32, main: f32, norm: f32, query_norm: f32) {
    var distance = main;
    if METRIC == DOT {
        distance = -main;
    } else if METRIC == COSINE {
        distance = 1.0 - main * inverse_length(norm) * inverse_length(query_norm);
    }
    let row = picked_row(query, position);
    if position < end && address(query, position) < params.rows && row != NO_ENTRY.y {
        offer(entry_of(distance, row));
    }
}

#if subgroups
// Offers the rows at up to THREADS positions.
fn scan_round(thread: Thread, query: u32, start: u32, end: u32) {
    let team = team_size(thread);
    let lane = thread.lane & (team - 1u);
    let own = rank(thread) / team * 4u;
    for (var first = start; first < end; first += 4u * THREADS / team) {
        let at = first + own;
        let rows = vec4u(
            address(query, at),
            address(query, at + 1u),
            address(query, at + 2u),
            address(query, at + 3u),
        );
        var sums = Sums();
        for (var quad = 0u; quad < QUADS; quad += team) {
            sums = add_quad(sums, rows, query, quad + lane);
        }
        let main = team_total(team, lane, sums.main);
        var norms = vec2f();
        if METRIC == COSINE {
            norms.x = team_total(team, lane, sums.norms);
            norms.y = team_total(team, lane, vec4f(sums.query_norm));
        }
        if lane < 4u {
            offer_row(query, at + lane, end, main, norms.x, norms.y);
        }
    }
}
#else
fn scan_round(thread: Thread, query: u32, start: u32, end: u32) {
    let at = start + thread.index;
    if at < end {
        let rows = vec4u(address(query, at));
        var sums = Sums();
        for (var quad = 0u; quad < QUADS; quad++) {
            sums = add_quad(sums, rows, query, quad);
        }
        offer_row(query, at, end, sums.main.x, sums.norms.x, sums.query_norm);
    }
}
#endif

@compute @workgroup_size(THREADS)
fn scan(thread: Thread) {
    let query = thread.group.x;
    let first = params.first_position + thread.group.y * params.span;
    let end = min(first + params.span, params.positions);
    for (var start = first; start < end; start += THREADS) {
        settle(thread, params.k);
        scan_round(thread, query, start, min(start + THREADS, end));
    }
    write_best(thread, params.k, query * params.lists + params.first_list + thread.group.y);
}
