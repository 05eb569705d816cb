// Squared distances from vectors to queries, by differences, four components (a quad) at a time.
//
// Reads:   `rows` vectors from `first_row`, of the `bound_rows` that are bound; all the queries.
// Writes:  distances[row * params.queries + query], with rows counted from `first_row`.
//
// Loads beyond the last row, component or query repeat the last, so they need no branch.
// `whole_batches` promises that the queries are a multiple of four.

struct Params {
    first_row: u32,
    rows: u32,
    bound_rows: u32,
    queries: u32,
}

override DIM = 128u;
override QUADS = (DIM + 3u) / 4u;
// Rows are made of aligned quads, which load at once. Otherwise components load singly.
override ALIGNED = DIM % 4u == 0u;
// The vectors lie column by column. A column is a quad if ALIGNED, and otherwise a component.
override TRANSPOSED = 0u;
// The queries that are taken together: four, unless there are fewer in all.
override BATCH = 4u;

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> vectors: array<vec4f>;
@group(0) @binding(1) var<storage, read> queries: array<vec4f>;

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

fn components_of(quad: u32) -> vec4u {
    return 4u * quad + vec4u(0u, 1u, 2u, 3u);
}

// Zeroes what lies beyond the last component.
fn within_row(quad: u32, values: vec4f) -> vec4f {
    if ALIGNED {
        return select(vec4f(), values, quad < QUADS);
    }
    return select(vec4f(), values, components_of(quad) < vec4u(DIM));
}

fn vector_quad(row: u32, quad: u32) -> vec4f {
    let bound_row = params.first_row + min(row, params.rows - 1u);
    let start = select(bound_row * select(DIM, QUADS, ALIGNED), bound_row, TRANSPOSED == 1u);
    let stride = select(1u, params.bound_rows, TRANSPOSED == 1u);
    if ALIGNED {
        return vectors[start + min(quad, QUADS - 1u) * stride];
    }
    let at = start + min(components_of(quad), vec4u(DIM - 1u)) * stride;
    let i = at / 4u;
    let j = at % 4u;
    return vec4f(vectors[i.x][j.x], vectors[i.y][j.y], vectors[i.z][j.z], vectors[i.w][j.w]);
}

fn query_quad(query: u32, quad: u32) -> vec4f {
    let row = min(query, params.queries - 1u);
    if ALIGNED {
        return queries[row * QUADS + min(quad, QUADS - 1u)];
    }
    let at = row * DIM + min(components_of(quad), vec4u(DIM - 1u));
    let i = at / 4u;
    let j = at % 4u;
    return vec4f(queries[i.x][j.x], queries[i.y][j.y], queries[i.z][j.z], queries[i.w][j.w]);
}

// One quad of each query in the batch that starts at `query`.
fn batch_quads(query: u32, quad: u32) -> mat4x4f {
    return mat4x4f(
        query_quad(query, quad),
        query_quad(query + 1u, quad),
        query_quad(query + 2u, quad),
        query_quad(query + 3u, quad),
    );
}

fn add_squares(sum: f32, quad: u32, difference: vec4f) -> f32 {
    let d = within_row(quad, difference);
    return fma(d.w, d.w, fma(d.z, d.z, fma(d.y, d.y, fma(d.x, d.x, sum))));
}

// Adds a quad's share to the distances from a vector to a batch.
fn add_batch(sums: vec4f, quad: u32, vector: vec4f, batch: mat4x4f) -> vec4f {
    var added = vec4f(add_squares(sums.x, quad, vector - batch[0]), 0.0, 0.0, 0.0);
    if BATCH > 1u {
        added.y = add_squares(sums.y, quad, vector - batch[1]);
    }
    if BATCH > 2u {
        added.z = add_squares(sums.z, quad, vector - batch[2]);
        added.w = add_squares(sums.w, quad, vector - batch[3]);
    }
    return added;
}

// One thread finds and stores the distances from a row to the batch that starts at `query`.
fn measure_batch(row: u32, query: u32) {
    var sums = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) {
        sums = add_batch(sums, quad, vector_quad(row, quad), batch_quads(query, quad));
    }
    store_batch(row, query, sums);
}
