// Running sums across a subgroup or a workgroup, in the order of rank(thread). With `segments`,
// a sum starts again at each head.
//
// The shader that includes this defines `alias Sum`, which is u32 unless there are `segments`.
// Every thread must make these calls, in uniform control flow.

#include common/scan.wgsl

// What a stretch of values hands on to those after it.
struct Carry {
    // Since its last head.
    sum: Sum,
    // 1 if it has a head.
    restarts: u32,
}

struct Carried {
    before: Carry,
    total: Carry,
}

fn then(first: Carry, second: Carry) -> Carry {
#if segments
    let kept = select(first.sum, Sum(), second.restarts != 0u);
    return Carry(kept + second.sum, first.restarts | second.restarts);
#else
    return Carry(first.sum + second.sum, 0u);
#endif
}

#if subgroups
fn carry_of_lane(own: Carry, lane: u32) -> Carry {
    return Carry(subgroupShuffle(own.sum, lane), subgroupShuffle(own.restarts, lane));
}

fn carry_below(thread: Thread, own: Carry, distance: u32) -> Carry {
    let below = carry_of_lane(own, (thread.lane - distance) % thread.lanes);
    let exists = thread.lane >= distance;
    return Carry(select(Sum(), below.sum, exists), select(0u, below.restarts, exists));
}
#endif

// Without subgroups, a thread is a subgroup of its own.
fn subgroup_carry(thread: Thread, own: Carry) -> Carried {
#if subgroups
#if segments
    var upto = own;
    for (var distance = 1u; distance < thread.lanes; distance <<= 1u) {
        upto = then(carry_below(thread, upto, distance), upto);
    }
    return Carried(carry_below(thread, upto, 1u), carry_of_lane(upto, thread.lanes - 1u));
#else
    return Carried(Carry(subgroupExclusiveAdd(own.sum), 0u), Carry(subgroupAdd(own.sum), 0u));
#endif
#else
    return Carried(Carry(), own);
#endif
}

#if segments
#if subgroups
var<workgroup> carry_slots: array<Carry, THREADS / 4u>;

fn workgroup_carry(thread: Thread, own: Carry) -> Carried {
    let within = subgroup_carry(thread, own);
    if thread.lane == 0u {
        carry_slots[thread.subgroup] = within.total;
    }
    workgroupBarrier();
    var carried: Carried;
    for (var slot = 0u; slot < thread.subgroups; slot++) {
        if slot == thread.subgroup {
            carried.before = then(carried.total, within.before);
        }
        carried.total = then(carried.total, carry_slots[slot]);
    }
    workgroupBarrier();
    return carried;
}
#else
// The first stays empty, and stands for all before thread 0.
var<workgroup> carry_slots: array<Carry, THREADS + 1u>;

fn workgroup_carry(thread: Thread, own: Carry) -> Carried {
    let slot = thread.index + 1u;
    carry_slots[slot] = own;
    for (var distance = 1u; distance < THREADS; distance <<= 1u) {
        workgroupBarrier();
        let upto = then(carry_slots[slot - min(distance, slot)], carry_slots[slot]);
        workgroupBarrier();
        carry_slots[slot] = upto;
    }
    workgroupBarrier();
    let carried = Carried(carry_slots[thread.index], carry_slots[THREADS]);
    workgroupBarrier();
    return carried;
}
#endif
#else
fn workgroup_carry(thread: Thread, own: Carry) -> Carried {
    let scanned = workgroup_scan(thread, u32(own.sum));
    return Carried(Carry(Sum(scanned.before), 0u), Carry(Sum(scanned.total), 0u));
}
#endif
