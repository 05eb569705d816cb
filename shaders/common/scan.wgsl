// The prefix sum of one u32 from each thread of a workgroup, in the order of rank(thread).
//
// Every thread must call workgroup_scan, in uniform control flow. It can be called in a loop.

#include common/thread.wgsl

struct Scanned {
    // The sum over threads of lower rank.
    before: u32,
    total: u32,
}

#if subgroups
// The narrowest subgroups have four lanes.
var<workgroup> scan_slots: array<u32, THREADS / 4u>;

fn workgroup_scan(thread: Thread, value: u32) -> Scanned {
    let within = subgroupExclusiveAdd(value);
    if thread.lane == thread.lanes - 1u {
        scan_slots[thread.subgroup] = within + value;
    }
    workgroupBarrier();
    var scanned = Scanned(within, 0u);
    for (var slot = 0u; slot < thread.subgroups; slot++) {
        let sum = scan_slots[slot];
        scanned.before += select(0u, sum, slot < thread.subgroup);
        scanned.total += sum;
    }
    workgroupBarrier();
    return scanned;
}
#else
var<workgroup> scan_slots: array<u32, THREADS>;

fn workgroup_scan(thread: Thread, value: u32) -> Scanned {
    var sum = value;
    scan_slots[thread.index] = sum;
    for (var distance = 1u; distance < THREADS; distance <<= 1u) {
        workgroupBarrier();
        if thread.index >= distance {
            sum += scan_slots[thread.index - distance];
        }
        workgroupBarrier();
        scan_slots[thread.index] = sum;
    }
    workgroupBarrier();
    let total = scan_slots[THREADS - 1u];
    workgroupBarrier();
    return Scanned(sum - value, total);
}
#endif
