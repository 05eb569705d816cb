// reduce: counts the words at `starts` in the table of groups.
//
// Method:  `known` is a hash table of one more than the place of each word's first comer. A word
//          is compared with those byte by byte, and its key is the place of the one that it equals.
// Why:     a hash alone would merge words that collide, and a word does not fit an atomic.

#include common/group_table.wgsl

struct Params {
    table: TableParams,
    bytes: u32,
}

var<immediate> params: Params;
@group(0) @binding(4) var<storage, read> text: array<u32>;
@group(0) @binding(5) var<storage, read> starts: array<vec4u>;
@group(0) @binding(6) var<storage, read_write> known: array<atomic<u32>>;

// Four bytes from a place within a word, with zeros from the word's end on.
fn piece_at(at: u32) -> u32 {
    let last = (params.bytes - 1u) / 4u;
    let shift = 8u * (at % 4u);
    let piece = (text[min(at / 4u, last)] >> shift) | ((text[min(at / 4u + 1u, last)] << 1u) << (31u - shift));
    let spaces = ~(((piece & 0x7f7f7f7fu) + 0x5f5f5f5fu) | piece) & 0x80808080u;
    let letters = min(countTrailingZeros(spaces) / 8u, params.bytes - at);
    return extractBits(piece, 0u, 8u * letters);
}

fn is_whole(piece: u32) -> bool {
    return piece > 0xffffffu;
}

fn hash_word(start: u32) -> u32 {
    var hash = 0u;
    var piece = 0xffffffffu;
    for (var at = start; is_whole(piece); at += 4u) {
        piece = piece_at(at);
        hash = hash_key(hash ^ (hash >> 16u) ^ piece);
    }
    return hash;
}

fn are_equal(a: u32, b: u32) -> bool {
    var pieces = vec2u(0xffffffffu);
    for (var at = 0u; pieces.x == pieces.y && is_whole(pieces.x); at += 4u) {
        pieces = vec2u(piece_at(a + at), piece_at(b + at));
    }
    return pieces.x == pieces.y;
}

fn key_of(start: u32, real: bool) -> u32 {
    if !real {
        return 0u;
    }
    var slot = slot_of(hash_word(start), table_bits);
    var step = 0u;
    for (var probe = 0u; probe < global_probes; probe++) {
        var found = atomicLoad(&known[slot]);
        if found == 0u {
            let claim = atomicCompareExchangeWeak(&known[slot], 0u, start + 1u);
            found = select(claim.old_value, start + 1u, claim.exchanged);
        }
        // Still 0 after a spurious failure, and then the same slot is tried again.
        if found != 0u {
            if are_equal(found - 1u, start) {
                return found - 1u;
            }
            step++;
            slot = (slot + step) & ((1u << table_bits) - 1u);
        }
    }
    give_up();
    return 0u;
}

fn load_rows(at: u32, real: vec4<bool>) -> Rows {
    let quad = starts[at];
    let keys = vec4u(key_of(quad.x, real.x), key_of(quad.y, real.y), key_of(quad.z, real.z), key_of(quad.w, real.w));
    return Rows(keys, vec4i(), vec4i(), real);
}

@compute @workgroup_size(THREADS)
fn reduce(thread: Thread) {
    add_tiles(thread);
}
