// Kernels that do one thing as fast as the adapter can: read memory, or multiply and add.
//
// Each writes to `sink` only on a result that the compiler cannot rule out, so that the work
// stays and the store costs nothing.

#include common/thread.wgsl

// The vec4s to read, or the steps to take.
var<immediate> count: u32;
@group(0) @binding(0) var<storage, read> values: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> sink: vec4u;

// `count` is a multiple of the tile.
@compute @workgroup_size(THREADS)
fn read_all(thread: Thread) {
    const TILE = 4u * THREADS;
    var folded = vec4u();
    for (var at = thread.group.x * TILE + thread.index; at < count; at += thread.groups.x * TILE) {
        folded ^= values[at] ^ values[at + THREADS] ^ values[at + 2u * THREADS] ^ values[at + 3u * THREADS];
    }
    if (folded.x ^ folded.y ^ folded.z ^ folded.w) == 0x5eedu {
        sink = folded;
    }
}

struct Chains {
    a: vec4f,
    b: vec4f,
    c: vec4f,
    d: vec4f,
}

// Squares, because fast math could merge the steps of a linear recurrence.
fn advance(chains: Chains) -> Chains {
    const TERM = vec4f(-1.5);
    return Chains(
        fma(chains.a, chains.a, TERM),
        fma(chains.b, chains.b, TERM),
        fma(chains.c, chains.c, TERM),
        fma(chains.d, chains.d, TERM),
    );
}

@compute @workgroup_size(THREADS)
fn multiply_add(thread: Thread) {
    let seed = vec4f(0.1, 0.2, 0.3, 0.4) + f32(grid_start(thread) % 1021u) / 4096.0;
    var chains = Chains(seed, seed * 0.9, seed * 0.8, seed * 0.7);
    for (var step = 0u; step < count; step++) {
        chains = advance(advance(advance(advance(chains))));
        chains = advance(advance(advance(advance(chains))));
    }
    let total = chains.a + chains.b + chains.c + chains.d;
    if total.x + total.y + total.z + total.w == 1000.0 {
        sink = bitcast<vec4u>(total);
    }
}
