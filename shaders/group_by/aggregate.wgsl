// aggregate: adds `rows` keys to the table of groups, and with `summed` as many values: i32, or i64
// with `wide_values`.

#include common/group_table.wgsl

struct Params {
    table: TableParams,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> keys: array<vec4u>;
@group(0) @binding(1) var<storage, read> values: array<vec4i>;

fn load_rows(at: u32, real: vec4<bool>) -> Rows {
#if wide_values
    let front = values[2u * at];
    let back = values[min(2u * at + 1u, (params.table.rows - 1u) / 2u)];
    let lows = vec4i(front.xz, back.xz);
    return Rows(keys[at], lows, vec4i(front.yw, back.yw) - (lows >> vec4u(31u)), real);
#else
#if summed
    return Rows(keys[at], values[at], vec4i(), real);
#else
    return Rows(keys[at], vec4i(), vec4i(), real);
#endif
#endif
}

@compute @workgroup_size(THREADS)
fn aggregate(thread: Thread) {
    add_tiles(thread);
}
