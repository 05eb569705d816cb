// pack_queries: the queries as common/tile.wgsl reads them, with a workgroup for each.
//
// Writes:  center: the mean of a few evenly spaced queries, padded with zeros.
//          packed: a line of `padded_queries` for each padded component, holding
//          -2 (query - center), and then a line of |query - center|². Padding is zero.
//          Unless CENTERED, the center is the origin.
//
// Why:     any center gives the same distances, and one among the data keeps the norms small, so
//          that few distances cancel. With a few queries, each workgroup can find it alone.

#include common/reduce.wgsl

struct Params {
    queries: u32,
    dim: u32,
    padded_queries: u32,
    padded_dim: u32,
}

const SAMPLES = 16u;

override CENTERED = 1u;

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> queries: array<f32>;
@group(0) @binding(1) var<storage, read_write> center: array<f32>;
@group(0) @binding(2) var<storage, read_write> packed: array<f32>;

alias Total = f32;

fn combine(a: Total, b: Total) -> Total {
    return a + b;
}

fn mean_component(k: u32) -> f32 {
    var sum = 0.0;
    for (var index = 0u; index < SAMPLES; index++) {
        sum += queries[index * params.queries / SAMPLES * params.dim + k];
    }
    return sum / f32(SAMPLES);
}

@compute @workgroup_size(THREADS)
fn pack_queries(thread: Thread) {
    for (var query = thread.group.x; query < params.padded_queries; query += thread.groups.x) {
        var norm = 0.0;
        for (var k = thread.index; k < params.padded_dim; k += THREADS) {
            var mean = 0.0;
            var centered = 0.0;
            if k < params.dim && query < params.queries {
                mean = select(0.0, mean_component(k), CENTERED == 1u);
                centered = queries[query * params.dim + k] - mean;
            }
            if query == 0u {
                center[k] = mean;
            }
            packed[k * params.padded_queries + query] = -2.0 * centered;
            norm = fma(centered, centered, norm);
        }
        norm = workgroup_reduce(thread, norm);
        if thread.index == 0u {
            packed[params.padded_dim * params.padded_queries + query] = norm;
        }
    }
}
