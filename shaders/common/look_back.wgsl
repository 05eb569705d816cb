// One pass over tiles, each of which needs the total of all those before it.
//
// The shader that includes this defines, for a whole workgroup to call:
//   tile_count() -> u32, at least 1;
//   place(thread, tile) -> Placed, which reads a tile, even one beyond the end, and has its `total`;
//   total_of(thread, tile) -> Carry, the same total alone;
//   hold(placed), which may put a tile in workgroup memory until its turn;
//   write_tile(thread, tile, before, placed).
//
// Method:  workgroups take tiles from a counter in `progress`, which starts as zeros, and post their
//          totals. Each keeps its own running total, by adding those between its last tile and
//          this one. A tile waits for a turn, by when they have nearly always come.
// Why:     no chain of totals passes through the grid, and nothing waits for another workgroup:
//          Apple's GPUs do not promise that it is running.

#include common/carry.wgsl

alias Sum = u32;

// Each word has POSTED and half of the sum, so they may arrive in any order.
struct Post {
    low: atomic<u32>,
    high: atomic<u32>,
}

struct Progress {
    @size(128) next_tile: atomic<u32>,
    posts: array<Post>,
}

@group(0) @binding(7) var<storage, read_write> progress: Progress;

const POSTED = 0x80000000u;

// How often a late tile's total is asked for, before it is worked out again.
const SPINS = 32u;

// The most tiles that a workgroup takes, as in runner/kernels/scan.rs.
const MOST_TURNS = 128u;

var<workgroup> next_tile: u32;
// One more than some tile whose total is late, or 0.
var<workgroup> late_tile: atomic<u32>;

fn post(tile: u32, total: Carry) {
    atomicStore(&progress.posts[tile].low, POSTED | (total.restarts << 16u) | (total.sum & 0xffffu));
    atomicStore(&progress.posts[tile].high, POSTED | (total.sum >> 16u));
}

fn read_post(tile: u32) -> vec2u {
    return vec2u(atomicLoad(&progress.posts[tile].low), atomicLoad(&progress.posts[tile].high));
}

// The total of tiles that other workgroups took.
fn total_of_tiles(thread: Thread, start: u32, end: u32) -> Carry {
    let each = (end - start + THREADS - 1u) / THREADS;
    let first = start + rank(thread) * each;
    var total: Carry;
    for (var spins = SPINS; ; spins = 0u) {
        var share = Carry();
        for (var tile = first; tile < min(first + each, end); tile++) {
            var words = read_post(tile);
            for (var spin = 0u; (words.x & words.y) < POSTED && spin < spins; spin++) {
                words = read_post(tile);
            }
            if (words.x & words.y) < POSTED {
                atomicStore(&late_tile, tile + 1u);
            }
            share = then(share, Carry((words.y << 16u) | (words.x & 0xffffu), (words.x >> 16u) & 1u));
        }
        total = workgroup_carry(thread, share).total;
        let late = atomicLoad(&late_tile);
        if late == 0u {
            break;
        }
        let again = total_of(thread, late - 1u);
        if thread.index == 0u {
            post(late - 1u, again);
            atomicStore(&late_tile, 0u);
        }
        storageBarrier();
        workgroupBarrier();
    }
    return total;
}

fn walk_tiles(thread: Thread) {
    let tiles = tile_count();
    if thread.index == 0u {
        next_tile = atomicAdd(&progress.next_tile, 1u);
    }
    var tile = workgroupUniformLoad(&next_tile);
    if tile >= tiles {
        return;
    }
    // The tiles before `summed` add up to `before`.
    var summed = 0u;
    var before = Carry();
    var held_tile = 0u;
    var held: Placed;
    for (var turn = 0u; ; turn++) {
        let placed = place(thread, tile);
        if thread.index == 0u && tile < tiles {
            post(tile, placed.total);
        }
        var taken = tiles;
        if thread.index == 0u && turn + 1u < MOST_TURNS {
            taken = atomicAdd(&progress.next_tile, 1u);
        }
        if turn > 0u {
            before = then(before, total_of_tiles(thread, summed, held_tile));
            write_tile(thread, held_tile, before, held);
            before = then(before, held.total);
            summed = held_tile + 1u;
        }
        if tile >= tiles {
            break;
        }
        if thread.index == 0u {
            next_tile = taken;
        }
        workgroupBarrier();
        hold(placed);
        held_tile = tile;
        held = placed;
        tile = next_tile;
    }
}
