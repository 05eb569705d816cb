// probe: a tile of the fact table through every join, and into the table of groups.
//
// Reads:   the foreign keys of JOINS joins, most selective first; `codes`, from build.wgsl; and
//          the two columns of the measure.
//
// Why:     nothing is written between the steps. A quad whose rows have all failed loads no more,
//          so a selective query reads little of its later columns.

#define summed
#include common/group_table.wgsl

struct Params {
    // For each join, what is added to a key to give its place in `codes`.
    places: vec4u,
    // For DISCOUNTED: the inclusive ranges of discounts and of quantities.
    bounds: vec4u,
    table: TableParams,
}

const PROFIT = 1u;
const DISCOUNTED = 2u;

override JOINS = 1u;
override MEASURE = 0u;

var<immediate> params: Params;
@group(0) @binding(4) var<storage, read> codes: array<u32>;
@group(0) @binding(5) var<storage, read> keys0: array<vec4u>;
@group(0) @binding(6) var<storage, read> keys1: array<vec4u>;
@group(0) @binding(7) var<storage, read> keys2: array<vec4u>;
@group(0) @binding(8) var<storage, read> keys3: array<vec4u>;
@group(0) @binding(9) var<storage, read> first_measured: array<vec4u>;
@group(0) @binding(10) var<storage, read> second_measured: array<vec4u>;
@group(0) @binding(11) var<storage, read> quantities: array<vec4u>;

const PASSES = 0x80000000u;

// `so_far` is 0 for a row that has failed, and else PASSES with its parts of a group's key.
fn join(so_far: vec4u, places: vec4u) -> vec4u {
    // Failed rows share one place, which stays in the cache and spares a branch.
    let at = select(vec4u(), places, so_far != vec4u());
    let found = vec4u(codes[at.x], codes[at.y], codes[at.z], codes[at.w]);
    return select(vec4u(), so_far | found, (so_far & found) >= vec4u(PASSES));
}

fn within(so_far: vec4u, values: vec4u, range: vec2u) -> vec4u {
    return select(vec4u(), so_far, values - range.x <= vec4u(range.y - range.x));
}

fn load_rows(at: u32, real: vec4<bool>) -> Rows {
    var kept = join(select(vec4u(), vec4u(PASSES), real), keys0[at] + params.places.x);
    if JOINS > 1u && any(kept != vec4u()) {
        kept = join(kept, keys1[at] + params.places.y);
    }
    if JOINS > 2u && any(kept != vec4u()) {
        kept = join(kept, keys2[at] + params.places.z);
    }
    if JOINS > 3u && any(kept != vec4u()) {
        kept = join(kept, keys3[at] + params.places.w);
    }
    var second = vec4u();
    if MEASURE != 0u && any(kept != vec4u()) {
        second = second_measured[at];
        if MEASURE == DISCOUNTED {
            kept = within(within(kept, second, params.bounds.xy), quantities[at], params.bounds.zw);
        }
    }
    var first = vec4u();
    if any(kept != vec4u()) {
        first = first_measured[at];
    }
    let measure = select(first - second, first * second, MEASURE == DISCOUNTED);
    return Rows(kept & vec4u(~PASSES), bitcast<vec4i>(measure), vec4i(), kept != vec4u());
}

@compute @workgroup_size(THREADS)
fn probe(thread: Thread) {
    add_tiles(thread);
}
