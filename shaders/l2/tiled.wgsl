// tiled: squared distances to many queries, as |x|² + |q|² - 2 x·q about a common center.
//
// Reads:   what common/distance.wgsl reads, and what pack_queries wrote.
//
// Method:  a workgroup multiplies 128 rows by TILE_QUERIES queries, 16 components a step, through
//          workgroup memory. It fetches the next step while it multiplies this one. A thread
//          keeps up to 8 x 8 products, and ends by redoing, by differences, any distance that
//          came out below the doubtful share of its norms.
// Why:     a product is one multiply-add where a difference is two operations, and a thread gets
//          64 of them from four loads. Its sums are matrices, not arrays, so that they stay in
//          registers whether or not the compiler unrolls.

#include common/distance.wgsl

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

// An element is one component of four rows, or of four queries.
var<workgroup> step_rows: array<vec4f, 4u * SLAB>;
var<workgroup> step_queries: array<vec4f, DEPTH * 16u>;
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

fn packed_quad(line: u32, quad: u32) -> vec4f {
    return packed[line * query_tiles() * QUERY_QUADS + quad];
}

fn fetch(worker: u32, tile: Place, step: u32) -> Fetched {
    let row = tile.row + worker / 4u * 4u;
    let quad = step * 4u + worker % 4u;
    let line = step * DEPTH + worker / QUERY_QUADS % DEPTH;
    let query_quad = tile.query / 4u + worker % QUERY_QUADS;
    var fetched: Fetched;
    fetched.rows = mat4x4f(
        vector_quad(row, quad),
        vector_quad(row + 1u, quad),
        vector_quad(row + 2u, quad),
        vector_quad(row + 3u, quad),
    );
    fetched.queries = packed_quad(line, query_quad);
    if WIDE {
        fetched.more_queries = packed_quad(line + DEPTH / 2u, query_quad);
    }
    return fetched;
}

fn centered(quad: u32, values: vec4f) -> vec4f {
    let moved = values - center[quad];
    return select(within_row(quad, moved), moved, DIM % DEPTH == 0u);
}

// Puts what was fetched in workgroup memory, and adds it to this thread's share of its rows' norms.
fn stage(worker: u32, step: u32, fetched: Fetched, norms: vec4f) -> vec4f {
    let quad = step * 4u + worker % 4u;
    let k = transpose(mat4x4f(
        centered(quad, fetched.rows[0]),
        centered(quad, fetched.rows[1]),
        centered(quad, fetched.rows[2]),
        centered(quad, fetched.rows[3]),
    ));
    let at = worker % 4u * SLAB + worker / 4u;
    step_rows[at] = k[0];
    step_rows[at + ROW_QUADS] = k[1];
    step_rows[at + 2u * ROW_QUADS] = k[2];
    step_rows[at + 3u * ROW_QUADS] = k[3];
    step_queries[worker] = fetched.queries;
    if WIDE {
        step_queries[worker + WORKERS] = fetched.more_queries;
    }
    return fma(k[3], k[3], fma(k[2], k[2], fma(k[1], k[1], fma(k[0], k[0], norms))));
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
fn multiply(sums: ptr<function, Products>, own: Place, slab: u32, k: u32) {
    let row = slab * SLAB + k * ROW_QUADS + own.row;
    let query = (slab * 4u + k) * QUERY_QUADS + own.query;
    let upper = step_rows[row];
    let left = step_queries[query];
    sums.upper_left = add_outer(sums.upper_left, upper, left);
    if TALL {
        let lower = step_rows[row + LOWER];
        sums.lower_left = add_outer(sums.lower_left, lower, left);
        if WIDE {
            let right = step_queries[query + RIGHT];
            sums.upper_right = add_outer(sums.upper_right, upper, right);
            sums.lower_right = add_outer(sums.lower_right, lower, right);
        }
    }
}

// Every thread must call it, in uniform control flow. It also fills norm_shares.
fn tile_products(worker: u32, tile: Place, own: Place) -> Products {
    var sums = Products();
    var norms = vec4f();
    var fetched = fetch(worker, tile, 0u);
    for (var step = 0u; step < STEPS; step++) {
        workgroupBarrier();
        norms = stage(worker, step, fetched, norms);
        if step + 1u < STEPS {
            fetched = fetch(worker, tile, step + 1u);
        } else {
            norm_shares[worker] = norms;
        }
        workgroupBarrier();
        for (var slab = 0u; slab < 4u; slab++) {
            multiply(&sums, own, slab, 0u);
            multiply(&sums, own, slab, 1u);
            multiply(&sums, own, slab, 2u);
            multiply(&sums, own, slab, 3u);
        }
    }
    return sums;
}

// Stores a row's distances to four queries. Returns 1 if any is doubtful.
fn finish_row(row: u32, query: u32, norms: vec4f, products: vec4f) -> u32 {
    let batch = norms + products;
    store_batch(row, query, batch);
    return u32(any(batch < norms * bitcast<f32>(DOUBTFUL_SHARE_BITS)));
}

// The same for four rows, with a bit for each.
fn finish(tile: Place, quads: Place, products: mat4x4f) -> u32 {
    let at = 4u * quads.row;
    let norms = norm_shares[at] + norm_shares[at + 1u] + norm_shares[at + 2u] + norm_shares[at + 3u];
    let query_norms = packed_quad(STEPS * DEPTH, tile.query / 4u + quads.query);
    let row = tile.row + at;
    let query = tile.query + 4u * quads.query;
    return finish_row(row, query, norms.x + query_norms, products[0])
        | finish_row(row + 1u, query, norms.y + query_norms, products[1]) << 1u
        | finish_row(row + 2u, query, norms.z + query_norms, products[2]) << 2u
        | finish_row(row + 3u, query, norms.w + query_norms, products[3]) << 3u;
}

fn finish_tile(tile: Place, own: Place, sums: Products) {
    var doubtful = finish(tile, own, sums.upper_left);
    if TALL {
        doubtful |= finish(tile, Place(own.row + LOWER, own.query), sums.lower_left) << 4u;
    }
    if WIDE {
        doubtful |= finish(tile, Place(own.row, own.query + RIGHT), sums.upper_right) << 8u;
        doubtful |= finish(tile, Place(own.row + LOWER, own.query + RIGHT), sums.lower_right) << 12u;
    }
    for (; doubtful != 0u; doubtful &= doubtful - 1u) {
        let bit = firstTrailingBit(doubtful);
        let row = tile.row + 4u * (own.row + bit / 4u % 2u * LOWER) + bit % 4u;
        if row < params.rows {
            measure_batch(row, tile.query + 4u * (own.query + bit / 8u * RIGHT));
        }
    }
}

@compute @workgroup_size(WORKERS)
fn tiled(
    @builtin(local_invocation_index) worker: u32,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    // Each four neighbours make a 2 x 2 square, so that every load is shared by a pair of them.
    let own = Place(worker / (2u * COLUMNS) * 2u + worker % 2u, worker / 2u % COLUMNS);
    let tiles = (params.rows + TILE_ROWS - 1u) / TILE_ROWS * query_tiles();
    for (var task = group.x; task < tiles; task += groups.x) {
        let tile = Place(task / query_tiles() * TILE_ROWS, task % query_tiles() * TILE_QUERIES);
        finish_tile(tile, own, tile_products(worker, tile, own));
    }
}
