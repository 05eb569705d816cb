// tiled: squared distances to many queries, as |x|² + |q|² - 2 x·q about a common center.
//
// Method:  a thread stores what common/tile.wgsl gives it, and then redoes, by differences, any
//          distance that came out below the doubtful share of its norms.

#include common/distance.wgsl
#include common/tile.wgsl

// Stores a row's distances to four queries. Returns 1 if any is doubtful.
fn finish_row(row: u32, query: u32, norms: vec4f, products: vec4f) -> u32 {
    let batch = norms + products;
    store_batch(row, query, batch);
    return u32(any(batch < norms * doubtful_share()));
}

// The same for four rows, with a bit for each.
fn finish_square(tile: Place, quads: Place, products: mat4x4f) -> u32 {
    let norms = row_norms(quads);
    let others = query_norms(tile, quads);
    let first = corner(tile, quads);
    return finish_row(first.row, first.query, norms.x + others, products[0])
        | finish_row(first.row + 1u, first.query, norms.y + others, products[1]) << 1u
        | finish_row(first.row + 2u, first.query, norms.z + others, products[2]) << 2u
        | finish_row(first.row + 3u, first.query, norms.w + others, products[3]) << 3u;
}

fn finish_tile(worker: u32, tile: Place, sums: Products) {
    for (var doubtful = finish_squares(worker, tile, sums); doubtful != 0u; doubtful &= doubtful - 1u) {
        let bit = firstTrailingBit(doubtful);
        let first = corner(tile, square_of(worker, bit / 4u));
        if first.row + bit % 4u < params.rows {
            measure_batch(first.row + bit % 4u, first.query);
        }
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
