// bitonic: a sorting network, one step to a dispatch. It is here to be compared with.
//
// Writes:  load:      `keys` and `payloads`, copied.
//          exchange:  each row and the one at `at ^ mask`, in order.
//
// Method:  every exchange puts the lesser row first, so rows beyond the end need not exist.
//          Payloads break ties, which is stable because they ascend.

#include common/order.wgsl
#include common/thread.wgsl

struct Params {
    flip: u32,
    flip_negative: u32,
    len: u32,
    mask: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> keys: array<u32>;
@group(0) @binding(1) var<storage, read> payloads: array<u32>;
@group(0) @binding(2) var<storage, read_write> sorted_keys: array<u32>;
@group(0) @binding(3) var<storage, read_write> sorted_payloads: array<u32>;

@compute @workgroup_size(THREADS)
fn load(thread: Thread) {
    for (var at = grid_start(thread); at < params.len; at += grid_step(thread)) {
        sorted_keys[at] = keys[at];
#if payloads
        sorted_payloads[at] = payloads[at];
#endif
    }
}

@compute @workgroup_size(THREADS)
fn exchange(thread: Thread) {
    for (var at = grid_start(thread); at < params.len; at += grid_step(thread)) {
        let other = at ^ params.mask;
        if other < at || other >= params.len {
            continue;
        }
        let both = vec2u(sorted_keys[at], sorted_keys[other]);
        var swaps = to_key(both.x) > to_key(both.y);
#if payloads
        let carried = vec2u(sorted_payloads[at], sorted_payloads[other]);
        swaps |= both.x == both.y && carried.x > carried.y;
        if swaps {
            sorted_payloads[at] = carried.y;
            sorted_payloads[other] = carried.x;
        }
#endif
        if swaps {
            sorted_keys[at] = both.y;
            sorted_keys[other] = both.x;
        }
    }
}
