// btree: look-ups in a B+tree whose root is page `size`.

#include common/btree.wgsl
#include common/lookup.wgsl

fn row_in(leaf: u32, slot: u32, bound: u32) -> u32 {
    return select(NONE, value_in(leaf, slot), reaches(leaf, slot, bound));
}

fn last_at_most(thread: Thread, bounds: vec4u) -> Last {
    var at = vec4u(params.size);
    for (var level = 1u; level < params.levels; level++) {
        at = vec4u(child_of(at.x, bounds.x), child_of(at.y, bounds.y), child_of(at.z, bounds.z), child_of(at.w, bounds.w));
    }
    let slots = vec4u(slot_in(at.x, bounds.x), slot_in(at.y, bounds.y), slot_in(at.z, bounds.z), slot_in(at.w, bounds.w));
    var last: Last;
    for (var probe = 0u; probe < 4u; probe++) {
        last.rows[probe] = row_in(at[probe], slots[probe], bounds[probe]);
        last.keys[probe] = key_in(at[probe], slots[probe]);
    }
    return last;
}

@compute @workgroup_size(THREADS)
fn search(thread: Thread) {
    answer_probes(thread, 1u);
}
