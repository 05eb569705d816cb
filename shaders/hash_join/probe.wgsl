// probe: the pairs of build and probe rows whose keys are equal.
//
// Reads:   `rows` probe keys, and the table. With `located` there is no table: a key is a place in
//          `sorted_payloads`, which holds its payload, or is all ones. With `reordered`, `probe_rows` has
//          the keys' row numbers.
// Writes:  `pairs`, a window on the result: `room` pairs from pair `window` on.
//
// Method:  `reserve` looks up a tile of keys, takes a span of the result from a cursor, and writes
//          what of it is in the window. `revisit` writes another window, from the tiles whose
//          spans reach it. Both leave long runs as tasks for `expand`.
// Why:     one atomic serves a whole tile. Threads share out a tile's pairs, not its rows, so
//          stores are coalesced and duplicates idle no lane.

#include common/join_table.wgsl
#include common/scan.wgsl

struct Params {
    first_row: u32,
    rows: u32,
    bits: u32,
    window: u32,
    room: u32,
}

struct Span {
    start: u32,
    count: u32,
}

// Pairs of one probe row, from consecutive words of `runs`.
struct Task {
    row: u32,
    source: u32,
    destination: u32,
    count: u32,
}

var<immediate> params: Params;
@group(0) @binding(2) var<storage, read> keys: array<vec4u>;
@group(0) @binding(3) var<storage, read> runs: array<u32>;
@group(0) @binding(4) var<storage, read_write> spans: array<Span>;
@group(0) @binding(5) var<storage, read_write> pairs: array<vec2u>;
@group(0) @binding(6) var<storage, read_write> tasks: array<Task>;
@group(0) @binding(7) var<storage, read> sorted_payloads: array<u32>;
@group(0) @binding(8) var<storage, read> probe_rows: array<u32>;

const TILE = 4u * THREADS;
const TASK_PAIRS = 4096u;

// The tile's rows that match, but no long run: its first pair * TILE + its row, and its payload.
var<workgroup> hits: array<vec2u, TILE>;
var<workgroup> tile_start: u32;

// What a thread found for its four rows. A tile's short matches come first, then its long ones.
struct Found {
    payloads: vec4u,
    long_counts: vec4u,
    long_before: u32,
    // These are the whole tile's.
    hits: u32,
    short_pairs: u32,
    pairs: u32,
}

fn sum_of(counts: vec4u) -> u32 {
    return counts.x + counts.y + counts.z + counts.w;
}

fn starts_of(counts: vec4u) -> vec4u {
    return vec4u(0u, counts.x, counts.x + counts.y, counts.x + counts.y + counts.z);
}

fn count_of(payload: u32) -> u32 {
    if payload >= RUN {
        return runs[payload & ~RUN];
    }
    return min(payload, 1u);
}

fn note_hit(count: u32, at: u32, place: u32, payload: u32) {
    if count > 0u {
        hits[at] = vec2u(place, payload);
    }
}

fn payloads_of(quad: vec4u, wanted: vec4<bool>) -> vec4u {
#if located
    let exists = wanted & (quad != vec4u(0xffffffffu));
    let at = select(vec4u(), quad, exists);
    let held = vec4u(sorted_payloads[at.x], sorted_payloads[at.y], sorted_payloads[at.z], sorted_payloads[at.w]);
    return select(vec4u(), held, exists);
#else
    return find(quad, wanted, params.bits);
#endif
}

fn probe_row(at: u32) -> u32 {
#if reordered
    return probe_rows[at];
#else
    return at;
#endif
}

// Fills `hits`, which may be read after a barrier.
fn look_up(thread: Thread, tile: u32, has_long_runs: bool) -> Found {
    let rows = 4u * rank(thread) + vec4u(0u, 1u, 2u, 3u);
    let quad = keys[min(tile * THREADS + rank(thread), (params.rows - 1u) / 4u)];
    let payloads = payloads_of(quad, tile * TILE + rows < vec4u(params.rows));
    let counts =
        vec4u(count_of(payloads.x), count_of(payloads.y), count_of(payloads.z), count_of(payloads.w));
    let short = select(vec4u(), counts, counts <= vec4u(LONGEST_SHORT_RUN));
    let is_hit = min(short, vec4u(1u));

    // One scan counts both hits and their pairs.
    const PAIRS = (1u << 20u) - 1u;
    let scanned = workgroup_scan(thread, (sum_of(is_hit) << 20u) | sum_of(short));
    let at = (scanned.before >> 20u) + starts_of(is_hit);
    let places = ((scanned.before & PAIRS) + starts_of(short)) * TILE + rows;
    note_hit(short.x, at.x, places.x, payloads.x);
    note_hit(short.y, at.y, places.y, payloads.y);
    note_hit(short.z, at.z, places.z, payloads.z);
    note_hit(short.w, at.w, places.w, payloads.w);

    let short_pairs = scanned.total & PAIRS;
    var found = Found(payloads, counts - short, 0u, scanned.total >> 20u, short_pairs, short_pairs);
    if has_long_runs {
        let long = workgroup_scan(thread, sum_of(found.long_counts));
        found.long_before = long.before;
        found.pairs += long.total;
        // The same sum in units of 256, which cannot wrap, less what its rounding may hide.
        if workgroup_scan(thread, sum_of(counts) >> 8u).total >= (1u << 24u) - THREADS {
            atomicStore(&state.too_many_pairs, 1u);
        }
    }
    return found;
}

