// balanced: y = A x, in tiles of equal work, however long the rows are.
//
// Writes:  divide:    for each tile and one more, the rows that end before it.
//          multiply:  y of the rows that end in a tile, as far as it holds them; and what it holds
//                     of the row that goes on.
//          mend:      y of the rows that span tiles, completed.
//
// Method:  a tile is TILE steps, each an entry or the end of a row. Its products are added by a
//          segmented scan, and each row reads the sum at its last entry.

#define segments
#include common/carry.wgsl

alias Sum = f32;

struct Params {
    rows: u32,
    entries: u32,
    tiles: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> offsets: array<u32>;
@group(0) @binding(1) var<storage, read> columns: array<u32>;
@group(0) @binding(2) var<storage, read> values: array<f32>;
@group(0) @binding(3) var<storage, read> x: array<f32>;
@group(0) @binding(4) var<storage, read_write> y: array<f32>;
@group(0) @binding(5) var<storage, read> tile_rows: array<u32>;
@group(0) @binding(6) var<storage, read_write> divided: array<u32>;
@group(0) @binding(7) var<storage, read_write> unfinished: array<f32>;

// Odd, so that threads meet in no bank of workgroup memory.
const ITEMS = 7u;
const TILE = ITEMS * THREADS;

var<workgroup> sums: array<f32, TILE>;
// For each thread, a bit for each of its entries that starts a row.
var<workgroup> heads: array<atomic<u32>, THREADS>;

fn steps_before(tile: u32) -> u32 {
    return min(tile * TILE, params.rows + params.entries);
}

@compute @workgroup_size(THREADS)
fn divide(thread: Thread) {
    for (var tile = grid_start(thread); tile <= params.tiles; tile += grid_step(thread)) {
        var low = 0u;
        var high = params.rows;
        while low < high {
            let row = (low + high) / 2u;
            let has_ended = offsets[row + 1u] + row < steps_before(tile);
            low = select(low, row + 1u, has_ended);
            high = select(row, high, has_ended);
        }
        divided[tile] = low;
    }
}

fn scan_products(thread: Thread) {
    let own_heads = atomicExchange(&heads[rank(thread)], 0u);
    let first = ITEMS * rank(thread);
    var own: array<Carry, ITEMS>;
    var total = Carry();
    #repeat item ITEMS
        total = then(total, Carry(sums[first + item], (own_heads >> item) & 1u));
        own[item] = total;
    #done
    let before = workgroup_carry(thread, total).before;
    #repeat item ITEMS
        sums[first + item] = then(before, own[item]).sum;
    #done
}

// Of the tile's entries from `start` to `end`, which are of one row.
fn sum_between(start: u32, end: u32) -> f32 {
    return select(0.0, sums[max(end, 1u) - 1u], end > start);
}

fn multiply_tile(thread: Thread, tile: u32) {
    let rows = vec2u(tile_rows[tile], tile_rows[tile + 1u]);
    let first = steps_before(tile) - rows.x;
    let count = steps_before(tile + 1u) - rows.y - first;
    if count > 0u {
        var products: array<f32, ITEMS>;
        #repeat item ITEMS
            let at = first + min(item * THREADS + thread.index, count - 1u);
            products[item] = values[at] * x[columns[at]];
        #done
        #repeat item ITEMS
            sums[item * THREADS + thread.index] = products[item];
        #done
    }
    for (var row = rows.x + thread.index; row < rows.y; row += THREADS) {
        let head = offsets[row + 1u] - first;
        atomicOr(&heads[head / ITEMS], 1u << (head % ITEMS));
    }
    workgroupBarrier();
    scan_products(thread);
    workgroupBarrier();
    for (var row = rows.x + thread.index; row < rows.y; row += THREADS) {
        y[row] = sum_between(max(offsets[row], first) - first, offsets[row + 1u] - first);
    }
    if thread.index == 0u {
        unfinished[tile] = sum_between(max(offsets[rows.y], first) - first, count);
    }
    workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn multiply(thread: Thread) {
    for (var tile = thread.group.x; tile < params.tiles; tile += thread.groups.x) {
        multiply_tile(thread, tile);
    }
}

@compute @workgroup_size(THREADS)
fn mend(thread: Thread) {
    for (var tile = 1u + grid_start(thread); tile < params.tiles; tile += grid_step(thread)) {
        let row = tile_rows[tile];
        if row < tile_rows[tile + 1u] {
            var sum = y[row];
            for (var earlier = (offsets[row] + row) / TILE; earlier < tile; earlier++) {
                sum += unfinished[earlier];
            }
            y[row] = sum;
        }
    }
}
