// filter: counts the values in a range, or copies them out in order.
//
// Reads:   `rows` values, f32 or i32, as bits. They are compared as integers that sort as the
//          values do, so fast math cannot touch zeros, subnormals or NaNs.
// Writes:  count:      counts[first_slot + workgroup].
//          scatter:    after `count` on the same grid, `kept` and its length, totals[part].
//          look_back:  the same alone, given `progress` of zeros.
//
// Method:  a workgroup packs a tile's passing values in workgroup memory, and copies them to
//          where the counts of the tiles before it say that they belong.
// Why:     packed, they leave in whole cache lines, whatever the selectivity.

#include common/scan.wgsl

struct Params {
    rows: u32,
    // Inclusive.
    low: i32,
    high: i32,
    // The bits that are flipped in a negative value to make its key.
    flip: i32,
    // The most tiles that a workgroup takes.
    turns: u32,
    first_slot: u32,
    part: u32,
}

struct Progress {
    @size(128) next_tile: atomic<u32>,
    // One more than each tile's count, or 0 until that is known.
    counts: array<atomic<u32>>,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> values: array<vec4i>;
@group(0) @binding(1) var<storage, read_write> counts: array<u32>;
@group(0) @binding(2) var<storage, read_write> progress: Progress;
@group(0) @binding(3) var<storage, read_write> kept: array<i32>;
@group(0) @binding(4) var<storage, read_write> totals: array<u32>;

const TILE_QUADS = 6u * THREADS;

// How often a late tile's count is asked for, before it is counted again.
const SPINS = 32u;

var<workgroup> staging: array<i32, 4u * TILE_QUADS>;
var<workgroup> next_tile: u32;
// One more than some tile whose count is late, or 0.
var<workgroup> late_tile: atomic<u32>;

struct Quad {
    values: vec4i,
    // A bit for each.
    passing: u32,
}

// Three quads in a row. A thread has one in each half of a tile, so that one scan places both.
alias Run = array<Quad, 3>;

fn tile_count() -> u32 {
    return (params.rows + 4u * TILE_QUADS - 1u) / (4u * TILE_QUADS);
}

// Beyond the end nothing passes. There is no branch, so a thread's loads are all in flight at once.
fn load_quad(at: u32) -> Quad {
    let quad = values[min(at, (max(params.rows, 1u) - 1u) / 4u)];
    let keys = quad ^ ((quad >> vec4u(31u)) & vec4i(params.flip));
    let from_low = select(vec4u(), vec4u(1u, 2u, 4u, 8u), keys >= vec4i(params.low));
    let bits = select(vec4u(), from_low, keys <= vec4i(params.high));
    let real = min(params.rows - min(4u * at, params.rows), 4u);
    return Quad(quad, (bits.x | bits.y | bits.z | bits.w) & ((1u << real) - 1u));
}

fn load_run(at: u32, step: u32) -> Run {
    return Run(load_quad(at), load_quad(at + step), load_quad(at + 2u * step));
}

fn passing_in(run: Run) -> u32 {
    return countOneBits(run[0].passing | (run[1].passing << 4u) | (run[2].passing << 8u));
}

// This thread's share of a tile's count.
fn count_share(thread: Thread, tile: u32) -> u32 {
    let at = tile * TILE_QUADS + thread.index;
    return passing_in(load_run(at, THREADS)) + passing_in(load_run(at + TILE_QUADS / 2u, THREADS));
}

// A thread's values of a tile, and where those that pass go among the tile's `count`.
struct Placed {
    front: Run,
    back: Run,
    front_at: u32,
    back_at: u32,
    count: u32,
}

fn place(thread: Thread, tile: u32) -> Placed {
    let at = tile * TILE_QUADS + 3u * rank(thread);
    let front = load_run(at, 1u);
    let back = load_run(at + TILE_QUADS / 2u, 1u);
    let scanned = workgroup_scan(thread, passing_in(front) | (passing_in(back) << 16u));
    let in_front = scanned.total & 0xffffu;
    let back_at = in_front + (scanned.before >> 16u);
    return Placed(front, back, scanned.before & 0xffffu, back_at, in_front + (scanned.total >> 16u));
}

// These return the next free place.
fn stage_value(at: u32, value: i32, passing: u32) -> u32 {
    if passing != 0u {
        staging[at] = value;
        return at + 1u;
    }
    return at;
}

fn stage_quad(start: u32, quad: Quad) -> u32 {
    var at = stage_value(start, quad.values.x, quad.passing & 1u);
    at = stage_value(at, quad.values.y, quad.passing & 2u);
    at = stage_value(at, quad.values.z, quad.passing & 4u);
    return stage_value(at, quad.values.w, quad.passing & 8u);
}

fn stage_run(start: u32, run: Run) -> u32 {
    return stage_quad(stage_quad(stage_quad(start, run[0]), run[1]), run[2]);
}

fn stage(placed: Placed) {
    stage_run(placed.front_at, placed.front);
    stage_run(placed.back_at, placed.back);
}

fn write_staged(thread: Thread, tile: u32, offset: u32, count: u32) {
    // Starts at a cache line of `kept`. Places before the offset wrap, and are left out.
    let lead = offset % 32u;
    for (var at = thread.index; at < count + lead; at += THREADS) {
        if at - lead < count {
            kept[offset + at - lead] = staging[at - lead];
        }
    }
    if thread.index == 0u && tile + 1u == max(tile_count(), 1u) {
        totals[params.part] = offset + count;
    }
}

@compute @workgroup_size(THREADS)
fn count(thread: Thread) {
    let first = thread.group.x * params.turns;
    var share = 0u;
    for (var tile = first; tile < min(first + params.turns, tile_count()); tile++) {
        share += count_share(thread, tile);
    }
    let total = workgroup_scan(thread, share).total;
    if thread.index == 0u {
        counts[params.first_slot + thread.group.x] = total;
    }
}

@compute @workgroup_size(THREADS)
fn scatter(thread: Thread) {
    var share = 0u;
    for (var group = thread.index; group < thread.group.x; group += THREADS) {
        share += counts[params.first_slot + group];
    }
    var offset = workgroup_scan(thread, share).total;
    let first = thread.group.x * params.turns;
    for (var tile = first; tile < min(first + params.turns, max(tile_count(), 1u)); tile++) {
        let placed = place(thread, tile);
        stage(placed);
        workgroupBarrier();
        write_staged(thread, tile, offset, placed.count);
        offset += placed.count;
    }
}

// The count of tiles that other workgroups took. Nothing promises that those are running, so
// this one counts any tile that is late.
fn count_of_tiles(thread: Thread, start: u32, end: u32) -> u32 {
    var total = 0u;
    for (var spins = SPINS; ; spins = 0u) {
        var share = 0u;
        for (var tile = start + thread.index; tile < end; tile += THREADS) {
            var posted = atomicLoad(&progress.counts[tile]);
            for (var spin = 0u; posted == 0u && spin < spins; spin++) {
                posted = atomicLoad(&progress.counts[tile]);
            }
            if posted == 0u {
                atomicStore(&late_tile, tile + 1u);
            }
            share += posted - 1u;
        }
        total = workgroup_scan(thread, share).total;
        let late = atomicLoad(&late_tile);
        if late == 0u {
            break;
        }
        let recounted = workgroup_scan(thread, count_share(thread, late - 1u)).total;
        if thread.index == 0u {
            atomicStore(&progress.counts[late - 1u], recounted + 1u);
            atomicStore(&late_tile, 0u);
        }
        storageBarrier();
        workgroupBarrier();
    }
    return total;
}

// Workgroups take tiles from a counter and post their counts. Each keeps its own running offset,
// by adding the counts between its last tile and this one, so no chain of offsets passes through
// the grid. A tile waits in `staging` for a turn, by when those counts have nearly always come.
@compute @workgroup_size(THREADS)
fn look_back(thread: Thread) {
    let tiles = max(tile_count(), 1u);
    if thread.index == 0u {
        next_tile = atomicAdd(&progress.next_tile, 1u);
    }
    var tile = workgroupUniformLoad(&next_tile);
    if tile >= tiles {
        return;
    }
    // The tiles before `summed` add up to `offset`.
    var summed = 0u;
    var offset = 0u;
    var staged_tile = 0u;
    var staged = 0u;
    for (var turn = 0u; ; turn++) {
        let placed = place(thread, tile);
        if thread.index == 0u && tile < tiles {
            atomicStore(&progress.counts[tile], placed.count + 1u);
        }
        var taken = tiles;
        if thread.index == 0u && turn + 1u < params.turns {
            taken = atomicAdd(&progress.next_tile, 1u);
        }
        if turn > 0u {
            offset += count_of_tiles(thread, summed, staged_tile);
            write_staged(thread, staged_tile, offset, staged);
            offset += staged;
            summed = staged_tile + 1u;
        }
        if tile >= tiles {
            break;
        }
        if thread.index == 0u {
            next_tile = taken;
        }
        workgroupBarrier();
        stage(placed);
        staged_tile = tile;
        staged = placed.count;
        tile = next_tile;
    }
}
