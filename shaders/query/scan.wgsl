// scan: the frame of a query's kernels. runner/ops/query/fused.rs adds the rest: the columns,
// FOLDS, KINDS, and `do_quad(at, rows)`, which does quad `at`, of which so many rows exist.
//
// Writes:  with `folds`, each workgroup's total of each fold, from slot `first_slot` on.

#include common/reduce.wgsl
#include common/wide.wgsl

struct Params {
    rows: u32,
    first_slot: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read_write> partials: array<Wide>;

const SUM = 0u;
const MIN = 1u;

alias Total = Wide;

var<private> totals: array<Wide, FOLDS>;
// The kind that `combine` folds by.
var<private> reducing: u32;

fn start_of(kind: u32) -> Wide {
    let extreme = select(Wide(0u, 0x80000000u), Wide(0xffffffffu, 0x7fffffffu), kind == MIN);
    return select(extreme, Wide(), kind == SUM);
}

fn fold(kind: u32, a: Wide, b: Wide) -> Wide {
    if kind == SUM {
        return wide_add(a, b);
    }
    return select(a, b, wide_less(b, a) == (kind == MIN));
}

fn combine(a: Total, b: Total) -> Total {
    return fold(reducing, a, b);
}

fn take(at: u32, kind: u32, value: Wide, is_taken: bool) {
    totals[at] = fold(kind, totals[at], select(start_of(kind), value, is_taken));
}

fn wide_quad(front: vec4i, back: vec4i) -> array<Wide, 4> {
    return array(bitcast<Wide>(front.xy), bitcast<Wide>(front.zw), bitcast<Wide>(back.xy), bitcast<Wide>(back.zw));
}

@compute @workgroup_size(THREADS)
fn scan(thread: Thread) {
    #repeat at FOLDS
        totals[at] = start_of(KINDS[at]);
    #done
    for (var at = grid_start(thread); at < (params.rows + 3u) / 4u; at += grid_step(thread)) {
        do_quad(at, params.rows - 4u * at);
    }
#if folds
    #repeat at FOLDS
        reducing = KINDS[at];
        let total = workgroup_reduce(thread, totals[at]);
        if thread.index == 0u {
            partials[(params.first_slot + thread.group.x) * FOLDS + at] = total;
        }
    #done
#endif
}