// The part of a span that is in the window, counted from the span's start.
fn clipped(span: Span) -> Span {
    let start = max(span.start, params.window);
    let end = min(span.start + span.count, params.window + params.room);
    return Span(start - span.start, max(start, end) - start);
}

// The hit that a tile's pair belongs to.
fn hit_of(pair: u32, found: Found) -> vec2u {
    if found.hits == found.short_pairs {
        return hits[pair];
    }
    var at = 0u;
    for (var step = TILE / 2u; step > 0u; step >>= 1u) {
        let next = min(at + step, found.hits - 1u);
        at = select(at, next, hits[next].x / TILE <= pair);
    }
    return hits[at];
}

fn leave_tasks(row: u32, payload: u32, span: Span) {
    let part = clipped(span);
    for (var done = 0u; done < part.count; done += TASK_PAIRS) {
        let source = (payload & ~RUN) + 1u + part.start + done;
        let destination = span.start + part.start + done - params.window;
        // Only spans that wrapped can overlap, and so outnumber the tasks.
        let at = min(atomicAdd(&state.tasks, 1u), arrayLength(&tasks) - 1u);
        tasks[at] = Task(probe_row(row), source, destination, min(part.count - done, TASK_PAIRS));
    }
}

fn write_pairs(thread: Thread, tile: u32, start: u32, found: Found) {
    let first_row = params.first_row + tile * TILE;
    let part = clipped(Span(start, found.short_pairs));
    for (var at = thread.index; at < part.count; at += THREADS) {
        let pair = part.start + at;
        let hit = hit_of(pair, found);
        var build_row = hit.y - 1u;
        if hit.y >= RUN {
            build_row = runs[(hit.y & ~RUN) + 1u + pair - hit.x / TILE];
        }
        pairs[start + pair - params.window] = vec2u(build_row, probe_row(first_row + hit.x % TILE));
    }
    if any(found.long_counts != vec4u()) {
        let row = first_row + 4u * rank(thread);
        let starts = start + found.short_pairs + found.long_before + starts_of(found.long_counts);
        leave_tasks(row, found.payloads.x, Span(starts.x, found.long_counts.x));
        leave_tasks(row + 1u, found.payloads.y, Span(starts.y, found.long_counts.y));
        leave_tasks(row + 2u, found.payloads.z, Span(starts.z, found.long_counts.z));
        leave_tasks(row + 3u, found.payloads.w, Span(starts.w, found.long_counts.w));
    }
}

@compute @workgroup_size(THREADS)
fn reserve(thread: Thread) {
    let has_long_runs = atomicLoad(&state.has_long_runs) != 0u;
    for (var tile = thread.group.x; tile * TILE < params.rows; tile += thread.groups.x) {
        let found = look_up(thread, tile, has_long_runs);
        if thread.index == 0u {
            let start = atomicAdd(&state.pairs, found.pairs);
            if start + found.pairs < start {
                atomicStore(&state.too_many_pairs, 1u);
            }
            spans[tile] = Span(start, found.pairs);
            tile_start = start;
        }
        workgroupBarrier();
        write_pairs(thread, tile, tile_start, found);
    }
}

@compute @workgroup_size(THREADS)
fn revisit(thread: Thread) {
    let has_long_runs = atomicLoad(&state.has_long_runs) != 0u;
    for (var tile = thread.group.x; tile * TILE < params.rows; tile += thread.groups.x) {
        let span = spans[tile];
        if clipped(span).count > 0u {
            let found = look_up(thread, tile, has_long_runs);
            workgroupBarrier();
            write_pairs(thread, tile, span.start, found);
        }
    }
}

@compute @workgroup_size(THREADS)
fn expand(thread: Thread) {
    let count = atomicLoad(&state.tasks);
    for (var index = thread.group.x; index < count; index += thread.groups.x) {
        let task = tasks[index];
        for (var at = thread.index; at < task.count; at += THREADS) {
            pairs[task.destination + at] = vec2u(runs[task.source + at], task.row);
        }
    }
}
