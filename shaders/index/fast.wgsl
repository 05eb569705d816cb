// fast: a static tree of 16 keys to a node, laid out as in runner/kernels/index/fast.rs.
//
// Writes:  build:   `built`, from `size` sorted keys.
//          search:  answers, from `nodes`.
//
// Method:  four lanes read a node together, a quad each, for four probes at once.
// Why:     a thread that read a whole node would ask the cache for its line four times.

#include common/lookup.wgsl

@group(0) @binding(0) var<storage, read> nodes: array<vec4u>;
@group(0) @binding(1) var<storage, read> keys: array<u32>;
@group(0) @binding(2) var<storage, read_write> built: array<u32>;

const NODE = 16u;

fn entries_of(level: u32) -> u32 {
    return params.size >> (4u * level);
}

fn nodes_of(level: u32) -> u32 {
    return entries_of(level) / NODE + 1u;
}

@compute @workgroup_size(THREADS)
fn build(thread: Thread) {
    var start = 0u;
    for (var above = params.levels; above > 0u; above--) {
        let level = above - 1u;
        for (var at = grid_start(thread); at < NODE * nodes_of(level); at += grid_step(thread)) {
            var key = NONE;
            if at < entries_of(level) {
                key = keys[((at + 1u) << (4u * level)) - 1u];
            }
            built[start + at] = key;
        }
        start += NODE * nodes_of(level);
    }
}

// How many of a quad's keys are at most the bound; plus 32 if one is equal to it.
fn tally(quad: vec4u, bound: u32) -> u32 {
    let passing = vec4u(quad <= vec4u(bound));
    return passing.x + passing.y + passing.z + passing.w + select(0u, 32u, any(quad == vec4u(bound)));
}

// A byte for each of four nodes.
fn tally_nodes(at: vec4u, quarter: u32, bounds: vec4u) -> u32 {
    let quads = 4u * at + quarter;
    return tally(nodes[quads.x], bounds.x) | (tally(nodes[quads.y], bounds.y) << 8u)
        | (tally(nodes[quads.z], bounds.z) << 16u) | (tally(nodes[quads.w], bounds.w) << 24u);
}

fn last_at_most(thread: Thread, bounds: vec4u) -> Last {
    var ranks = vec4u();
    var start = 0u;
    var is_equal = vec4(false);
    for (var above = params.levels; above > 0u; above--) {
#if subgroups
        var tallies = tally_nodes(start + ranks, thread.lane % 4u, bounds);
        tallies += subgroupShuffleXor(tallies, 1u);
        tallies += subgroupShuffleXor(tallies, 2u);
#else
        var tallies = 0u;
        for (var quarter = 0u; quarter < 4u; quarter++) {
            tallies += tally_nodes(start + ranks, quarter, bounds);
        }
#endif
        let each = vec4u(tallies) >> vec4u(0u, 8u, 16u, 24u);
        // A key that ends a node is met on the way down, and not in the leaf after it.
        is_equal |= (each & vec4u(0xe0u)) != vec4u();
        ranks = min(NODE * ranks + (each & vec4u(31u)), vec4u(entries_of(above - 1u)));
        start += nodes_of(above - 1u);
    }
    // Padding is equal to the highest bound too.
    if any(bounds == vec4u(NONE)) {
        let last = NODE * (start - nodes_of(0u)) + max(params.size, 1u) - 1u;
        is_equal &= (bounds != vec4u(NONE)) | vec4(nodes[last / 4u][last % 4u] == NONE);
    }
    return Last(ranks - 1u, select(~bounds, bounds, is_equal));
}

@compute @workgroup_size(THREADS)
fn search(thread: Thread) {
#if subgroups
    answer_probes(thread, 4u);
#else
    answer_probes(thread, 1u);
#endif
}
