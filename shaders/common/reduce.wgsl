// Folds one value from each thread of a workgroup.
//
// The shader that includes this defines `alias Total` and `fn combine(Total, Total) -> Total`.
// Every thread must call workgroup_reduce, in uniform control flow. Thread 0 gets the result.

#include common/thread.wgsl

#if subgroups
// The narrowest subgroups have four lanes.
var<workgroup> reduce_slots: array<Total, THREADS / 4u>;

fn workgroup_reduce(thread: Thread, value: Total) -> Total {
    var total = value;
    for (var distance = thread.lanes >> 1u; distance > 0u; distance >>= 1u) {
        total = combine(total, subgroupShuffleXor(total, distance));
    }
    if thread.lane == 0u {
        reduce_slots[thread.subgroup] = total;
    }
    workgroupBarrier();
    if thread.index == 0u {
        total = reduce_slots[0];
        for (var slot = 1u; slot < thread.subgroups; slot++) {
            total = combine(total, reduce_slots[slot]);
        }
    }
    // So that it can be called again.
    workgroupBarrier();
    return total;
}
#else
var<workgroup> reduce_slots: array<Total, THREADS>;

fn workgroup_reduce(thread: Thread, value: Total) -> Total {
    var total = value;
    for (var half = THREADS >> 1u; half > 0u; half >>= 1u) {
        if thread.index >= half && thread.index < 2u * half {
            reduce_slots[thread.index] = total;
        }
        workgroupBarrier();
        if thread.index < half {
            total = combine(total, reduce_slots[thread.index + half]);
        }
    }
    return total;
}
#endif
