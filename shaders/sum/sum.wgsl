// sum: a partial sum of a column for each workgroup.
//
// Reads:   `words` words of values: f32, or i32 with `integers`, or i64 with `wide_values` too.
// Writes:  partials[first_slot + workgroup]: f32, or a wrapping 64-bit integer.
//
// Method:  threads stride across the column, four vec4 loads at a time, and the workgroup folds
//          their sums.
// Why:     neighbouring threads read neighbouring addresses, and four loads in flight keep the
//          memory system busy. The host adds the partial sums, which saves a dispatch.

#include common/reduce.wgsl
#include common/wide.wgsl

struct Params {
    words: u32,
    first_slot: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> values: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> partials: array<Total>;

#if integers
alias Total = Wide;

fn combine(a: Total, b: Total) -> Total {
    return wide_add(a, b);
}

fn total_of(quad: vec4u) -> Total {
#if wide_values
    return wide_add(quad.xy, quad.zw);
#else
    let ints = bitcast<vec4i>(quad);
    return wide_add(wide_add(widen(ints.x), widen(ints.y)), wide_add(widen(ints.z), widen(ints.w)));
#endif
}
#else
alias Total = f32;

fn combine(a: Total, b: Total) -> Total {
    return a + b;
}

fn total_of(quad: vec4u) -> Total {
    let floats = bitcast<vec4f>(quad);
    return (floats.x + floats.y) + (floats.z + floats.w);
}
#endif

@compute @workgroup_size(THREADS)
fn sum(thread: Thread) {
    const TILE = 4u * THREADS;
    let quads = params.words / 4u;
    var total = Total();
    var at = thread.group.x * TILE + thread.index;
    for (; at + 3u * THREADS < quads; at += thread.groups.x * TILE) {
        let front = combine(total_of(values[at]), total_of(values[at + THREADS]));
        let back = combine(total_of(values[at + 2u * THREADS]), total_of(values[at + 3u * THREADS]));
        total = combine(total, combine(front, back));
    }
    // The last tile, in which the last quad may be partly padding.
    for (; at < (params.words + 3u) / 4u; at += THREADS) {
        let real = at * 4u + vec4u(0u, 1u, 2u, 3u) < vec4u(params.words);
        total = combine(total, total_of(select(vec4u(), values[at], real)));
    }
    total = workgroup_reduce(thread, total);
    if thread.index == 0u {
        partials[params.first_slot + thread.group.x] = total;
    }
}
