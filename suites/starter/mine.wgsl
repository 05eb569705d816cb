// The squared distance from every vector to every query, with a thread for each vector.
//
// breakeven binds variables by their names, and fills `params` from the bench's parameters.

override TILE: u32 = 64;

struct Params {
    size: u32,
    dim: u32,
    queries: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> vectors: array<f32>;
@group(0) @binding(2) var<storage, read> queries: array<f32>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(TILE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let row = id.x;
    if row >= params.size {
        return;
    }
    for (var query = 0u; query < params.queries; query++) {
        var sum = 0.0;
        for (var i = 0u; i < params.dim; i++) {
            let difference = vectors[row * params.dim + i] - queries[query * params.dim + i];
            sum += difference * difference;
        }
        result[row * params.queries + query] = sum;
    }
}
