// search: breadth-first search. `start` sets it up, and each `advance` takes it one step further.
//
// Reads:   a graph in CSR form, its reverse (the same buffers if it is undirected), and source.
// Writes:  depths; and states, in which no edges and no segments mean that the search is over.
//
// Method:  every workgroup reads the state that the last step left, and picks the same step:
//          push    follows the edges of a queued frontier, and queues the vertices it finds;
//          pull    looks for a reached neighbour of each unreached vertex: a masked SpMV;
//          finish  goes through the long rows that a pull put off;
//          list    queues the frontier that a pull left in the bitmap.
//          With `spmv` there is only pull and finish.
// Why:     a level costs one dispatch and no trip to the host. The queue holds segments of rows,
//          dealt out in turn, so a hub spreads over the grid. Within a workgroup, a scan and a
//          search give each thread its own edges or vertices, however ragged the rows are.

#include common/scan.wgsl

const UNREACHED = 0xffffffffu;
// The most edges in a queue entry, which a workgroup covers in one round.
const SEGMENT = 4u * THREADS;
// The edges that a pull reads in one thread before it puts the rest of a row off.
const OWN_EDGES = 64u;
// A frontier of one round is quicker in one workgroup, which needs no dispatch between levels.
const SOLO_EDGES = SEGMENT;
const SOLO_LEVELS = 64u;
// A pushed edge, with its atomics and scattered writes, in probes of a pull.
const PUSH_COST = 2.0;
const STATE_WORDS = 32u;

struct Params {
    vertices: u32,
    edges: u32,
    // States rotate through three slots: one is read, the next filled and the third cleared.
    slot: u32,
}

struct State {
    // Those that leave the frontier.
    edges: u32,
    // The entries from queue[head] on: the frontier if `queued`, else rows that were put off.
    segments: u32,
    head: u32,
    queued: u32,
    depth: u32,
    // Edges that no level has followed yet, the frontier's included.
    unexplored: u32,
    // Which half of `reached` is current. After a pull, the other is as the pull found it.
    side: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> offsets: array<u32>;
@group(0) @binding(1) var<storage, read> targets: array<u32>;
@group(0) @binding(2) var<storage, read> in_offsets: array<u32>;
@group(0) @binding(3) var<storage, read> in_targets: array<u32>;
@group(0) @binding(4) var<storage, read_write> depths: array<u32>;
@group(0) @binding(5) var<storage, read_write> reached: array<atomic<u32>>;
// A segment's first edge, and then its length or, if it was put off, its vertex.
@group(0) @binding(6) var<storage, read_write> queue: array<vec2u>;
@group(0) @binding(7) var<storage, read_write> states: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read> source: u32;

var<workgroup> loaded: array<u32, 7>;
var<workgroup> share_starts: array<u32, THREADS>;
var<workgroup> share_values: array<u32, THREADS>;
var<workgroup> found_bits: array<atomic<u32>, THREADS>;
var<workgroup> group_edges: atomic<u32>;
var<workgroup> group_segments: atomic<u32>;
var<workgroup> group_place: u32;

// The edges that leave the vertices that this thread has found.
var<private> found_edges: u32;

fn state_word(ahead: u32, word: u32) -> u32 {
    return (params.slot + ahead) % 3u * STATE_WORDS + word;
}

// One load a workgroup: every thread's would queue on one cache line.
fn load_state(thread: Thread) -> State {
    if thread.index < 7u {
        loaded[thread.index] = atomicLoad(&states[state_word(0u, thread.index)]);
    }
    workgroupBarrier();
    return State(loaded[0], loaded[1], loaded[2], loaded[3], loaded[4], loaded[5], loaded[6]);
}

// Edges and segments are added, since other workgroups add theirs.
fn store_next(next: State) {
    atomicAdd(&states[state_word(1u, 0u)], next.edges);
    atomicAdd(&states[state_word(1u, 1u)], next.segments);
    atomicStore(&states[state_word(1u, 2u)], next.head);
    atomicStore(&states[state_word(1u, 3u)], next.queued);
    atomicStore(&states[state_word(1u, 4u)], next.depth);
    atomicStore(&states[state_word(1u, 5u)], next.unexplored);
    atomicStore(&states[state_word(1u, 6u)], next.side);
}

fn next_level(now: State, queued: u32, side: u32) -> State {
    let head = now.head + now.segments;
    return State(0u, 0u, head, queued, now.depth + 1u, now.unexplored - now.edges, side);
}

fn bitmap_words() -> u32 {
    return (params.vertices + 31u) / 32u;
}

fn is_reached(side: u32, vertex: u32) -> bool {
    return (atomicLoad(&reached[side * bitmap_words() + vertex / 32u]) >> (vertex % 32u) & 1u) != 0u;
}

// Whether this thread is the first to reach the vertex.
fn claim(side: u32, vertex: u32) -> bool {
    let bit = 1u << (vertex % 32u);
    return (atomicOr(&reached[side * bitmap_words() + vertex / 32u], bit) & bit) == 0u;
}

// Pools `count` items from each thread, and returns their total.
fn pool(thread: Thread, count: u32, value: u32) -> u32 {
    let scanned = workgroup_scan(thread, count);
    share_starts[rank(thread)] = scanned.before;
    share_values[rank(thread)] = value;
    workgroupBarrier();
    return scanned.total;
}

// The rank of the thread that pooled an item.
fn owner_of(item: u32) -> u32 {
    var owner = 0u;
    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        owner += select(0u, half, share_starts[owner + half] <= item);
    }
    return owner;
}

