// Vectors and queries, four components (a quad) at a time. With `half` the vectors are f16.
//
// The shader that includes this declares `params`, by which it reads `rows` vectors from
// `first_row`, of the `bound_rows` that are bound, and all its `queries`.
//
// Loads beyond the last row, component or query repeat the last, so they need no branch.

const L2 = 0u;
const DOT = 1u;
const COSINE = 2u;

// A vector whose squared norm is no larger has no direction.
const LEAST_NORM = 1e-30;

override METRIC = L2;
override DIM = 128u;
override QUADS = (DIM + 3u) / 4u;
// Rows are made of aligned quads, which load at once. Otherwise components load singly.
override ALIGNED = DIM % 4u == 0u;
// The vectors lie column by column. A column is a quad if ALIGNED, and otherwise a component.
override TRANSPOSED = 0u;

#if half
@group(0) @binding(0) var<storage, read> vectors: array<vec2u>;

fn stored_quad(at: u32) -> vec4f {
    let bits = vectors[at];
    return vec4f(unpack2x16float(bits.x), unpack2x16float(bits.y));
}

fn stored_component(at: u32) -> f32 {
    return unpack2x16float(vectors[at / 4u][at / 2u % 2u] >> (at % 2u * 16u)).x;
}
#else
@group(0) @binding(0) var<storage, read> vectors: array<vec4f>;

fn stored_quad(at: u32) -> vec4f {
    return vectors[at];
}

fn stored_component(at: u32) -> f32 {
    return vectors[at / 4u][at % 4u];
}
#endif

@group(0) @binding(1) var<storage, read> queries: array<vec4f>;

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
        return stored_quad(start + min(quad, QUADS - 1u) * stride);
    }
    let at = start + min(components_of(quad), vec4u(DIM - 1u)) * stride;
    return vec4f(
        stored_component(at.x),
        stored_component(at.y),
        stored_component(at.z),
        stored_component(at.w),
    );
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

// One quad of each query in the batch of four that starts at `query`.
fn batch_quads(query: u32, quad: u32) -> mat4x4f {
    return mat4x4f(
        query_quad(query, quad),
        query_quad(query + 1u, quad),
        query_quad(query + 2u, quad),
        query_quad(query + 3u, quad),
    );
}

// One quad of each of four rows.
fn row_quads(rows: vec4u, quad: u32) -> mat4x4f {
    return mat4x4f(
        vector_quad(rows.x, quad),
        vector_quad(rows.y, quad),
        vector_quad(rows.z, quad),
        vector_quad(rows.w, quad),
    );
}

fn four_from(first: u32) -> vec4u {
    return first + vec4u(0u, 1u, 2u, 3u);
}

fn add_products(sum: f32, a: vec4f, b: vec4f) -> f32 {
    return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}

fn add_squares(sum: f32, quad: u32, values: vec4f) -> f32 {
    let kept = within_row(quad, values);
    return add_products(sum, kept, kept);
}

// Adds a quad's share to the squared distances from each of `four` to `other`.
fn add_distances(sums: vec4f, quad: u32, four: mat4x4f, other: vec4f) -> vec4f {
    return vec4f(
        add_squares(sums.x, quad, four[0] - other),
        add_squares(sums.y, quad, four[1] - other),
        add_squares(sums.z, quad, four[2] - other),
        add_squares(sums.w, quad, four[3] - other),
    );
}

// What scales a vector of this squared norm to unit length.
fn inverse_length(norm: f32) -> f32 {
    return select(0.0, inverseSqrt(max(norm, LEAST_NORM)), norm > LEAST_NORM);
}
