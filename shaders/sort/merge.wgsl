// merge: a stable merge sort, and its steps alone.
//
// Reads:   runs of `width` rows, of which each pair is one of `left` and the next of `right`: both
//          name one array. With `two_arrays` they are the only two runs, and `left` has `width`
//          rows. With `buckets`, each bucket of `starts` is sorted apart, by a row of the grid.
// Writes:  sort_tiles:  `left`, in sorted runs of TILE.
//          split:       for each tile of the result, how many rows of `left` come before it.
//          merge:       after `split`, the merged rows. With `matches` and `payloads` instead, for
//                       each row of `right`, the last of `left` that has its key, or NONE.
//          pick:        TILE keys from all over `left`.
//
// Method:  merge path. A search along a diagonal gives each workgroup, and then each thread, an
//          equal share of the result.

#include common/hash.wgsl
#include common/order.wgsl
#include common/thread.wgsl

struct Params {
    flip: u32,
    flip_negative: u32,
    len: u32,
    // One more than the first row's number, if payloads are row numbers; else 0.
    numbered: u32,
    width: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> left_keys: array<u32>;
@group(0) @binding(1) var<storage, read> right_keys: array<u32>;
@group(0) @binding(2) var<storage, read> left_payloads: array<u32>;
@group(0) @binding(3) var<storage, read> right_payloads: array<u32>;
@group(0) @binding(4) var<storage, read> starts: array<u32>;
@group(0) @binding(5) var<storage, read_write> splits: array<u32>;
@group(0) @binding(6) var<storage, read_write> sorted_keys: array<u32>;
@group(0) @binding(7) var<storage, read_write> sorted_payloads: array<u32>;

const NONE = 0xffffffffu;

// Odd, so that threads meet in no bank of workgroup memory.
const ITEMS = 7u;
const TILE = ITEMS * THREADS;

var<workgroup> tile_keys: array<u32, TILE>;
// Where in the tile each key was at first.
var<workgroup> origins: array<u32, TILE>;

struct Span {
    start: u32,
    len: u32,
}

fn bucket_of(thread: Thread) -> Span {
#if buckets
    return Span(starts[thread.group.y], starts[thread.group.y + 1u] - starts[thread.group.y]);
#else
    return Span(0u, params.len);
#endif
}

struct Merged {
    keys: array<u32, ITEMS>,
    places: array<u32, ITEMS>,
}

// This thread's share of merging start..middle of the tile with middle..end.
fn merge_share(thread: Thread, start: u32, middle: u32, end: u32) -> Merged {
    let diagonal = min(ITEMS * thread.index, end) - start;
    var low = diagonal - min(diagonal, end - middle);
    var high = min(diagonal, middle - start);
    while low < high {
        let taken = (low + high) / 2u;
        let more = tile_keys[start + taken] <= tile_keys[middle + diagonal - 1u - taken];
        low = select(low, taken + 1u, more);
        high = select(taken, high, more);
    }
    var at = vec2u(start + low, middle + diagonal - low);
    var next = vec2u(tile_keys[min(at.x, TILE - 1u)], tile_keys[min(at.y, TILE - 1u)]);
    var merged: Merged;
    #repeat item ITEMS
        let is_left = at.y >= end || (at.x < middle && next.x <= next.y);
        let place = select(at.y, at.x, is_left);
        merged.keys[item] = select(next.y, next.x, is_left);
        merged.places[item] = place;
        let side = vec2(is_left, !is_left);
        at = select(at, vec2u(place + 1u), side);
        next = select(next, vec2u(tile_keys[min(place + 1u, TILE - 1u)]), side);
    #done
    return merged;
}

fn put_back(thread: Thread, merged: Merged) {
    workgroupBarrier();
    #repeat item ITEMS
        tile_keys[ITEMS * thread.index + item] = merged.keys[item];
#if payloads
        origins[ITEMS * thread.index + item] = merged.places[item];
#endif
    #done
    workgroupBarrier();
}

fn sort_own_items(first: u32) {
    var own: array<u32, ITEMS>;
    #repeat item ITEMS
        own[item] = tile_keys[first + item];
    #done
    #repeat item ITEMS
        var place = first;
        for (var other = 0u; other < ITEMS; other++) {
            place += u32(select(own[item] > own[other], own[item] >= own[other], item > other));
        }
        tile_keys[place] = own[item];
#if payloads
        origins[place] = first + item;
#endif
    #done
}

fn sort_tile(thread: Thread, tile: Span) {
    // Padding has the highest key, and stays last because the sort is stable.
    #repeat item ITEMS
        let at = item * THREADS + thread.index;
        let key = to_key(left_keys[tile.start + min(at, tile.len - 1u)]);
        tile_keys[at] = select(NONE, key, at < tile.len);
    #done
    workgroupBarrier();
    sort_own_items(ITEMS * thread.index);
    workgroupBarrier();
    for (var threads = 1u; threads * ITEMS < tile.len; threads *= 2u) {
        let start = (thread.index & ~(2u * threads - 1u)) * ITEMS;
        var merged = merge_share(thread, start, start + threads * ITEMS, start + 2u * threads * ITEMS);
#if payloads
        #repeat item ITEMS
            merged.places[item] = origins[merged.places[item]];
        #done
#endif
        put_back(thread, merged);
    }
    for (var at = thread.index; at < tile.len; at += THREADS) {
        sorted_keys[tile.start + at] = from_key(tile_keys[at]);
#if payloads
        var payload = params.numbered - 1u + tile.start + origins[at];
        if params.numbered == 0u {
            payload = left_payloads[tile.start + origins[at]];
        }
        sorted_payloads[tile.start + at] = payload;
#endif
    }
    workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn sort_tiles(thread: Thread) {
    let bucket = bucket_of(thread);
    for (var at = thread.group.x * TILE; at < bucket.len; at += thread.groups.x * TILE) {
        sort_tile(thread, Span(bucket.start + at, min(TILE, bucket.len - at)));
    }
}

// The two runs that a place in a bucket's result comes from, and how many of their rows precede it.
struct Pair {
    left: Span,
    right: Span,
    diagonal: u32,
    // Of the place's tile, in `splits`.
    slot: u32,
}

fn pair_at(thread: Thread, bucket: Span, at: u32) -> Pair {
    let slot = bucket.start / TILE + thread.group.y + at / TILE;
#if two_arrays
    return Pair(Span(0u, params.width), Span(0u, params.len - params.width), at, slot);
#else
    let diagonal = at % (2u * params.width);
    let rest = bucket.len - (at - diagonal);
    let left = Span(bucket.start + at - diagonal, min(params.width, rest));
    return Pair(left, Span(left.start + left.len, min(params.width, rest - left.len)), diagonal, slot);
#endif
}

@compute @workgroup_size(THREADS)
fn split(thread: Thread) {
    let bucket = bucket_of(thread);
    for (var tile = grid_start(thread); tile < (bucket.len + TILE - 1u) / TILE; tile += grid_step(thread)) {
        let pair = pair_at(thread, bucket, tile * TILE);
        var low = pair.diagonal - min(pair.diagonal, pair.right.len);
        var high = min(pair.diagonal, pair.left.len);
        while low < high {
            let taken = (low + high) / 2u;
            let other = right_keys[pair.right.start + pair.diagonal - 1u - taken];
            let more = to_key(left_keys[pair.left.start + taken]) <= to_key(other);
            low = select(low, taken + 1u, more);
            high = select(taken, high, more);
        }
        splits[pair.slot] = low;
    }
}

fn merge_tile(thread: Thread, pair: Pair, tile: Span) {
    let skipped = splits[pair.slot];
    var left_end = pair.left.len;
    if pair.diagonal + tile.len < pair.left.len + pair.right.len {
        left_end = splits[pair.slot + 1u];
    }
    let left = Span(pair.left.start + skipped, left_end - skipped);
    // So that the tile's places from `left.len` on count from it.
    let right_start = pair.right.start + pair.diagonal - skipped - left.len;
    var own: array<u32, ITEMS>;
    #repeat item ITEMS
        let at = min(item * THREADS + thread.index, tile.len - 1u);
#if two_arrays
        if at < left.len {
            own[item] = left_keys[left.start + at];
        } else {
            own[item] = right_keys[right_start + at];
        }
#else
        own[item] = left_keys[select(right_start, left.start, at < left.len) + at];
#endif
    #done
    #repeat item ITEMS
        tile_keys[item * THREADS + thread.index] = to_key(own[item]);
    #done
    workgroupBarrier();
    put_back(thread, merge_share(thread, 0u, left.len, tile.len));
    for (var at = thread.index; at < tile.len; at += THREADS) {
        let bits = from_key(tile_keys[at]);
#if matches
        if origins[at] >= left.len {
            let last = left_end + at - origins[at] - 1u;
            sorted_payloads[right_start + origins[at]] = select(NONE, last, last != NONE && left_keys[last] == bits);
        }
#else
        sorted_keys[tile.start + at] = bits;
#if payloads
        if origins[at] < left.len {
            sorted_payloads[tile.start + at] = left_payloads[left.start + origins[at]];
        } else {
            sorted_payloads[tile.start + at] = right_payloads[right_start + origins[at]];
        }
#endif
#endif
    }
    workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn merge(thread: Thread) {
    let bucket = bucket_of(thread);
    for (var at = thread.group.x * TILE; at < bucket.len; at += thread.groups.x * TILE) {
        merge_tile(thread, pair_at(thread, bucket, at), Span(bucket.start + at, min(TILE, bucket.len - at)));
    }
}

@compute @workgroup_size(THREADS)
fn pick(thread: Thread) {
    for (var at = thread.index; at < TILE; at += THREADS) {
        sorted_keys[at] = left_keys[hash_key(at) % params.len];
    }
}
