// sorted: what a hash table would hold for a build side that is sorted instead.
//
// Reads:   `rows` sorted keys, and the row of each.
// Writes:  for each, its key's payload, as in common/join_table.wgsl; `runs`, of two words a row;
//          and the flags of `state`, which starts as zeros.

#include common/join_table.wgsl
#include common/run.wgsl
#include common/thread.wgsl

var<immediate> rows: u32;
@group(0) @binding(2) var<storage, read> keys: array<u32>;
@group(0) @binding(3) var<storage, read> build_rows: array<u32>;
@group(0) @binding(4) var<storage, read_write> payloads: array<u32>;
@group(0) @binding(5) var<storage, read_write> runs: array<u32>;

fn label(at: u32) -> u32 {
    return keys[at];
}

@compute @workgroup_size(THREADS)
fn describe(thread: Thread) {
    for (var at = grid_start(thread); at < rows; at += grid_step(thread)) {
        let run = run_around(at, rows);
        let count = run.y - run.x;
        payloads[at] = select(RUN | (2u * run.x), build_rows[at] + 1u, count == 1u);
        if count > 1u {
            runs[2u * run.x] = count;
            runs[run.x + 1u + at] = build_rows[at];
        }
        if count > LONGEST_SHORT_RUN && at == run.x {
            atomicStore(&state.has_long_runs, 1u);
        }
    }
}
