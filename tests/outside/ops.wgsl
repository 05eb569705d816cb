#include common/thread.wgsl

var<immediate> count: u32;
@group(0) @binding(0) var<storage, read_write> column: array<u32>;
@group(0) @binding(1) var<storage, read> table: array<u32>;
@group(0) @binding(2) var<storage, read> rows: array<u32>;

@compute @workgroup_size(THREADS)
fn double_in_place(thread: Thread) {
    let at = grid_start(thread);
    if at < count {
        column[at] *= 2u;
    }
}

@compute @workgroup_size(THREADS)
fn gather(thread: Thread) {
    let at = grid_start(thread);
    if at < count {
        column[at] = table[rows[at]];
    }
}
