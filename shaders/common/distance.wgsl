// Every squared distance from vectors to queries, as the kernels of `l2` store them.
//
// Writes:  distances[row * params.queries + query], with rows counted from `first_row`.
//
// `whole_batches` promises that the queries are a multiple of four.

#include common/vectors.wgsl

struct Params {
    first_row: u32,
    rows: u32,
    bound_rows: u32,
    queries: u32,
}

// The queries that are taken together: four, unless there are fewer in all.
override BATCH = 4u;

var<immediate> params: Params;

#if whole_batches
@group(0) @binding(2) var<storage, read_write> distances: array<vec4f>;

fn store_batch(row: u32, query: u32, batch: vec4f) {
    if row < params.rows && query < params.queries {
        distances[row * (params.queries / 4u) + query / 4u] = batch;
    }
}
#else
@group(0) @binding(2) var<storage, read_write> distances: array<f32>;

fn store_one(row: u32, query: u32, value: f32) {
    if row < params.rows && query < params.queries {
        distances[row * params.queries + query] = value;
    }
}

fn store_batch(row: u32, query: u32, batch: vec4f) {
    store_one(row, query, batch.x);
    if BATCH > 1u {
        store_one(row, query + 1u, batch.y);
        store_one(row, query + 2u, batch.z);
        store_one(row, query + 3u, batch.w);
    }
}
#endif

// Adds a quad's share to the distances from a vector to a batch.
fn add_batch(sums: vec4f, quad: u32, vector: vec4f, batch: mat4x4f) -> vec4f {
    let added = add_distances(sums, quad, batch, vector);
    return select(vec4f(), added, vec4u(0u, 1u, 2u, 2u) < vec4u(BATCH));
}

// One thread finds and stores the distances from a row to the batch that starts at `query`.
fn measure_batch(row: u32, query: u32) {
    var sums = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) {
        sums = add_batch(sums, quad, vector_quad(row, quad), batch_quads(query, quad));
    }
    store_batch(row, query, sums);
}
