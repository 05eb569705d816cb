// load: one level of a B+tree, from sorted keys or from the level below.
//
// Reads:   for leaves, `keys` and, with `rows`, their rows; else their positions stand for those.
// Writes:  `page_count` pages from `first_page` on, filled as runner/kernels/index/btree/mod.rs says.

#include common/thread.wgsl

struct Params {
    entries: u32,
    first_page: u32,
    page_count: u32,
}

override PAGE = 32u;

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read_write> pages: array<u32>;
@group(0) @binding(1) var<storage, read_write> counts: array<u32>;
@group(0) @binding(2) var<storage, read> keys: array<u32>;
@group(0) @binding(3) var<storage, read> rows: array<u32>;

fn first_entry(page: u32) -> u32 {
    let half = PAGE / 2u;
    return min(page / 2u * 3u * half + page % 2u * (half + page / 2u % (half + 1u)), params.entries);
}

fn entry_at(at: u32) -> vec2u {
    if params.first_page > 0u {
        let child = params.first_page - params.entries + at;
        return vec2u(pages[2u * PAGE * child], child);
    }
#if rows
    return vec2u(keys[at], rows[at]);
#else
    return vec2u(keys[at], at);
#endif
}

@compute @workgroup_size(THREADS)
fn load(thread: Thread) {
    for (var at = grid_start(thread); at < params.page_count * PAGE; at += grid_step(thread)) {
        let start = first_entry(at / PAGE);
        let count = first_entry(at / PAGE + 1u) - start;
        let page = params.first_page + at / PAGE;
        let slot = at % PAGE;
        if slot == 0u {
            counts[page] = count;
        }
        if slot < count {
            let entry = entry_at(start + slot);
            pages[2u * PAGE * page + slot] = entry.x;
            pages[2u * PAGE * page + PAGE + slot] = entry.y;
        }
    }
}
