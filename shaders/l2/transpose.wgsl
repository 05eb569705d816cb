// transpose: a matrix of f32, or of vec4 with `quads`, from row order to column order.
//
// Method:  four threads share a row, and take every fourth column.
// Why:     32 neighbours then read runs of 4 elements and write runs of 8. With quads those are
//          whole memory transactions both ways, with no workgroup memory and no barrier.

#include common/thread.wgsl

struct Params {
    rows: u32,
    columns: u32,
}

#if quads
alias Element = vec4f;
#else
alias Element = f32;
#endif

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> vectors: array<Element>;
@group(0) @binding(1) var<storage, read_write> transposed: array<Element>;

@compute @workgroup_size(THREADS)
fn transpose(thread: Thread) {
    for (var row = grid_start(thread) / 4u; row < params.rows; row += grid_step(thread) / 4u) {
        for (var column = thread.index % 4u; column < params.columns; column += 4u) {
            transposed[column * params.rows + row] = vectors[row * params.columns + column];
        }
    }
}