// The edge that an item is, where segments were pooled with their first edges.
fn pooled_edge(item: u32, owner: u32) -> u32 {
    return share_values[owner] + item - share_starts[owner];
}

// The place of the bit that an item is, where words were pooled by their set bits.
fn pooled_bit(item: u32) -> u32 {
    let owner = owner_of(item);
    let word = share_values[owner];
    let before = item - share_starts[owner];
    var bit = 0u;
    for (var half = 16u; half > 0u; half /= 2u) {
        bit += select(0u, half, countOneBits(word & ((1u << (bit + half)) - 1u)) <= before);
    }
    return owner * 32u + bit;
}

fn segments_in(edges: u32) -> u32 {
    return (edges + SEGMENT - 1u) / SEGMENT;
}

// Returns the place after them.
fn write_segments(place: u32, first: u32, end: u32) -> u32 {
    var at = place;
    for (var edge = first; edge < end; edge += SEGMENT) {
        queue[at] = vec2u(edge, min(end - edge, SEGMENT));
        at++;
    }
    return at;
}

// Queues up to four rows from each thread, with one global atomic for all or, `solo`, none.
fn enqueue(thread: Thread, head: u32, solo: bool, firsts: vec4u, ends: vec4u) {
    let lengths = ends - firsts;
    found_edges += dot(lengths, vec4u(1u));
    let segments = dot((lengths + SEGMENT - 1u) / SEGMENT, vec4u(1u));
    var place = head;
    if segments > 0u {
        place += atomicAdd(&group_segments, segments);
    }
    if !solo {
        workgroupBarrier();
        if thread.index == 0u && atomicLoad(&group_segments) > 0u {
            group_place = atomicAdd(&states[state_word(1u, 1u)], atomicExchange(&group_segments, 0u));
        }
        workgroupBarrier();
        place += group_place;
    }
    place = write_segments(place, firsts.x, ends.x);
    place = write_segments(place, firsts.y, ends.y);
    place = write_segments(place, firsts.z, ends.z);
    write_segments(place, firsts.w, ends.w);
}

// Four edges a thread, stage by stage, so that their trips to memory overlap.
fn push_round(thread: Thread, next: State, solo: bool, items: vec4u, total: u32) {
    var vertices = vec4u();
    var fresh = items < vec4u(total);
    for (var i = 0u; i < 4u; i++) {
        let item = min(items[i], total - 1u);
        vertices[i] = targets[pooled_edge(item, owner_of(item))];
    }
    // Looking first saves atomics, but alone the wait costs more than they do.
    if !solo {
        for (var i = 0u; i < 4u; i++) {
            fresh[i] = fresh[i] && !is_reached(next.side, vertices[i]);
        }
    }
    for (var i = 0u; i < 4u; i++) {
        fresh[i] = fresh[i] && claim(next.side, vertices[i]);
    }
    var firsts = vec4u();
    var ends = vec4u();
    for (var i = 0u; i < 4u; i++) {
        if fresh[i] {
            depths[vertices[i]] = next.depth;
            firsts[i] = offsets[vertices[i]];
            ends[i] = offsets[vertices[i] + 1u];
        }
    }
    enqueue(thread, next.head, solo, firsts, ends);
}

