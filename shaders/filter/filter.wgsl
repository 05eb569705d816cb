// filter: counts the values in a range, or copies them out in order.
//
// Reads:   `words` values, f32 or i32, as bits. They are compared as integers that sort as the
//          values do, so fast math cannot touch zeros, subnormals or NaNs. With `wide_values` each
//          pair of words is an f64 or i64: both pass or neither, and counts are of words.
// Writes:  count:      counts[first_slot + workgroup].
//          scatter:    after `count` on the same grid, `kept` and its length, totals[part].
//          look_back:  the same alone, given `progress` of zeros.
//
// Method:  a workgroup packs a tile's passing values in workgroup memory, half a tile at a time,
//          and copies them to where the counts of the tiles before it say that they belong.
// Why:     packed, they leave in whole cache lines, whatever the selectivity. Room for a whole
//          tile would leave an NVIDIA core one workgroup, and take twice as long.

#include common/scan.wgsl

struct Params {
    words: u32,
    // Inclusive.
    low: i32,
    high: i32,
    // The bits that are flipped in a negative value to make its key.
    flip: i32,
    // The most tiles that a workgroup takes.
    turns: u32,
    first_slot: u32,
    part: u32,
    // With `wide_values`, `low` and `high` are high words, and these their low ones.
    low_end: u32,
    high_end: u32,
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
const HALF_TILE = 2u * TILE_QUADS;

// How often a late tile's count is asked for, before it is counted again.
const SPINS = 32u;

var<workgroup> staging: array<i32, HALF_TILE>;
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
    return (params.words + 4u * TILE_QUADS - 1u) / (4u * TILE_QUADS);
}

// Beyond the end nothing passes. There is no branch, so a thread's loads are all in flight at once.
fn load_quad(at: u32) -> Quad {
    let quad = values[min(at, (max(params.words, 1u) - 1u) / 4u)];
#if wide_values
    let flips = (quad.yw >> vec2u(31u)) & vec2i(params.flip);
    let tops = quad.yw ^ flips;
    let ends = bitcast<vec2u>(select(~quad.xz, quad.xz, flips == vec2i()));
    let low = vec2i(params.low);
    let high = vec2i(params.high);
    let from_low = select(tops > low, ends >= vec2u(params.low_end), tops == low);
    let to_high = select(tops < high, ends <= vec2u(params.high_end), tops == high);
    let bits = select(vec4u(), vec4u(1u, 2u, 4u, 8u), (from_low & to_high).xxyy);
#else
    let keys = quad ^ ((quad >> vec4u(31u)) & vec4i(params.flip));
    let from_low = select(vec4u(), vec4u(1u, 2u, 4u, 8u), keys >= vec4i(params.low));
    let bits = select(vec4u(), from_low, keys <= vec4i(params.high));
#endif
    let real = min(params.words - min(4u * at, params.words), 4u);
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

// A thread's values of half a tile, and where those that pass go among the half's `count`.
struct Half {
    run: Run,
    at: u32,
    count: u32,
}

struct Placed {
    front: Half,
    back: Half,
    count: u32,
}

fn place(thread: Thread, tile: u32) -> Placed {
    let at = tile * TILE_QUADS + 3u * rank(thread);
    let front = load_run(at, 1u);
    let back = load_run(at + TILE_QUADS / 2u, 1u);
    let scanned = workgroup_scan(thread, passing_in(front) | (passing_in(back) << 16u));
    let in_front = scanned.total & 0xffffu;
    let in_back = scanned.total >> 16u;
    return Placed(
        Half(front, scanned.before & 0xffffu, in_front),
        Half(back, scanned.before >> 16u, in_back),
        in_front + in_back,
    );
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

fn stage(half: Half) {
    stage_quad(stage_quad(stage_quad(half.at, half.run[0]), half.run[1]), half.run[2]);
}

fn write_value(offset: u32, count: u32, at: u32, value: i32) {
    if at < count {
        kept[offset + at] = value;
    }
}

fn write_staged(thread: Thread, offset: u32, count: u32) {
    // Starts at a cache line of `kept`. Places before the offset wrap, and are left out.
    let lead = offset % 32u;
    for (var first = thread.index; first < count + lead; first += 4u * THREADS) {
        let at = first - lead + vec4u(0u, 1u, 2u, 3u) * THREADS;
        let within = min(at, vec4u(HALF_TILE - 1u));
        let four = vec4i(staging[within.x], staging[within.y], staging[within.z], staging[within.w]);
        write_value(offset, count, at.x, four.x);
        write_value(offset, count, at.y, four.y);
        write_value(offset, count, at.z, four.z);
        write_value(offset, count, at.w, four.w);
    }
}

// The tile's front half must be staged, and a barrier passed since.
fn write_tile(thread: Thread, tile: u32, offset: u32, placed: Placed) {
    write_staged(thread, offset, placed.front.count);
    workgroupBarrier();
    stage(placed.back);
    workgroupBarrier();
    write_staged(thread, offset + placed.front.count, placed.back.count);
    if thread.index == 0u && tile + 1u == max(tile_count(), 1u) {
        totals[params.part] = offset + placed.count;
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
        stage(placed.front);
        workgroupBarrier();
        write_tile(thread, tile, offset, placed);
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
// the grid. A tile waits for a turn, by when those counts have nearly always come.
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
    var staged: Placed;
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
            write_tile(thread, staged_tile, offset, staged);
            offset += staged.count;
            summed = staged_tile + 1u;
        }
        if tile >= tiles {
            break;
        }
        if thread.index == 0u {
            next_tile = taken;
        }
        workgroupBarrier();
        stage(placed.front);
        staged_tile = tile;
        staged = placed;
        tile = next_tile;
    }
}
