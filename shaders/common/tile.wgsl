// Dot products of tiles of 128 rows by TILE_QUERIES queries, about a common center.
//
// Reads:   what common/vectors.wgsl reads, and what pack_queries wrote.
//
// The shader that includes this calls run_tiles, and defines `finish_tile(worker, tile, sums)`
// and `finish_square(tile, quads, products) -> u32`, of which four bits count.
//
// Method:  a workgroup takes 16 components a step through workgroup memory. A thread keeps up to
//          8 x 8 products, in four squares of 4 x 4.
// Why:     a product is one multiply-add where a difference is two operations, and a thread gets
//          64 of them from four loads. Its sums are matrices, not arrays, so that they stay in
//          registers whether or not the compiler unrolls.
//          A barrier, or the end of a branch, may wait for every load in flight. So all of a
//          step's loads start after the last barrier of the step before, with no branch around
//          them, and have that step's multiplications in which to arrive.

#include common/vectors.wgsl

const WORKERS = 128u;
const TILE_ROWS = 128u;
const ROW_QUADS = TILE_ROWS / 4u;
const DEPTH = 16u;

// 16, 32 or 64, for which a thread has 4 x 4, 8 x 4 or 8 x 8 products.
override TILE_QUERIES = 64u;
override DOUBTFUL_SHARE_BITS = 0u;
override QUERY_QUADS = TILE_QUERIES / 4u;
override TALL = TILE_QUERIES >= 32u;
override WIDE = TILE_QUERIES == 64u;
override COLUMNS = min(QUERY_QUADS, 8u);
override STEPS = (DIM + DEPTH - 1u) / DEPTH;

// Where a thread's second four rows, and second four queries, are from its first, in quads.
const LOWER = ROW_QUADS / 2u;
const RIGHT = 8u;

// Four components of all the rows, padded so that a subgroup's stores fall in different banks.
const SLAB = 4u * ROW_QUADS + 2u;

@group(0) @binding(3) var<storage, read> center: array<vec4f>;
@group(0) @binding(4) var<storage, read> packed: array<vec4f>;

// An element is one component of four rows, or of four queries. After a barrier, finish_tile may
// use step_rows for its own ends.
var<workgroup> step_rows: array<vec4f, 4u * SLAB>;
var<workgroup> step_queries: array<vec4f, DEPTH * QUERY_QUADS>;
// The norms of four rows come in four shares, side by side.
var<workgroup> norm_shares: array<vec4f, WORKERS>;

// A column of each matrix is one row against four queries.
struct Products {
    upper_left: mat4x4f,
    upper_right: mat4x4f,
    lower_left: mat4x4f,
    lower_right: mat4x4f,
}

// What a thread brings to a step: a quad of each of four rows, and some of the queries.
struct Fetched {
    rows: mat4x4f,
    center: vec4f,
    queries: vec4f,
    more_queries: vec4f,
}

// A place in rows and queries, or in quads of them.
struct Place {
    row: u32,
    query: u32,
}

fn query_tiles() -> u32 {
    return (params.queries + TILE_QUERIES - 1u) / TILE_QUERIES;
}

fn tile_of(task: u32) -> Place {
    return Place(task / query_tiles() * TILE_ROWS, task % query_tiles() * TILE_QUERIES);
}

// Where a thread's squares are in a tile, in quads: upper left, lower left, and then the right.
fn square_of(worker: u32, square: u32) -> Place {
    // Each four neighbours are 2 x 2, so that every load is shared by a pair of them.
    let row = worker / (2u * COLUMNS) * 2u + worker % 2u;
    return Place(row + square % 2u * LOWER, worker / 2u % COLUMNS + square / 2u * RIGHT);
}

// A square's first row and query.
fn corner(tile: Place, quads: Place) -> Place {
    return Place(tile.row + 4u * quads.row, tile.query + 4u * quads.query);
}

fn packed_quad(line: u32, quad: u32) -> vec4f {
    return packed[line * query_tiles() * QUERY_QUADS + quad];
}

// The squared norms of a square's centered rows.
fn row_norms(quads: Place) -> vec4f {
    let at = 4u * quads.row;
    return norm_shares[at] + norm_shares[at + 1u] + norm_shares[at + 2u] + norm_shares[at + 3u];
}

fn query_norms(tile: Place, quads: Place) -> vec4f {
    return packed_quad(STEPS * DEPTH, tile.query / 4u + quads.query);
}

// A squared distance below this share of its two norms may have been lost to cancellation.
fn doubtful_share() -> f32 {
    return bitcast<f32>(DOUBTFUL_SHARE_BITS);
}