fn push_level(thread: Thread, now: State, next: State, solo: bool, groups: u32) {
    for (var first = thread.group.x; first < now.segments; first += groups * THREADS) {
        let index = first + rank(thread) * groups;
        var segment = vec2u();
        if index < now.segments {
            segment = queue[now.head + index];
        }
        let total = pool(thread, segment.y, segment.x);
        for (var done = 0u; done < total; done += SEGMENT) {
            let items = done + thread.index + vec4u(0u, 1u, 2u, 3u) * THREADS;
            push_round(thread, next, solo, items, total);
        }
    }
}

// One level on as many workgroups as it can feed, or many small levels on the first.
fn push(thread: Thread, state: State) -> State {
    let solo = state.edges <= SOLO_EDGES;
    let groups = select(min(state.edges / THREADS, thread.groups.x), 1u, solo);
    if thread.group.x >= groups {
        return State();
    }
    var now = state;
    var going = true;
    while going {
        var next = next_level(now, 1u, now.side);
        push_level(thread, now, next, solo, groups);
        if solo {
            gather_edges();
            storageBarrier();
            next.edges = atomicLoad(&group_edges);
            next.segments = atomicLoad(&group_segments);
            workgroupBarrier();
            if thread.index == 0u {
                atomicStore(&group_edges, 0u);
                atomicStore(&group_segments, 0u);
            }
        }
        now = next;
        going = now.edges > 0u && now.edges <= SOLO_EDGES && now.depth - state.depth < SOLO_LEVELS;
    }
    return now;
}

// Whether the vertex needs no further look: it is reached now, or it has no edges either way.
fn pull_vertex(now: State, next: State, vertex: u32) -> bool {
    let first = in_offsets[vertex];
    let end = in_offsets[vertex + 1u];
    let own_end = min(end, first + OWN_EDGES);
    var hit = false;
    for (var edge = first; edge < own_end && !hit; edge += 4u) {
        let four = min(edge + vec4u(0u, 1u, 2u, 3u), vec4u(own_end - 1u));
        let others = vec4u(in_targets[four.x], in_targets[four.y], in_targets[four.z], in_targets[four.w]);
        hit = is_reached(now.side, others.x) | is_reached(now.side, others.y)
            | is_reached(now.side, others.z) | is_reached(now.side, others.w);
    }
    if hit {
        record(vertex, next.depth);
    } else if own_end < end {
        var place = next.head + atomicAdd(&states[state_word(1u, 1u)], segments_in(end - own_end));
        for (var edge = own_end; edge < end; edge += SEGMENT) {
            queue[place] = vec2u(edge, vertex);
            place++;
        }
    }
    return hit || (first == end && offsets[vertex] == offsets[vertex + 1u]);
}

fn record(vertex: u32, depth: u32) {
    depths[vertex] = depth;
    found_edges += offsets[vertex + 1u] - offsets[vertex];
}

// The bitmap words that a workgroup takes at a time.
fn tile_words(thread: Thread) -> u32 {
    return min((bitmap_words() + thread.groups.x - 1u) / thread.groups.x, THREADS);
}

// An unreached vertex's reached neighbours are all in the frontier, so one bitmap serves as both.
fn pull(thread: Thread, now: State) -> State {
    let next = next_level(now, 0u, 1u - now.side);
    let words = bitmap_words();
    let tile = tile_words(thread);
    for (var first = thread.group.x * tile; first < words; first += thread.groups.x * tile) {
        let word = first + rank(thread);
        let has_word = word < min(first + tile, words);
        var unreached = 0u;
        if has_word {
            unreached = ~atomicLoad(&reached[now.side * words + word]);
        }
        let total = pool(thread, countOneBits(unreached), unreached);
        for (var item = thread.index; item < total; item += THREADS) {
            let bit = pooled_bit(item);
            if pull_vertex(now, next, first * 32u + bit) {
                atomicOr(&found_bits[bit / 32u], 1u << (bit % 32u));
            }
        }
        workgroupBarrier();
        if has_word {
            let found = atomicExchange(&found_bits[rank(thread)], 0u);
            atomicStore(&reached[next.side * words + word], ~unreached | found);
        }
    }
    return next;
}

