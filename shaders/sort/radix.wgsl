// radix: one stable pass that orders rows by a digit of 8 bits.
//
// Reads:   `len` keys, and with `payloads` a word for each. The digit is a byte of the key; with
//          `hashed`, the top byte of its hash; with `splitters`, its place among those.
// Writes:  count:    counts[digit][workgroup].
//          offsets:  those as prefix sums, and totals[digit].
//          scatter:  on the grid of `count`, the rows; and where each digit starts.
//
// Method:  a team of lanes ranks a row of keys at a time, by a mask of those that share a digit,
//          which is faster than eight ballots. The tile is put in order in workgroup memory, and leaves in runs.
// Why:     counters have 16 bits and share their room with the tile, so that three workgroups
//          fit an NVIDIA core.

#include common/hash.wgsl
#include common/order.wgsl
#include common/scan.wgsl

struct Params {
    flip: u32,
    flip_negative: u32,
    len: u32,
    // One more than the first row's number, if payloads are row numbers; else 0.
    numbered: u32,
    shift: u32,
    // The tiles of a workgroup.
    turns: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> keys: array<u32>;
@group(0) @binding(1) var<storage, read> quads: array<vec4u>;
@group(0) @binding(2) var<storage, read> payloads: array<u32>;
@group(0) @binding(3) var<storage, read> sample: array<u32>;
@group(0) @binding(4) var<storage, read_write> counts: array<u32>;
@group(0) @binding(5) var<storage, read_write> totals: array<u32>;
@group(0) @binding(6) var<storage, read_write> starts: array<u32>;
@group(0) @binding(7) var<storage, read_write> sorted_keys: array<u32>;
@group(0) @binding(8) var<storage, read_write> sorted_payloads: array<u32>;

const DIGITS = 256u;
const ITEMS = 14u;
const TILE = ITEMS * THREADS;

const TEAM = 32u;
const TEAMS = THREADS / TEAM;
// Words of a team's counters, two digits to each.
const PAIRS = DIGITS / 2u;
// After the counters, each team has a mask of lanes for each digit.
const MASKS = PAIRS * TEAMS;

var<workgroup> histogram: array<atomic<u32>, DIGITS>;
var<workgroup> staging: array<atomic<u32>, TILE>;
// From a place in the ordered tile to its place in the result, for each digit.
var<workgroup> shifts: array<u32, DIGITS>;

fn digit_of(bits: u32) -> u32 {
    let key = to_key(bits);
#if splitters
    let spacing = arrayLength(&sample) / DIGITS;
    var digit = 0u;
    for (var step = DIGITS / 2u; step > 0u; step >>= 1u) {
        digit += select(0u, step, to_key(sample[(digit + step) * spacing]) <= key);
    }
    return digit;
#else
#if hashed
    return slot_of(hash_key(key), 8u);
#else
    return extractBits(key, params.shift, 8u);
#endif
#endif
}

fn tally(bits: u32, at: u32, end: u32) {
    if at < end {
        atomicAdd(&histogram[digit_of(bits)], 1u);
    }
}

fn tally_quad(quad: vec4u, at: u32, end: u32) {
    tally(quad.x, at, end);
    tally(quad.y, at + 1u, end);
    tally(quad.z, at + 2u, end);
    tally(quad.w, at + 3u, end);
}

@compute @workgroup_size(THREADS)
fn count(thread: Thread) {
    const ROW = 4u * THREADS;
    let start = thread.group.x * params.turns * TILE;
    let end = min(start + params.turns * TILE, params.len);
    for (var at = start + 4u * thread.index; at < end; at += 2u * ROW) {
        let front = quads[at / 4u];
        let back = quads[min(at + ROW, end - 1u) / 4u];
        tally_quad(front, at, end);
        tally_quad(back, at + ROW, end);
    }
    workgroupBarrier();
    counts[thread.index * thread.groups.x + thread.group.x] = atomicLoad(&histogram[thread.index]);
}

// A workgroup for each digit.
@compute @workgroup_size(THREADS)
fn offsets(thread: Thread) {
    let groups = (params.len + params.turns * TILE - 1u) / (params.turns * TILE);
    let each = (groups + THREADS - 1u) / THREADS;
    let first = thread.group.x * groups + rank(thread) * each;
    let end = min(first + each, (thread.group.x + 1u) * groups);
    var share = 0u;
    for (var at = first; at < end; at++) {
        share += counts[at];
    }
    let scanned = workgroup_scan(thread, share);
    var sum = scanned.before;
    for (var at = first; at < end; at++) {
        let own = counts[at];
        counts[at] = sum;
        sum += own;
    }
    if thread.index == 0u {
        totals[thread.group.x] = scanned.total;
    }
}

struct Team {
    number: u32,
    lane: u32,
}

// A team lies within a subgroup that is wide enough, and then need not wait for the others.
fn team_barrier(thread: Thread) {
#if subgroups
    if thread.lanes >= TEAM {
        subgroupBarrier();
        return;
    }
#endif
    workgroupBarrier();
}

fn half_of(word: u32, digit: u32) -> u32 {
    return extractBits(word, 16u * (digit % 2u), 16u);
}

// How many keys with this digit the team has met before this one.
fn rank_in_team(thread: Thread, team: Team, digit: u32) -> u32 {
    let counter = team.number * PAIRS + digit / 2u;
    let mask = MASKS + team.number * DIGITS + digit;
    // Setting and clearing commute, so no barrier lies between one key's clearing and the next's.
    atomicXor(&staging[mask], 1u << team.lane);
    team_barrier(thread);
    let peers = atomicLoad(&staging[mask]);
    let earlier = atomicLoad(&staging[counter]);
    team_barrier(thread);
    let lower = countOneBits(peers & ((1u << team.lane) - 1u));
    if lower == 0u {
        atomicXor(&staging[mask], peers);
        atomicAdd(&staging[counter], countOneBits(peers) << (16u * (digit % 2u)));
    }
    return half_of(earlier, digit) + lower;
}

// Turns the teams' counters into places in the tile, and sets `shifts`. The first PAIRS threads have
// two digits each: `next` is where those go in the result, and this returns their counts.
fn lay_out(thread: Thread, next: vec2u) -> vec2u {
    let pair = rank(thread);
    var both = 0u;
    if pair < PAIRS {
        for (var team = 0u; team < TEAMS; team++) {
            both += atomicLoad(&staging[team * PAIRS + pair]);
        }
    }
    let sizes = vec2u(both & 0xffffu, both >> 16u);
    let start = workgroup_scan(thread, sizes.x + sizes.y).before;
    if pair < PAIRS {
        shifts[2u * pair] = next.x - start;
        shifts[2u * pair + 1u] = next.y - start - sizes.x;
        var places = start | ((start + sizes.x) << 16u);
        for (var team = 0u; team < TEAMS; team++) {
            places += atomicExchange(&staging[team * PAIRS + pair], places);
        }
    }
    return sizes;
}

fn payload_of(row: u32) -> u32 {
    // With no branch, a thread's loads are all in flight at once.
    return select(params.numbered - 1u + row, payloads[row], params.numbered == 0u);
}

fn scatter_tile(thread: Thread, start: u32, next: vec2u) -> vec2u {
    let team = Team(rank(thread) / TEAM, rank(thread) % TEAM);
    let first = start + team.number * TEAM * ITEMS + team.lane;
    var own: array<u32, ITEMS>;
    #repeat item ITEMS
        own[item] = keys[min(first + item * TEAM, params.len - 1u)];
    #done
    for (var at = thread.index; at < MASKS + TEAMS * DIGITS; at += THREADS) {
        atomicStore(&staging[at], 0u);
    }
    workgroupBarrier();

    // Rows beyond the end take the last digit, and so the last places.
    var places: array<u32, ITEMS>;
    #repeat item ITEMS
        let digit = select(DIGITS - 1u, digit_of(own[item]), first + item * TEAM < params.len);
        places[item] = (digit << 16u) | rank_in_team(thread, team, digit);
    #done
    workgroupBarrier();
    let sizes = lay_out(thread, next);
    workgroupBarrier();
    #repeat item ITEMS
        let digit = places[item] >> 16u;
        let counter = atomicLoad(&staging[team.number * PAIRS + digit / 2u]);
        places[item] = (places[item] & 0xffffu) + half_of(counter, digit);
    #done
    workgroupBarrier();
    #repeat item ITEMS
        atomicStore(&staging[places[item]], own[item]);
#if payloads
        own[item] = payload_of(min(first + item * TEAM, params.len - 1u));
#endif
    #done
    workgroupBarrier();

    var targets: array<u32, ITEMS>;
    #repeat item ITEMS
        let at = item * THREADS + thread.index;
        let bits = atomicLoad(&staging[at]);
        targets[item] = shifts[digit_of(bits)] + at;
        if start + at < params.len {
            sorted_keys[targets[item]] = bits;
        }
    #done
    workgroupBarrier();
#if payloads
    #repeat item ITEMS
        atomicStore(&staging[places[item]], own[item]);
    #done
    workgroupBarrier();
    #repeat item ITEMS
        let at = item * THREADS + thread.index;
        if start + at < params.len {
            sorted_payloads[targets[item]] = atomicLoad(&staging[at]);
        }
    #done
    workgroupBarrier();
#endif
    return sizes;
}

@compute @workgroup_size(THREADS)
fn scatter(thread: Thread) {
    let digit = 2u * (rank(thread) % PAIRS);
    let sizes = vec2u(totals[digit], totals[digit + 1u]);
    let row = digit * thread.groups.x + thread.group.x;
    let earlier = vec2u(counts[row], counts[row + thread.groups.x]);
    var next = workgroup_scan(thread, sizes.x + sizes.y).before + vec2u(0u, sizes.x);
    if thread.group.x == 0u && rank(thread) < PAIRS {
        starts[digit] = next.x;
        starts[digit + 1u] = next.y;
        starts[DIGITS] = params.len;
    }
    next += earlier;
    let first = thread.group.x * params.turns * TILE;
    for (var start = first; start < min(first + params.turns * TILE, params.len); start += TILE) {
        next += scatter_tile(thread, start, next);
    }
}