fn fetch(worker: u32, tile: Place, step: u32) -> Fetched {
    let quad = step * 4u + worker % 4u;
    let line = step * DEPTH + worker / QUERY_QUADS % DEPTH;
    let query_quad = tile.query / 4u + worker % QUERY_QUADS;
    return Fetched(
        row_quads(four_from(tile.row + worker / 4u * 4u), quad),
        select(vec4f(), center[quad], METRIC == L2),
        packed_quad(line, query_quad),
        packed_quad(line + select(0u, DEPTH / 2u, WIDE), query_quad),
    );
}

fn centered(quad: u32, values: vec4f) -> vec4f {
    return select(within_row(quad, values), values, DIM % DEPTH == 0u);
}

// Puts what was fetched in workgroup memory, and adds it to this thread's share of its rows' norms.
fn stage(worker: u32, step: u32, fetched: Fetched, norms: vec4f) -> vec4f {
    let quad = step * 4u + worker % 4u;
    let k = transpose(mat4x4f(
        centered(quad, fetched.rows[0] - fetched.center),
        centered(quad, fetched.rows[1] - fetched.center),
        centered(quad, fetched.rows[2] - fetched.center),
        centered(quad, fetched.rows[3] - fetched.center),
    ));
    let at = worker % 4u * SLAB + worker / 4u;
    step_rows[at] = k[0];
    step_rows[at + ROW_QUADS] = k[1];
    step_rows[at + 2u * ROW_QUADS] = k[2];
    step_rows[at + 3u * ROW_QUADS] = k[3];
    if TALL || worker < DEPTH * QUERY_QUADS {
        step_queries[worker] = fetched.queries;
    }
    if WIDE {
        step_queries[worker + WORKERS] = fetched.more_queries;
    }
    let shares = fma(k[3], k[3], fma(k[2], k[2], fma(k[1], k[1], fma(k[0], k[0], norms))));
    if step + 1u == STEPS {
        norm_shares[worker] = shares;
    }
    return shares;
}

fn add_outer(sums: mat4x4f, rows: vec4f, batch: vec4f) -> mat4x4f {
    return mat4x4f(
        fma(rows.xxxx, batch, sums[0]),
        fma(rows.yyyy, batch, sums[1]),
        fma(rows.zzzz, batch, sums[2]),
        fma(rows.wwww, batch, sums[3]),
    );
}

// Adds the products of component `k` of a slab.
fn multiply(sums: Products, own: Place, slab: u32, k: u32) -> Products {
    let row = slab * SLAB + k * ROW_QUADS + own.row;
    let query = (slab * 4u + k) * QUERY_QUADS + own.query;
    let upper = step_rows[row];
    let lower = step_rows[row + select(0u, LOWER, TALL)];
    let left = step_queries[query];
    let right = step_queries[query + select(0u, RIGHT, WIDE)];
    // The squares that a narrower tile lacks are never read, so they cost nothing.
    return Products(
        add_outer(sums.upper_left, upper, left),
        add_outer(sums.upper_right, upper, right),
        add_outer(sums.lower_left, lower, left),
        add_outer(sums.lower_right, lower, right),
    );
}

// Returns four bits from finish_square for each of the thread's squares.
fn finish_squares(worker: u32, tile: Place, sums: Products) -> u32 {
    var bits = finish_square(tile, square_of(worker, 0u), sums.upper_left);
    if TALL {
        bits |= finish_square(tile, square_of(worker, 1u), sums.lower_left) << 4u;
    }
    if WIDE {
        bits |= finish_square(tile, square_of(worker, 2u), sums.upper_right) << 8u;
        bits |= finish_square(tile, square_of(worker, 3u), sums.lower_right) << 12u;
    }
    return bits;
}

// Every thread of a workgroup of WORKERS must call it, in uniform control flow.
fn run_tiles(worker: u32, group: u32, groups: u32) {
    let own = square_of(worker, 0u);
    let tiles = (params.rows + TILE_ROWS - 1u) / TILE_ROWS * query_tiles();
    var tile = tile_of(group);
    var fetched = fetch(worker, tile, 0u);
    for (var task = group; task < tiles; task += groups) {
        let next = tile_of(task + groups);
        var sums = Products();
        var norms = vec4f();
        for (var step = 0u; step < STEPS; step++) {
            workgroupBarrier();
            norms = stage(worker, step, fetched, norms);
            workgroupBarrier();
            let last = step + 1u == STEPS;
            let ahead = Place(select(tile.row, next.row, last), select(tile.query, next.query, last));
            fetched = fetch(worker, ahead, select(step + 1u, 0u, last));
            for (var slab = 0u; slab < 4u; slab++) {
                sums = multiply(sums, own, slab, 0u);
                sums = multiply(sums, own, slab, 1u);
                sums = multiply(sums, own, slab, 2u);
                sums = multiply(sums, own, slab, 3u);
            }
        }
        finish_tile(worker, tile, sums);
        tile = next;
    }
}
