// filter: counts the values in a range, or copies them out in order.
//
// Reads:   `words` values, f32 or i32, as bits. They are compared as integers that sort as the
//          values do, so fast math cannot touch zeros, subnormals or NaNs. With `wide_values` each
//          pair of words is an f64 or i64: both pass or neither, and counts are of words.
// Writes:  count:      counts[first_slot + workgroup].
//          scatter:    after `count` on the same grid, `kept` and its length, totals[part].
//          look_back:  the same alone.
//
// Method:  a workgroup packs a tile's passing values in workgroup memory, half a tile at a time,
//          and copies them to where the counts of the tiles before it say that they belong.
// Why:     packed, they leave in whole cache lines, whatever the selectivity. Room for a whole
//          tile would leave an NVIDIA core one workgroup, and take twice as long.

#include common/look_back.wgsl

struct Params {
    words: u32,
    // Inclusive.
    low: i32,
    high: i32,
    // The bits that are flipped in a negative value to make its key.
    flip: i32,
    // The tiles of a workgroup of `count` and `scatter`.
    turns: u32,
    first_slot: u32,
    part: u32,
    // With `wide_values`, `low` and `high` are high words, and these their low ones.
    low_end: u32,
    high_end: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> values: array<vec4i>;
@group(0) @binding(1) var<storage, read_write> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> kept: array<i32>;
@group(0) @binding(4) var<storage, read_write> totals: array<u32>;

const TILE_QUADS = 6u * THREADS;
const HALF_TILE = 2u * TILE_QUADS;

var<workgroup> staging: array<i32, HALF_TILE>;

struct Quad {
    values: vec4i,
    // A bit for each.
    passing: u32,
}

// Three quads in a row. A thread has one in each half of a tile, so that one scan places both.
alias Run = array<Quad, 3>;

fn tile_count() -> u32 {
    return max((params.words + 4u * TILE_QUADS - 1u) / (4u * TILE_QUADS), 1u);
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

fn total_of(thread: Thread, tile: u32) -> Carry {
    return Carry(workgroup_scan(thread, count_share(thread, tile)).total, 0u);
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
    total: Carry,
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
        Carry(in_front + in_back, 0u),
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

fn hold(placed: Placed) {
    stage(placed.front);
}

// The tile must be held, and a barrier passed since.
fn write_tile(thread: Thread, tile: u32, before: Carry, placed: Placed) {
    let offset = before.sum;
    write_staged(thread, offset, placed.front.count);
    workgroupBarrier();
    stage(placed.back);
    workgroupBarrier();
    write_staged(thread, offset + placed.front.count, placed.back.count);
    if thread.index == 0u && tile + 1u == tile_count() {
        totals[params.part] = offset + placed.total.sum;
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
    for (var tile = first; tile < min(first + params.turns, tile_count()); tile++) {
        let placed = place(thread, tile);
        hold(placed);
        workgroupBarrier();
        write_tile(thread, tile, Carry(offset, 0u), placed);
        offset += placed.total.sum;
    }
}

@compute @workgroup_size(THREADS)
fn look_back(thread: Thread) {
    walk_tiles(thread);
}