fn finish(thread: Thread, now: State) -> State {
    let groups = thread.groups.x;
    for (var first = thread.group.x; first < now.segments; first += groups * THREADS) {
        let index = first + rank(thread) * groups;
        var segment = vec2u();
        var edges = 0u;
        if index < now.segments {
            segment = queue[now.head + index];
            edges = min(in_offsets[segment.y + 1u] - segment.x, SEGMENT);
        }
        let total = pool(thread, edges, segment.x);
        for (var item = thread.index; item < total; item += THREADS) {
            let owner = owner_of(item);
            if is_reached(1u - now.side, in_targets[pooled_edge(item, owner)]) {
                let vertex = queue[now.head + first + owner * groups].y;
                if !is_reached(now.side, vertex) && claim(now.side, vertex) {
                    record(vertex, now.depth);
                }
            }
        }
    }
    var next = now;
    next.segments = 0u;
    return next;
}

fn list(thread: Thread, now: State) -> State {
    let words = bitmap_words();
    let tile = tile_words(thread);
    for (var first = thread.group.x * tile; first < words; first += thread.groups.x * tile) {
        let word = first + rank(thread);
        var frontier = 0u;
        if word < min(first + tile, words) {
            frontier = atomicLoad(&reached[word]) ^ atomicLoad(&reached[words + word]);
        }
        let total = pool(thread, countOneBits(frontier), frontier);
        for (var done = 0u; done < total; done += THREADS) {
            var row = vec2u();
            if done + thread.index < total {
                let vertex = first * 32u + pooled_bit(done + thread.index);
                row = vec2u(offsets[vertex], offsets[vertex + 1u]);
            }
            enqueue(thread, now.head, false, vec4u(row.x, vec3u()), vec4u(row.y, vec3u()));
        }
    }
    return State(0u, 0u, now.head, 1u, now.depth, now.unexplored, now.side);
}

fn gather_edges() {
    if found_edges > 0u {
        atomicAdd(&group_edges, found_edges);
        found_edges = 0u;
    }
    workgroupBarrier();
}

fn should_pull(now: State) -> bool {
#if spmv
    return true;
#else
    // A row has a hit after `left / edges` probes, unless it ends first.
    let edges = f32(now.edges);
    let left = f32(now.unexplored - now.edges);
    let probes = left * min(f32(params.vertices) / edges, 1.0) + f32(params.vertices / 16u);
    return now.edges > SOLO_EDGES && edges * PUSH_COST > probes;
#endif
}

@compute @workgroup_size(THREADS)
fn advance(thread: Thread) {
    let now = load_state(thread);
    if grid_start(thread) < 2u {
        atomicStore(&states[state_word(2u, thread.index)], 0u);
    }
    if now.edges == 0u && now.segments == 0u {
        return;
    }
    var next: State;
    if now.queued == 0u && now.segments > 0u {
        next = finish(thread, now);
    } else if should_pull(now) {
        next = pull(thread, now);
    } else if now.queued == 0u {
        next = list(thread, now);
    } else {
        next = push(thread, now);
    }
    gather_edges();
    if thread.index == 0u && atomicLoad(&group_edges) > 0u {
        atomicAdd(&states[state_word(1u, 0u)], atomicLoad(&group_edges));
    }
    if grid_start(thread) == 0u {
        store_next(next);
    }
}

@compute @workgroup_size(THREADS)
fn start(thread: Thread) {
    for (var vertex = grid_start(thread); vertex < params.vertices; vertex += grid_step(thread)) {
        depths[vertex] = select(UNREACHED, 0u, vertex == source);
    }
    for (var word = grid_start(thread); word < bitmap_words(); word += grid_step(thread)) {
        // Bits beyond the last vertex count as reached, so that no pull looks at them.
        let beyond = select(0u, ~0u << (params.vertices % 32u), word == params.vertices / 32u);
        atomicStore(&reached[word], beyond | select(0u, 1u << (source % 32u), word == source / 32u));
    }
    if grid_start(thread) == 0u {
        for (var word = 0u; word < 2u; word++) {
            atomicStore(&states[state_word(1u, word)], 0u);
            atomicStore(&states[state_word(2u, word)], 0u);
        }
        let segments = write_segments(0u, offsets[source], offsets[source + 1u]);
        store_next(State(offsets[source + 1u] - offsets[source], segments, 0u, 1u, 0u, params.edges, 0u));
    }
}
