// tiled: for each query, the least distance in each block of 4 to 128 consecutive rows.
//
// Writes:  minima[query * blocks + first_block + block], with blocks counted from `first_row`.
//
// Method:  a thread reduces each square that common/tile.wgsl gives it to four minima, one for
//          each query, and the workgroup reduces those to blocks. A square in which a squared
//          distance may have cancelled is redone by differences.
// Why:     a query's k nearest rows lie in its k blocks of least minimum, which `scan` then reads
//          again. So selecting costs this kernel one `min` for each distance, with no atomics
//          and no list to overflow, whatever the order of the rows.

#include common/tile.wgsl
#include common/vectors.wgsl

struct Params {
    first_row: u32,
    rows: u32,
    bound_rows: u32,
    queries: u32,
    first_block: u32,
    blocks: u32,
    block_shift: u32,
}

var<immediate> params: Params;
@group(0) @binding(2) var<storage, read_write> minima: array<f32>;

fn slot_of(quads: Place) -> u32 {
    return quads.row * QUERY_QUADS + quads.query;
}

fn least(a: vec4f, b: vec4f, c: vec4f, d: vec4f) -> vec4f {
    return min(min(a, b), min(c, d));
}

fn inverse_lengths(norms: vec4f) -> vec4f {
    return vec4f(
        inverse_length(norms.x),
        inverse_length(norms.y),
        inverse_length(norms.z),
        inverse_length(norms.w),
    );
}

// The products are -2 x·q. For dot and cosine, a minimum need only be in the distances' order.
fn finish_square(tile: Place, quads: Place, p: mat4x4f) -> u32 {
    if METRIC == DOT {
        step_rows[slot_of(quads)] = least(p[0], p[1], p[2], p[3]);
        return 0u;
    }
    let norms = row_norms(quads);
    if METRIC == COSINE {
        let s = inverse_lengths(norms);
        // A query with no direction is as far from every row.
        let has_direction = sign(inverse_lengths(query_norms(tile, quads)));
        let low = least(p[0] * s.x, p[1] * s.y, p[2] * s.z, p[3] * s.w);
        step_rows[slot_of(quads)] = low * has_direction;
        return 0u;
    }
    let others = query_norms(tile, quads);
    let low = others + least(p[0] + norms.x, p[1] + norms.y, p[2] + norms.z, p[3] + norms.w);
    step_rows[slot_of(quads)] = low;
    let longest = max(max(norms.x, norms.y), max(norms.z, norms.w));
    return u32(any(low < (longest + others) * doubtful_share()));
}

fn least_by_differences(first: Place) -> vec4f {
    var sums = mat4x4f();
    for (var quad = 0u; quad < QUADS; quad++) {
        let rows = row_quads(four_from(first.row), quad);
        let batch = batch_quads(first.query, quad);
        sums[0] = add_distances(sums[0], quad, batch, rows[0]);
        sums[1] = add_distances(sums[1], quad, batch, rows[1]);
        sums[2] = add_distances(sums[2], quad, batch, rows[2]);
        sums[3] = add_distances(sums[3], quad, batch, rows[3]);
    }
    return least(sums[0], sums[1], sums[2], sums[3]);
}

fn store_minimum(query: u32, block: u32, minimum: f32) {
    if query < params.queries {
        minima[query * params.blocks + params.first_block + block] = minimum;
    }
}

fn finish_tile(worker: u32, tile: Place, sums: Products) {
    workgroupBarrier();
    for (var doubtful = finish_squares(worker, tile, sums); doubtful != 0u; doubtful &= doubtful - 1u) {
        let quads = square_of(worker, firstTrailingBit(doubtful) / 4u);
        let first = corner(tile, quads);
        if first.row < params.rows && first.query < params.queries {
            step_rows[slot_of(quads)] = least_by_differences(first);
        }
    }
    workgroupBarrier();
    // Rows beyond the last repeat it, but have not been redone.
    let filled = min(ROW_QUADS, (params.rows - tile.row + 3u) / 4u);
    let height = 1u << (params.block_shift - 2u);
    for (var item = worker; item / QUERY_QUADS * height < filled; item += WORKERS) {
        let quads = Place(item / QUERY_QUADS * height, item % QUERY_QUADS);
        var low = step_rows[slot_of(quads)];
        for (var row = quads.row + 1u; row < min(quads.row + height, filled); row++) {
            low = min(low, step_rows[slot_of(Place(row, quads.query))]);
        }
        let first = corner(tile, quads);
        let block = first.row >> params.block_shift;
        store_minimum(first.query, block, low.x);
        store_minimum(first.query + 1u, block, low.y);
        store_minimum(first.query + 2u, block, low.z);
        store_minimum(first.query + 3u, block, low.w);
    }
}

@compute @workgroup_size(WORKERS)
fn tiled(
    @builtin(local_invocation_index) worker: u32,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    run_tiles(worker, group.x, groups.x);
}
